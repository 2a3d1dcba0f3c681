//! Variables, placeholders and generated payloads in values.
//!
//! `${name}` or `${name.key}` stands for a variable; alone in a string it keeps the variable's
//! type, and may be written `$name`, which needs no quotes inside YAML's braces. `$${` is a literal `${`.
//! Commands and profiles, where `$` belongs to the shell, have placeholders such as `{home}` instead.

mod fill;
mod generators;
mod syntax;

pub use fill::{Scope, Variables, expand, generate, substitute, validate};
pub use fill::{with_parameters, with_placeholders, with_saved, with_words};
pub use generators::{GENERATORS, Growth, generator_problem, is_deferred, is_generator};
pub use syntax::{
    as_text, bare_reference, fill_placeholders, fixed_start, inner, parts, references, validate_pointer,
};
