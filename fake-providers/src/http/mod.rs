//! HTTP/1.1 and server-sent events over a [`World`](sessim_world::World)'s TCP.

mod body;
mod client;
mod server;
mod sse;

pub use client::{Fetched, basic_authorization, send};
pub use sse::{Event, EventParser};

pub(crate) use body::{Events, Response, empty, events, hang_up, json, text};
pub(crate) use server::{Request, serve};
