//! Chooses which task runs next.
//!
//! Ready tasks are kept in order of id, so the order of wake-ups never matters.

use super::process::Proc;
use super::{FIXED_SEED, Kernel, panics};
use crate::trace::DRIVER;
use crate::{Instant, LocalFuture, Rng};
use std::cell::{Cell, RefCell};
use std::collections::{BinaryHeap, VecDeque};
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use tokio::sync::oneshot;

/// Polls and operations allowed while the clock stands still and tasks never rest, and in a whole run.
const STEPS_PER_INSTANT_MAX: u64 = 400_000;
const STEPS_PER_RUN_MAX: u64 = 4_000_000;
/// Megabytes, read a byte at a time, would use up those steps.
const SMALL_READS_MAX: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    Fixed,
    Uniform,
    /// After Burckhardt and others, "A Randomized Scheduler with Probabilistic Guarantees of
    /// Finding Bugs" (PCT, 2010): the highest random priority runs, and now and then the running
    /// task drops to the lowest. A run's length is unknown, so drops come at a rate.
    Priority {
        steps_per_drop: usize,
    },
}

#[derive(Default)]
struct Woken {
    tasks: Vec<usize>,
    root: Option<Waker>,
}

struct TaskWaker {
    task: usize,
    woken: Arc<Mutex<Woken>>,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut woken = self.woken.lock().unwrap_or_else(PoisonError::into_inner);
        woken.tasks.push(self.task);
        if let Some(root) = woken.root.take() {
            root.wake();
        }
    }
}

struct Task {
    future: LocalFuture<()>,
    process: Rc<Proc>,
    waker: Waker,
    priority: i64,
    /// On whose behalf it was started.
    actor: Option<Arc<str>>,
}

