//! Gives a live cell its slices, and wakes it at its deadlines.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use sessim_world::{Instant, World};
use tokio::sync::watch;

use super::cell::Step;
use super::dispatch::{CellKey, Server};
use crate::cells::framing::Outbox;

const SLICE_COST_MIN: Duration = Duration::from_millis(1);
const SLICE_COST_MAX: Duration = Duration::from_secs(2);
/// Slices that end in a wait are short, so only one in this many is charged.
const FREE_SLICES: u32 = 32;

struct Driver {
    world: World,
    server: Rc<RefCell<Server>>,
    outbox: Rc<Outbox>,
    key: CellKey,
}

/// Runs a new cell's first slice, and leaves a task to do the rest. Most cells need none.
pub(super) fn start(world: &World, server: &Rc<RefCell<Server>>, outbox: &Rc<Outbox>, key: CellKey) {
    let driver = Driver { world: world.clone(), server: server.clone(), outbox: outbox.clone(), key };
    let first = driver.step();
    let changes = server.borrow_mut().with_cell(&driver.key, |cell, _, _| cell.changes());
    if let Some((first, changes)) = first.zip(changes) {
        world.spawn(async move {
            driver.world.select(driver.compute(first, changes.clone()), driver.keep_deadlines(changes)).await;
        });
    }
}

impl Driver {
    fn step(&self) -> Option<Step> {
        self.server.borrow_mut().with_cell(&self.key, |cell, peer, values| cell.step(peer, values))
    }

    async fn compute(&self, mut step: Step, mut changes: watch::Receiver<()>) -> Option<()> {
        let mut meter = Meter::default();
        loop {
            match step {
                Step::Ran { busy } => {
                    if let Some(cost) = meter.cost(busy) {
                        self.world.charge(cost).await;
                    }
                    self.outbox.room().await;
                }
                Step::Blocked(until) => self.wait(&mut changes, until).await?,
            }
            step = self.step()?;
        }
    }

    async fn keep_deadlines(&self, mut changes: watch::Receiver<()>) -> Option<()> {
        loop {
            let next =
                self.server.borrow_mut().with_cell(&self.key, |cell, peer, _| cell.check_deadline(peer))?;
            self.wait(&mut changes, next).await?;
        }
    }

    /// `None` once the cell has closed.
    async fn wait(&self, changes: &mut watch::Receiver<()>, until: Option<Instant>) -> Option<()> {
        match until {
            Some(until) => self.world.timeout_at(until, changes.changed()).await.unwrap_or(Ok(())).ok(),
            None => changes.changed().await.ok(),
        }
    }
}

/// Prices slices in simulated time. The longer a computation has run, the more its next slice
/// costs, so that simulating a minute of an endless loop takes some fifty slices and not 60,000.
#[derive(Default)]
struct Meter {
    computed: Duration,
    free_slices: u32,
}

impl Meter {
    fn cost(&mut self, busy: bool) -> Option<Duration> {
        if busy {
            let cost = (self.computed / 2).clamp(SLICE_COST_MIN, SLICE_COST_MAX);
            self.computed += cost;
            return Some(cost);
        }
        self.computed = Duration::ZERO;
        self.free_slices = (self.free_slices + 1) % FREE_SLICES;
        (self.free_slices == 0).then_some(SLICE_COST_MIN)
    }
}
