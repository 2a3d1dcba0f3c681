//! What one guest has open.

use crate::call::{Event, Handle, Outcome};
use crate::overlay::Overlay;
use rustix::io::Errno;
use sessim_world::World;
use sessim_world::backstage::Backstage;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::sync::{Notify, mpsc};

/// Something that happens once, and can be waited for.
#[derive(Default)]
pub(crate) struct Latch {
    is_set: Cell<bool>,
    changed: Notify,
}

impl Latch {
    pub fn set(&self) {
        self.is_set.set(true);
        self.changed.notify_waiters();
    }

    pub async fn wait(&self) {
        if !self.is_set.get() {
            self.changed.notified().await;
        }
    }
}

struct Open {
    thing: Rc<dyn Any>,
    closed: Rc<Latch>,
}

pub(crate) struct Guest {
    pub world: World,
    pub backstage: Backstage,
    pub overlay: Overlay,
    pub events: mpsc::UnboundedSender<Event>,
    /// Each signal that has ever had a listener, with whether it has one now.
    pub traps: RefCell<BTreeMap<String, bool>>,
    open: RefCell<BTreeMap<Handle, Open>>,
    handles_given: Cell<Handle>,
    /// Tells that a task has let go of something that was closed.
    cancelled: Notify,
}

impl Guest {
    pub fn new(world: &World, backstage: Backstage, events: mpsc::UnboundedSender<Event>) -> Rc<Self> {
        let (traps, open, handles_given, cancelled) = Default::default();
        let overlay = Overlay { disk: backstage.clone() };
        Rc::new(Self {
            world: world.clone(),
            backstage,
            overlay,
            events,
            traps,
            open,
            handles_given,
            cancelled,
        })
    }

    pub fn keep(&self, thing: impl Any) -> Handle {
        let handle = self.handles_given.replace(self.handles_given.get() + 1);
        self.open.borrow_mut().insert(handle, Open { thing: Rc::new(thing), closed: Rc::default() });
        handle
    }

    pub fn get<T: Any>(&self, handle: Handle) -> Outcome<Rc<T>> {
        let thing = self.open.borrow().get(&handle).and_then(|open| open.thing.clone().downcast().ok());
        Ok(thing.ok_or(Errno::BADF)?)
    }

    /// It is gone on return, so that a port can be used again at once.
    pub async fn close(&self, handle: Handle) {
        let Some(Open { thing, closed }) = self.open.borrow_mut().remove(&handle) else { return };
        closed.set();
        // Each task in `while_open` holds the latch, and lets go of the thing at its next turn.
        while Rc::strong_count(&closed) > 1 {
            self.cancelled.notified().await;
        }
        drop(thing);
    }

    /// Does `work`, unless the guest closes `handle` first.
    pub async fn while_open<T>(&self, handle: Handle, work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        let closed =
            self.open.borrow().get(&handle).map(|open| open.closed.clone()).ok_or(Errno::CANCELED)?;
        tokio::select! {
            biased;
            () = closed.wait() => {
                self.cancelled.notify_waiters();
                Err(Errno::CANCELED.into())
            }
            outcome = work => outcome,
        }
    }

    /// Has a task do `work`, and the guest hear of its outcome under `id`.
    pub fn complete_later(&self, id: u64, work: impl Future<Output = Outcome> + 'static) {
        let events = self.events.clone();
        self.world.spawn(async move { _ = events.send(Event::Done(id, work.await)) });
    }
}
