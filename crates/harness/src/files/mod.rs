//! The user's files: finding them, reading them as text, and writing them whole.

mod beside;
mod destination;
mod read;
mod save;
mod walk;

pub use beside::{BESIDE, fill_from_beside};
pub use destination::{check_replaceable, checksum, is_same_destination, is_stream};
pub use read::{read, read_up_to};
pub use save::{Readers, create_atomically, replace, save};
pub(crate) use walk::YAML;
pub use walk::{embedded, ending_in, natural_order, yaml_in, yaml_under};