pub(super) struct Scheduler {
    policy: Policy,
    rng: RefCell<Rng>,
    /// By id. A slot is empty while its task is polled, and for good once it has ended.
    tasks: RefCell<Vec<Option<Task>>>,
    ready: RefCell<VecDeque<usize>>,
    /// Under `Policy::Priority`, the priority and id of each ready task, among entries that are out of date.
    by_priority: RefCell<BinaryHeap<(i64, usize)>>,
    /// Whether `ready` may hold tasks of a process that is not running.
    stale: Cell<bool>,
    woken: Arc<Mutex<Woken>>,
    /// Tasks of dead processes, dropped between polls.
    doomed: RefCell<Vec<usize>>,
    settlers: RefCell<Vec<oneshot::Sender<()>>>,
    last_run: Cell<usize>,
    steps: Cell<u64>,
    /// The time of the last poll, and the step count when the clock got there.
    instant: Cell<(Instant, u64)>,
    finished: Cell<bool>,
    /// How many more reads are kept small, and to what size.
    small_reads: Cell<(usize, usize)>,
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::new(seed, "schedule");
        let policy = match rng.below(3) {
            _ if seed == FIXED_SEED => Policy::Fixed,
            0 => Policy::Priority { steps_per_drop: *rng.pick(&[16, 64, 256]) },
            _ => Policy::Uniform,
        };
        Self {
            policy,
            rng: RefCell::new(rng),
            tasks: RefCell::default(),
            ready: RefCell::default(),
            by_priority: RefCell::default(),
            stale: Cell::new(false),
            woken: Arc::default(),
            doomed: RefCell::default(),
            settlers: RefCell::default(),
            last_run: Cell::new(usize::MAX),
            steps: Cell::new(0),
            instant: Cell::new((Instant::now(), 0)),
            finished: Cell::new(false),
            small_reads: Cell::default(),
        }
    }

    /// A number below `bound`; always 0 on the fixed schedule.
    pub fn choose(&self, bound: usize) -> usize {
        if self.policy == Policy::Fixed { 0 } else { self.rng.borrow_mut().below(bound) }
    }

    pub fn keep_reads_to(&self, size: usize) {
        self.small_reads.set((SMALL_READS_MAX, size.max(1)));
    }

    /// How many of `available` bytes a read gets.
    pub fn read_size(&self, available: usize) -> usize {
        if let (left @ 1.., size) = self.small_reads.get() {
            self.small_reads.set((left - 1, size));
            return available.min(size);
        }
        if self.choose(4) == 3 { available - self.choose(available) } else { available }
    }

    /// Whether the running task gives way before an operation. Even on the fixed schedule it must
    /// now and then, or a loop of operations would escape the step budget.
    pub fn preempt(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.policy != Policy::Fixed || self.steps.get() - self.instant.get().1 > STEPS_PER_INSTANT_MAX
    }

    pub fn add(&self, process: &Rc<Proc>, future: LocalFuture<()>) {
        let mut tasks = self.tasks.borrow_mut();
        let id = tasks.len();
        let waker = Waker::from(Arc::new(TaskWaker { task: id, woken: self.woken.clone() }));
        let priority = self.choose(1 << 30) as i64;
        let actor = crate::task::current_actor();
        tasks.push(Some(Task { future, process: process.clone(), waker, priority, actor }));
        process.tasks.borrow_mut().insert(id);
        self.ready.borrow_mut().push_back(id);
        self.rank(priority, id);
        self.stale.set(self.stale.get() || !process.is_running());
    }

    pub fn actors_in(&self, process: &Proc) -> Vec<String> {
        let tasks = self.tasks.borrow();
        process
            .tasks
            .borrow()
            .iter()
            .filter_map(|id| Some(tasks[*id].as_ref()?.actor.as_ref()?.to_string()))
            .collect()
    }

    /// Takes note that a process has been frozen.
    pub fn suspend(&self) {
        self.stale.set(true);
    }

    /// Polls all of a process's tasks again, after a freeze in which their wake-ups were ignored.
    pub fn resume(&self, process: &Proc) {
        self.woken().tasks.extend(process.tasks.borrow().iter());
    }

    pub fn discard(&self, process: &Proc) {
        let (tasks, mut ready) = (process.tasks.take(), self.ready.borrow_mut());
        for id in &tasks {
            let _ = ready.binary_search(id).map(|place| ready.remove(place));
        }
        self.doomed.borrow_mut().extend(tasks);
    }

    pub fn settled(&self) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.settlers.borrow_mut().push(sender);
        receiver
    }

    pub fn finish(&self) {
        self.finished.set(true);
    }

    fn woken(&self) -> std::sync::MutexGuard<'_, Woken> {
        self.woken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn rank(&self, priority: i64, id: usize) {
        if matches!(self.policy, Policy::Priority { .. }) {
            self.by_priority.borrow_mut().push((priority, id));
        }
    }

    fn pick(&self) -> Option<(usize, Task)> {
        let (mut ready, mut tasks) = (self.ready.borrow_mut(), self.tasks.borrow_mut());
        let can_run = |id: &usize| tasks[*id].as_ref().is_some_and(|task| task.process.is_running());
        if self.stale.take() {
            ready.retain(can_run);
        }
        for id in self.woken().tasks.drain(..).filter(can_run) {
            if let Err(place) = ready.binary_search(&id) {
                ready.insert(place, id);
                tasks[id].iter().for_each(|task| self.rank(task.priority, id));
            }
        }
        let place = match self.policy {
            _ if ready.is_empty() => return None,
            // Tasks that yield to each other may be waiting for a younger one.
            Policy::Fixed if self.steps.get() - self.instant.get().1 > STEPS_PER_INSTANT_MAX / 4 => {
                ready.partition_point(|id| *id <= self.last_run.get()) % ready.len()
            }
            // A task that is ready straight after its own turn has yielded, and must not starve the rest.
            Policy::Fixed => usize::from(ready.len() > 1 && ready[0] == self.last_run.get()),
            Policy::Uniform => self.choose(ready.len()),
            Policy::Priority { .. } => std::iter::from_fn(|| self.by_priority.borrow_mut().pop())
                .filter(|(priority, id)| tasks[*id].as_ref().is_some_and(|task| task.priority == *priority))
                .find_map(|(_, id)| ready.binary_search(&id).ok())?,
        };
        let id = ready.remove(place)?;
        let mut task = tasks[id].take()?;
        if let Policy::Priority { steps_per_drop } = self.policy
            && self.choose(steps_per_drop) == 0
        {
            task.priority = -(self.steps.get() as i64);
        }
        assert!(task.process.is_running(), "a task of a stopped or dead process was picked");
        self.last_run.set(id);
        Some((id, task))
    }

    fn count_step(&self, process: &Proc) -> Result<(), Abort> {
        let steps = self.steps.get() + 1;
        self.steps.set(steps);
        if steps - self.instant.get().1 > STEPS_PER_INSTANT_MAX {
            return Err(Abort::Spin { process: process.label.name.clone(), steps: STEPS_PER_INSTANT_MAX });
        }
        if steps > STEPS_PER_RUN_MAX { Err(Abort::TooLong { steps: STEPS_PER_RUN_MAX }) } else { Ok(()) }
    }
}

