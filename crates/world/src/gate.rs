//! The one path by which every operation is held, failed and traced.

use crate::backend::Backend;
use crate::observe::{Decision, Op, Point, Side, Verdict};
use crate::trace::EventKind;
use crate::{LocalFuture, World, errno, task};
use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll, ready};

/// An operation's progress through the point before it. The verdict stays until [`Gate::reset`].
#[derive(Default)]
pub(crate) enum Gate {
    #[default]
    Closed,
    Yielded,
    Parked(LocalFuture<Verdict>),
    Open(Verdict),
}

impl Gate {
    pub fn poll(&mut self, cx: &mut Context<'_>, world: &World, op: Op, target: &str) -> Poll<Verdict> {
        loop {
            *self = match self {
                Self::Closed if world.backend.preempt() => {
                    *self = Self::Yielded;
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
                Self::Closed | Self::Yielded => match world.decide(Side::Before, op, target, 0) {
                    Decision::Now(verdict) => Self::Open(verdict),
                    Decision::Later(parked) => Self::Parked(parked),
                },
                Self::Parked(parked) => Self::Open(ready!(parked.as_mut().poll(cx))),
                Self::Open(verdict) => return Poll::Ready(*verdict),
            }
        }
    }

    pub fn reset(&mut self) {
        *self = Self::Closed;
    }
}

/// While this lives, no other process can get an event into the trace.
pub(crate) struct Acting<'a>(&'a dyn Backend);

impl Drop for Acting<'_> {
    fn drop(&mut self) {
        self.0.set_acting(false);
    }
}

impl World {
    pub(crate) fn decide(&self, side: Side, op: Op, target: &str, size: usize) -> Decision {
        let actor = task::current_actor();
        let (process, actor) = (self.backend.label(), actor.as_deref());
        self.backend.decide(&Point { side, op, target, size, process, actor })
    }

    pub(crate) fn acting(&self) -> Acting<'_> {
        self.backend.set_acting(true);
        Acting(&*self.backend)
    }

    pub(crate) fn trace(&self, describe: impl FnOnce() -> Option<EventKind>) {
        if self.backend.watched_root().is_some()
            && let Some(kind) = describe()
        {
            self.backend.emit(kind);
        }
    }

    pub(crate) async fn before(&self, op: Op, target: &str) -> io::Result<usize> {
        let mut gate = Gate::Closed;
        poll_fn(|cx| gate.poll(cx, self, op, target)).await.allowance()
    }

    pub(crate) async fn after(&self, op: Op, target: &str) -> io::Result<()> {
        let verdict = match self.decide(Side::After, op, target, 0) {
            Decision::Now(verdict) => verdict,
            Decision::Later(parked) => parked.await,
        };
        verdict.allowance().map(drop)
    }

    /// Performs `act` between its two points. `describe` gets the value, or the error's name.
    pub(crate) async fn operate<T>(
        &self,
        op: Op,
        target: &str,
        act: impl FnOnce(&dyn Backend) -> io::Result<T>,
        describe: impl FnOnce(Option<&T>, Option<String>) -> Option<EventKind>,
    ) -> io::Result<T> {
        let allowed = self.before(op, target).await;
        let value = {
            let _acting = self.acting();
            let result =
                allowed.and_then(|_| act(&*self.backend).inspect_err(|error| self.backend.failed(error)));
            self.trace(|| describe(result.as_ref().ok(), errno::name_of(&result)));
            result?
        };
        self.after(op, target).await?;
        Ok(value)
    }
}
