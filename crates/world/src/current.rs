//! The world of the task that is running, for code that is not handed one.

use crate::{Task, World};
use std::cell::RefCell;
use std::future::poll_fn;

thread_local! {
    static CURRENT: RefCell<Option<World>> = const { RefCell::new(None) };
}

/// Runs `poll` with `world` as the current one.
pub(crate) fn within<T>(world: &mut Option<World>, poll: impl FnOnce() -> T) -> T {
    struct Restore<'a>(&'a mut Option<World>);
    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            CURRENT.with_borrow_mut(|current| std::mem::swap(current, self.0));
        }
    }
    CURRENT.with_borrow_mut(|current| std::mem::swap(current, world));
    let _restore = Restore(world);
    poll()
}

impl World {
    /// The world of the running task.
    ///
    /// # Panics
    ///
    /// Outside a program's `main` and the tasks that it started through its world.
    #[track_caller]
    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone).expect("this code runs in no World: start it with os::run")
    }

    /// Runs a program's `main` with this world as the current one.
    pub(crate) async fn enter<F: Future>(self, main: impl FnOnce(Self) -> F) -> F::Output {
        let mut current = Some(self.clone());
        let mut work = Box::pin(within(&mut current, || main(self)));
        poll_fn(|cx| within(&mut current, || work.as_mut().poll(cx))).await
    }
}

/// [`World::spawn`] on the [current](World::current) world: what `tokio::spawn` becomes.
#[track_caller]
pub fn spawn<T: 'static>(work: impl Future<Output = T> + 'static) -> Task<T> {
    World::current().spawn(work)
}

/// What `tokio::select!` becomes. Of the branches that are ready it takes the first, where tokio's would
/// take one that no seed controls.
#[macro_export]
macro_rules! select {
    (biased; $($branches:tt)*) => { $crate::__tokio::select! { biased; $($branches)* } };
    ($($branches:tt)*) => { $crate::__tokio::select! { biased; $($branches)* } };
}
