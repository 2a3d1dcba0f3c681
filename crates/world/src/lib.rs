//! Everything a program may do to the outside, behind one handle.
//!
//! A program is an `async fn(World) -> i32`. Given a [`World`] from [`os`] it is an ordinary
//! process; given one from `sim` it runs under a seeded scheduler and a clock that jumps. The code
//! is the same. Each operation is a point at which a test may hold or fail it, and then an
//! [event](trace::Event) in the trace.
//!
//! What these pages leave out is for the harness alone, and may change in any release.

mod backend;
#[doc(hidden)]
pub mod backstage;
mod boot;
mod cue;
mod current;
mod errno;
mod file;
pub mod fs;
mod gate;
#[doc(hidden)]
pub mod launcher;
pub mod net;
#[doc(hidden)]
pub mod observe;
pub mod os;
mod point;
pub mod process;
pub mod pty;
mod rng;
mod send;
#[cfg(feature = "sim")]
pub mod sim;
mod stream;
mod task;
mod task_set;
mod time;
pub mod trace;
pub mod units;
mod world;

pub use boot::Boot;
pub use cue::Cue;
pub use current::spawn;
pub use rng::Rng;
pub use send::SendStream;
pub use stream::{Reader, Writer};
pub use task::{Either, Task};
pub use task_set::TaskSet;
pub use time::{Instant, TimedOut};
#[doc(hidden)]
pub use tokio as __tokio;
#[doc(hidden)]
pub use world::Main;
pub use world::World;

/// A boxed future that stays on its thread, as everything in a [`World`] does.
#[doc(hidden)]
pub type LocalFuture<T> = std::pin::Pin<Box<dyn Future<Output = T>>>;
