//! Between files and values: YAML in, YAML out, and problems that point at a line.

mod print;
mod problem;
mod shorten;
mod source;
mod typed;
mod yaml;

pub use print::{brief, document, flow, shell_word};
pub use problem::{Problem, is_slip, meant, nearest, plain, render_problems};
pub use shorten::{Room, abridge, cut, shorten};
pub use source::{NOT_UTF_8, Origin, Source, decode};
pub use typed::{Misfit, typed};
