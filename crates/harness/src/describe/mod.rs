//! What a subject and its scenarios may hold, for people and editors.

pub mod catalogue;
mod declared_schema;
mod explain;
mod item;
pub mod pages;
pub mod schema;
mod scripts;
mod vocabulary;
