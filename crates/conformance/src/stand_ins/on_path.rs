//! Lends this process's `PATH` to one test at a time.
#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};

static BORROWER: Mutex<Option<ThreadId>> = Mutex::new(None);
static RETURNED: Condvar = Condvar::new();

/// Puts the earlier value back when it is dropped.
pub(super) struct BorrowedPath(OsString);

impl BorrowedPath {
    /// `path` is asked for the new value once no other test has one in place.
    pub fn take(path: impl FnOnce() -> OsString) -> Result<Self, String> {
        let (own, borrower) =
            (thread::current().id(), BORROWER.lock().unwrap_or_else(PoisonError::into_inner));
        if *borrower == Some(own) {
            return Err("this test already has other stand-ins on PATH; drop those first".to_owned());
        }
        let free = RETURNED.wait_while(borrower, |borrower| borrower.is_some());
        let mut borrower = free.unwrap_or_else(PoisonError::into_inner);
        let earlier = std::env::var_os("PATH").ok_or("this process has no PATH")?;
        *borrower = Some(own);
        replace(&path());
        Ok(Self(earlier))
    }
}

impl Drop for BorrowedPath {
    fn drop(&mut self) {
        replace(&self.0);
        *BORROWER.lock().unwrap_or_else(PoisonError::into_inner) = None;
        RETURNED.notify_one();
    }
}

fn replace(path: &OsStr) {
    // SAFETY: Rust's readers hold the same lock as this. For C's, the variable exists, so the table does
    // not move, and glibc never frees the earlier value.
    unsafe { std::env::set_var("PATH", path) };
}
