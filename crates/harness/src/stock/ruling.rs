use crate::report::Judged;
use std::collections::BTreeMap;

/// What the stock invariants found in one run.
pub(crate) struct Ruling {
    /// It has a key for each invariant that is in force.
    pub counts: BTreeMap<String, Judged>,
    /// Each one's first complaint, with the index of its event.
    pub complaints: BTreeMap<String, (usize, String)>,
}

impl Ruling {
    pub(super) fn new(in_force: impl Iterator<Item = String>) -> Self {
        Self { counts: in_force.map(|name| (name, Judged::default())).collect(), complaints: BTreeMap::new() }
    }

    pub(super) fn judge(&mut self, rule: impl ToString, event: usize, complaint: Option<String>) {
        let rule = rule.to_string();
        let Some(counts) = self.counts.get_mut(&rule) else { return };
        counts.judged += 1;
        if let Some(complaint) = complaint {
            self.complaints.entry(rule).or_insert((event, complaint));
        }
    }

    pub(super) fn excuse(&mut self, rule: impl ToString) {
        self.counts.entry(rule.to_string()).and_modify(|counts| counts.excused += 1);
    }
}
