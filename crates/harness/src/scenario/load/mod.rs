//! From files to checked scenarios.

mod build;
mod declared;
mod library;
mod loader;
mod overrides;
mod scope;
mod shapes;
mod steps;
mod sweep;

pub use declared::check_declarations;
pub(crate) use declared::event_form;
pub use loader::Loader;
pub use scope::Extension;
