use crate::Task;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

/// Tasks that end with their owner: what tokio's `JoinSet` becomes.
pub struct TaskSet<T>(Vec<Task<T>>);

impl<T> Default for TaskSet<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: 'static> TaskSet<T> {
    /// A set with no task.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts a task in the [current](crate::World::current) world. Dropping the set aborts it.
    #[track_caller]
    pub fn spawn(&mut self, work: impl Future<Output = T> + 'static) {
        self.0.push(crate::spawn(work).abort_on_drop());
    }

    /// The value of a task that has finished, or `None` if the set is empty. Cancelling this loses none.
    pub async fn join_next(&mut self) -> Option<T> {
        poll_fn(|cx| {
            for at in 0..self.0.len() {
                if let Poll::Ready(value) = Pin::new(&mut self.0[at]).poll(cx) {
                    self.0.remove(at);
                    return Poll::Ready(value);
                }
            }
            if self.0.is_empty() { Poll::Ready(None) } else { Poll::Pending }
        })
        .await
    }

    /// How many tasks have not been joined.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether all have been joined.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
