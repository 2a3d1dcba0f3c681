//! What a subject and its scenarios may hold, for people and editors.

pub mod catalogue;
pub mod pages;
pub mod schema;
