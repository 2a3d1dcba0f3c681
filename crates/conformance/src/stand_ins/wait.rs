use std::pin::Pin;

/// Something that is yet to happen. `.await` it under any runtime, or call [`Wait::wait`].
///
/// Either panics if it has not happened in time, and shows the latest messages.
#[must_use = "nothing is waited for until `.await` or `.wait()`"]
pub struct Wait<T>(Box<dyn FnOnce() -> Result<T, String> + Send>);

impl<T> Wait<T> {
    pub(super) fn new(block: impl FnOnce() -> Result<T, String> + Send + 'static) -> Self {
        Self(Box::new(block))
    }

    /// Blocks this thread until it has happened.
    #[track_caller]
    pub fn wait(self) -> T {
        or_panic((self.0)())
    }
}

impl<T: Send + 'static> IntoFuture for Wait<T> {
    type Output = T;
    type IntoFuture = Pin<Box<dyn Future<Output = T> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        // On a thread of its own, since the host may need the caller's.
        let (sender, receiver) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || drop(sender.send((self.0)())));
        Box::pin(async { or_panic(receiver.await.expect("the waiting thread answers")) })
    }
}

#[track_caller]
pub(super) fn or_panic<T>(result: Result<T, String>) -> T {
    match result {
        Ok(value) => value,
        Err(cause) => panic!("{}", sessim_wire::text::plain(&cause)),
    }
}