impl Kernel {
    /// Runs tasks until the driver is done or all of them wait for the clock.
    pub fn poll_tasks(&self, cx: &mut Context<'_>) -> Poll<Result<(), Abort>> {
        let scheduler = &self.scheduler;
        let metrics = tokio::runtime::Handle::current().metrics();
        if scheduler.instant.get().0 != Instant::now() {
            scheduler.instant.set((Instant::now(), scheduler.steps.get()));
        }
        assert!(self.elapsed.get() <= self.began.elapsed(), "time ran backwards");
        self.elapsed.set(self.began.elapsed());
        while !scheduler.finished.get() {
            self.drop_doomed_tasks()?;
            if let Some((id, task)) = scheduler.pick() {
                let process = task.process.clone();
                self.poll_task(id, task)?;
                if metrics.num_alive_tasks() > 0 && self.inbound.borrow().is_none() {
                    return Poll::Ready(Err(Abort::StrayTask { process: process.label.name.clone() }));
                }
            } else if !self.network.pump() {
                if scheduler.settlers.take().is_empty() {
                    scheduler.woken().root = Some(cx.waker().clone());
                    return Poll::Pending;
                }
                // All have come to rest, so none spins, however much the driver asks for at one instant.
                scheduler.instant.set((Instant::now(), scheduler.steps.get()));
            }
        }
        Poll::Ready(Ok(()))
    }

    fn poll_task(&self, id: usize, mut task: Task) -> Result<(), Abort> {
        self.network.enter(task.process.remote);
        let process = task.process.clone();
        let mut poll = || panics::catch(|| task.future.as_mut().poll(&mut Context::from_waker(&task.waker)));
        let polled = if process.label.name == DRIVER { poll() } else { self.config.pulse.take_turn(poll) };
        match polled {
            Ok(Poll::Ready(())) => _ = process.tasks.borrow_mut().remove(&id),
            _ => self.scheduler.tasks.borrow_mut()[id] = Some(task),
        }
        if let Err(message) = polled {
            if !self.config.allows_panics || process.is_driver() {
                return Err(Abort::Panic { process: process.label.name.clone(), message });
            }
            process.end(crate::process::ExitStatus { code: Some(101), signal: None });
        }
        self.scheduler.count_step(&process)
    }

    /// Destructors run here, which they would not after a real kill. Their process is already cut
    /// off from the world, so they change nothing.
    fn drop_doomed_tasks(&self) -> Result<(), Abort> {
        loop {
            let Some(id) = self.scheduler.doomed.borrow_mut().pop() else { return Ok(()) };
            let Some(task) = self.scheduler.tasks.borrow_mut()[id].take() else { continue };
            let process = task.process.clone();
            self.network.enter(process.remote);
            panics::catch(|| drop(task))
                .map_err(|message| Abort::Panic { process: process.label.name.clone(), message })?;
        }
    }

    pub fn drop_all_tasks(&self) {
        let count = self.scheduler.tasks.borrow().len();
        self.scheduler.doomed.borrow_mut().extend(0..count);
        // The run has its result already; a destructor's panic must only not leak the other tasks.
        while self.drop_doomed_tasks().is_err() {}
    }
}

/// Why a run was cut short.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Abort {
    /// A task panicked.
    Panic { process: String, message: String },
    /// Tasks kept running and used up the step budget.
    Spin { process: String, steps: u64 },
    /// The run as a whole took more steps than any may.
    TooLong { steps: u64 },
    /// A task was started behind the scheduler's back.
    StrayTask { process: String },
    /// The driver was still waiting after a simulated day.
    Stuck,
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panic { process, message } => write!(f, "a task of {process} panicked: {message}"),
            Self::Spin { process, steps } => {
                write!(f, "{process} spins: it was still busy when the budget of {steps} steps ran out")
            }
            Self::TooLong { steps } => write!(f, "the run takes more than the limit of {steps} steps"),
            Self::StrayTask { process } => write!(
                f,
                "{process} called tokio::spawn, so the seed no longer decides the order of tasks; use World::spawn"
            ),
            Self::Stuck => f.write_str("the run was still waiting after a simulated day"),
        }
    }
}
