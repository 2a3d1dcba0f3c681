//! From files to checked scenarios.

mod build;
mod library;
mod loader;
mod scope;
mod scripts;
mod shapes;
mod steps;
mod sweep;

pub use loader::Loader;
pub use scope::Extension;
