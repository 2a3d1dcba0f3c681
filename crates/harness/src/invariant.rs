//! Rules that every run must keep. Their checkers see events and nothing else.

use sessim_world::trace::Event;

/// Watches one run, event by event.
pub trait Checker {
    /// Takes the next event. An error says what went wrong and ends this checker's part in the run.
    ///
    /// What must happen eventually is checked at the `Phase` events: at `Shutdown` every timeout
    /// has had its time, and at `End` the subject has been asked to exit and has had time to.
    fn check(&mut self, event: &Event) -> Result<(), String>;
}

/// When an invariant can be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// See [`Invariant::safety`].
    Safety,
    /// See [`Invariant::liveness`].
    Liveness,
    /// See [`Invariant::model`].
    Model,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Safety => "safety",
            Self::Liveness => "liveness",
            Self::Model => "model",
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Safety => "A safety invariant: it is checked at every event of every run.",
            Self::Liveness => {
                "A liveness invariant: it is judged once faults have stopped and every timeout has had its time."
            }
            Self::Model => "A reference model: it works out the right answer from the trace, and compares.",
        }
    }
}

/// A named rule that every run must keep.
#[derive(Clone)]
pub struct Invariant {
    pub(crate) id: String,
    pub(crate) kind: Kind,
    pub(crate) statement: String,
    pub(crate) needs: Vec<String>,
    pub(crate) trusts: Vec<String>,
    pub(crate) start: fn() -> TraceReader,
    /// The name and statement of each rule that an auditor judges.
    pub(crate) rules: Vec<(&'static str, &'static str)>,
}

/// Reads a trace, a stretch at a time. Gives the first event of a stretch that breaks the rule, and how it does.
pub type TraceReader = Box<dyn FnMut(&[Event]) -> Option<(usize, String)>>;

impl Invariant {
    fn new<C: Checker + Default + 'static>(kind: Kind, id: &str, statement: &str) -> Self {
        let start = || -> TraceReader {
            let mut checker = C::default();
            Box::new(move |events| {
                events
                    .iter()
                    .enumerate()
                    .find_map(|(index, event)| Some((index, checker.check(event).err()?)))
            })
        };
        Self { start, ..Self::of_rules(kind, id, statement, &[]) }
    }

    /// An invariant that the subject's [auditor](crate::Subject::auditor) judges, and no checker. Each rule is a
    /// name, `ID/RULE`, with a statement. Exploration reports how many cases each has judged and excused.
    pub fn of_rules(kind: Kind, id: &str, statement: &str, rules: &[(&'static str, &'static str)]) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            statement: statement.to_owned(),
            needs: Vec::new(),
            trusts: Vec::new(),
            start: || Box::new(|_| None),
            rules: rules.to_vec(),
        }
    }

    /// Something that must never happen.
    pub fn safety<C: Checker + Default + 'static>(id: &str, statement: &str) -> Self {
        Self::new::<C>(Kind::Safety, id, statement)
    }

    /// Something that must happen once faults stop. It is unchecked on the OS, where a run does
    /// not wait for every timeout.
    pub fn liveness<C: Checker + Default + 'static>(id: &str, statement: &str) -> Self {
        Self::new::<C>(Kind::Liveness, id, statement)
    }

    /// A reference model that works out the right answer and compares. It is unchecked on the OS,
    /// where time is not exact.
    pub fn model<C: Checker + Default + 'static>(id: &str, statement: &str) -> Self {
        Self::new::<C>(Kind::Model, id, statement)
    }

    /// The first of `events` that breaks the rule, and how it does. With it a test can show that a checker fails.
    pub fn first_violation(&self, events: &[Event]) -> Option<(usize, String)> {
        (self.start)()(events)
    }

    /// Says that it relies on the events of `program`, so it is unchecked when a third party's
    /// program takes that one's place. It also [trusts](Self::trusts) that program.
    #[must_use]
    pub fn needs(mut self, program: &str) -> Self {
        self.needs.push(program.to_owned());
        self.trusts(program)
    }

    /// Says that it takes what crosses the pipes of `program` for that program's own doing, so it
    /// is unchecked once a message rule has fired there. Every invariant trusts the main program.
    #[must_use]
    pub fn trusts(mut self, program: &str) -> Self {
        self.trusts.push(program.to_owned());
        self
    }
}
