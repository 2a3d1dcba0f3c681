//! What tasks use to keep track of each other.

use std::rc::Rc;
use tokio::sync::Notify;

/// How many tasks are in the middle of something.
#[derive(Default)]
pub(crate) struct Counter(Rc<()>);

impl Counter {
    /// Counts one more until the result is dropped.
    pub fn enter(&self) -> Rc<()> {
        self.0.clone()
    }

    pub fn count(&self) -> usize {
        Rc::strong_count(&self.0) - 1
    }
}

/// Asks `look` now and after each change, until it finds something.
pub(crate) async fn until_some<T>(changed: &Notify, look: impl Fn() -> Option<T>) -> T {
    loop {
        let change = changed.notified();
        if let Some(found) = look() {
            return found;
        }
        change.await;
    }
}
