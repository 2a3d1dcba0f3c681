//! Turns a simulated task's panic into a message, without printing it.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() || std::env::var_os("SESSIM_BACKTRACE").is_some() {
                previous(info);
            }
            let place = info.location().map(|at| format!(" ({}:{})", at.file(), at.line()));
            MESSAGE.set(format!(
                "{}{}",
                info.payload_as_str().unwrap_or("no message"),
                place.unwrap_or_default()
            ));
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|_| MESSAGE.take())
}
