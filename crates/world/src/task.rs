use crate::World;
use crate::current::within;
use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

thread_local! {
    static ACTOR: RefCell<Option<Arc<str>>> = const { RefCell::new(None) };
}

pub(crate) fn current_actor() -> Option<Arc<str>> {
    ACTOR.with_borrow(Clone::clone)
}

/// Runs `poll` on behalf of `actor`.
fn acting_for<T>(actor: &mut Option<Arc<str>>, poll: impl FnOnce() -> T) -> T {
    struct Restore<'a>(&'a mut Option<Arc<str>>);
    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            ACTOR.with_borrow_mut(|current| std::mem::swap(current, self.0));
        }
    }
    ACTOR.with_borrow_mut(|current| std::mem::swap(current, actor));
    let _restore = Restore(actor);
    poll()
}

/// Which of two futures finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Either<L, R> {
    /// The first.
    Left(L),
    /// The second.
    Right(R),
}

pub(crate) async fn first_of<L, R>(
    left: impl Future<Output = L>,
    right: impl Future<Output = R>,
    left_first: impl Fn() -> bool,
) -> Either<L, R> {
    let (mut left, mut right) = (pin!(left), pin!(right));
    poll_fn(|cx| {
        let left_first = left_first();
        if left_first && let Poll::Ready(value) = left.as_mut().poll(cx) {
            return Poll::Ready(Either::Left(value));
        }
        match right.as_mut().poll(cx) {
            Poll::Pending if !left_first => left.as_mut().poll(cx).map(Either::Left),
            polled => polled.map(Either::Right),
        }
    })
    .await
}

struct Shared<T> {
    value: Option<T>,
    aborted: bool,
    ended: bool,
    runner: Option<Waker>,
    joiner: Option<Waker>,
}

/// A running task. Awaiting it gives its value, or `None` if it was aborted. Dropping the handle
/// leaves it running, unless [`Task::abort_on_drop`] was called.
pub struct Task<T> {
    shared: Rc<RefCell<Shared<T>>>,
    abort_on_drop: bool,
}

impl<T> Task<T> {
    /// Stops the task: it is not polled again.
    pub fn abort(&self) {
        let mut shared = self.shared.borrow_mut();
        shared.aborted = true;
        if let Some(runner) = shared.runner.take() {
            runner.wake();
        }
    }

    /// Ties the task's life to this handle's.
    #[must_use]
    pub fn abort_on_drop(mut self) -> Self {
        self.abort_on_drop = true;
        self
    }

    /// Whether it has finished or been stopped.
    pub fn is_finished(&self) -> bool {
        self.shared.borrow().ended
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        if self.abort_on_drop {
            self.abort();
        }
    }
}

impl<T> Future for Task<T> {
    type Output = Option<T>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        let mut shared = self.shared.borrow_mut();
        if shared.ended {
            return Poll::Ready(shared.value.take());
        }
        shared.joiner = Some(cx.waker().clone());
        Poll::Pending
    }
}

impl World {
    /// Starts a task in this process, for the current actor. It ends with the process.
    pub fn spawn<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> Task<T> {
        let shared = Shared { value: None, aborted: false, ended: false, runner: None, joiner: None };
        let shared = Rc::new(RefCell::new(shared));
        let task = Task { shared: shared.clone(), abort_on_drop: false };
        let (mut actor, inside) = (current_actor(), self.inside.clone());
        // Boxed at once, or the task's own future would hold two copies of it.
        let (mut work, mut world) = (Box::pin(work), Some(self.clone()));
        self.backend.spawn_task(Box::pin(async move {
            let value = poll_fn(|cx| {
                if shared.borrow().aborted || inside.as_ref().is_some_and(|inside| inside.has_ended()) {
                    return Poll::Ready(None);
                }
                shared.borrow_mut().runner.get_or_insert_with(|| cx.waker().clone());
                within(&mut world, || acting_for(&mut actor, || work.as_mut().poll(cx))).map(Some)
            })
            .await;
            within(&mut world, || drop(work));
            let mut shared = shared.borrow_mut();
            (shared.value, shared.ended) = (value, true);
            if let Some(joiner) = shared.joiner.take() {
                joiner.wake();
            }
        }));
        task
    }

    /// Runs `work`, and the tasks it starts, on behalf of `actor`: usually the id of the request
    /// being served. Holds and faults can then single out that request's operations. `None` is for
    /// background work that outlives the request that started it.
    pub fn on_behalf_of<F: Future>(
        &self,
        actor: Option<&str>,
        work: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        let mut actor = actor.map(Arc::from);
        let mut work = Box::pin(work);
        poll_fn(move |cx| acting_for(&mut actor, || work.as_mut().poll(cx)))
    }

    /// Waits for either future and drops the other. When both are ready, the seed chooses.
    pub async fn select<L, R>(
        &self,
        left: impl Future<Output = L>,
        right: impl Future<Output = R>,
    ) -> Either<L, R> {
        first_of(left, right, || self.backend.coin()).await
    }

    /// Lets other tasks run.
    pub async fn yield_now(&self) {
        let mut yielded = false;
        poll_fn(|cx| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }
}
