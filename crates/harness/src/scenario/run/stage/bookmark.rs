//! Letting several lists of steps follow one setup on the same processes, each as if it were the first.

use super::{Moment, Stage};
use crate::scenario::run::ledger::Ledger;
use crate::scenario::run::responder::Responder;
use sessim_wire::template::Variables;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A copy of all that steps know of a run, such as its names and variables, to return to later.
pub struct Bookmark {
    /// How many events there were.
    pub events: usize,
    variables: Variables,
    moments: BTreeMap<String, Moment>,
    ledger: Ledger,
    standing: Vec<(Rc<Responder>, usize)>,
}

impl Stage {
    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            events: self.now().next_event,
            variables: self.variables.borrow().clone(),
            moments: self.moments.borrow().clone(),
            ledger: self.recorder.ledger.borrow().clone(),
            standing: self.standing.borrow().clone(),
        }
    }

    /// Forgets what has happened since, and ends each `answer` that was given since. The processes forget nothing.
    pub fn return_to(self: &Rc<Self>, bookmark: &Bookmark) {
        self.answering.take();
        self.standing.replace(bookmark.standing.clone());
        self.recorder.events.borrow_mut().truncate(bookmark.events);
        self.index.take();
        self.inboxes.take();
        self.taken.borrow_mut().forget_from(bookmark.events);
        self.answered.borrow_mut().retain(|index| *index < bookmark.events);
        self.variables.replace(bookmark.variables.clone());
        self.moments.replace(bookmark.moments.clone());
        self.recorder.ledger.replace(bookmark.ledger.clone());
        if !bookmark.standing.is_empty() {
            self.start_answering();
        }
    }
}
