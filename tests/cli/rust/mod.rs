//! The library, as a Rust user's tests call it.

mod hosts;
mod init;
mod porting;
mod stand_ins;
mod stock;
