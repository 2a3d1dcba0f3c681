//! The user's files: finding them, reading them as text, and writing them whole.

mod read;
mod save;
mod walk;

pub use read::{read, read_up_to};
pub use save::{create_atomically, replace, write_atomically};
pub(crate) use walk::{YAML, ending_in};
pub use walk::{embedded, natural_order, yaml_under};
