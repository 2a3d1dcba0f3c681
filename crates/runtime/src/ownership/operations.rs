//! Operation ids: a request that is sent again gets its first outcome instead of running twice.

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::Ownership;
use super::lease::{Answer, Lease, OUTCOMES_KEPT, Operation, Outcome};
use super::leases::Slot;
use crate::store::digest_key;
use crate::{Error, Result};

/// Holds each [`Outcome`] that has left its lease.
const OLD_OUTCOMES: &str = "operations";

/// Refusals that mean "not yet". Nothing was tried, so the same request may be sent again.
const TRY_AGAIN: [&str; 2] = ["reconciling", "operation-conflict"];

/// An operation of this runtime's, running or finished.
pub(super) struct Running {
    operation: Operation,
    answer: OnceCell<Answer>,
}

impl Operation {
    pub(super) fn named(id: Option<&str>, request: &impl Serialize) -> Option<Self> {
        Some(Self { id: id?.to_owned(), payload: json!(request) })
    }

    fn must_equal(&self, first: &Self) -> Result<()> {
        if self != first {
            let message =
                format!("operation {} was first used for another request: {}", self.id, first.payload);
            return Err(Error::new("operation-conflict", message));
        }
        Ok(())
    }
}

impl Answer {
    fn to_result(&self) -> Result<Value> {
        match self {
            Self::Result(value) => Ok(value.clone()),
            Self::Error(error) => Err(error.clone()),
        }
    }
}

impl Ownership {
    /// Runs `work`, unless `operation` has run or is running.
    pub(super) async fn once(
        &self,
        slot: &Rc<Slot>,
        operation: Option<Operation>,
        work: impl Future<Output = Result<Value>>,
    ) -> Result<Value> {
        let Some(operation) = operation else { return work.await };
        if let Some(lease) = slot.lease() {
            let mut first =
                lease.outcomes.iter().find(|outcome| outcome.operation.id == operation.id).cloned();
            if first.is_none() && lease.outcomes.len() >= OUTCOMES_KEPT {
                first = self.store.get(OLD_OUTCOMES, &digest_key(&slot.session, &operation.id)).await?;
            }
            if let Some(first) = first {
                self.world.mark("operation-repeated");
                return operation.must_equal(&first.operation).and_then(|()| first.answer.to_result());
            }
            lease
                .pending
                .iter()
                .filter(|first| first.id == operation.id)
                .try_for_each(|first| operation.must_equal(first))?;
        }
        let running = running(slot, &operation);
        operation.must_equal(&running.operation)?;
        let run = || async {
            let answer = match work.await {
                Ok(value) => Answer::Result(value),
                Err(error) if TRY_AGAIN.contains(&&*error.code) => return Err(error),
                Err(error) => Answer::Error(error),
            };
            if let Err(error) = self.keep(slot, Outcome { operation, answer: answer.clone() }).await {
                let fields = json!({ "operation": running.operation.id, "reason": error.message });
                self.world.warn("an operation's outcome will not survive a restart", fields);
            }
            Ok(answer)
        };
        running.answer.get_or_try_init(run).await?.to_result()
    }

    /// Stores the outcomes of `old` that `new` has no room for.
    pub(super) async fn archive_outcomes(&self, old: &Lease, new: &Lease) -> Result<()> {
        for outcome in old.outcomes.iter().take_while(|outcome| !new.outcomes.contains(outcome)) {
            self.store.put(OLD_OUTCOMES, &digest_key(&old.session, &outcome.operation.id), outcome).await?;
        }
        Ok(())
    }

    /// Stores an outcome that was not stored together with a new owner.
    async fn keep(&self, slot: &Rc<Slot>, outcome: Outcome) -> Result<()> {
        let edit = self.edit(slot).await?;
        let Some(mut lease) = slot.lease() else { return Ok(()) };
        if lease.outcomes.iter().all(|kept| kept.operation.id != outcome.operation.id) {
            lease.pending.take_if(|pending| pending.id == outcome.operation.id);
            lease.remember(outcome);
            edit.save(lease).await?;
        }
        Ok(())
    }
}

fn running(slot: &Slot, operation: &Operation) -> Rc<Running> {
    let mut all = slot.operations.borrow_mut();
    if let Some(found) = all.iter().find(|running| running.operation.id == operation.id) {
        return found.clone();
    }
    if all.len() >= OUTCOMES_KEPT {
        all.pop_front();
    }
    let new = Rc::new(Running { operation: operation.clone(), answer: OnceCell::new() });
    all.push_back(new.clone());
    new
}
