//! The methods of `Subject` that configure the stock invariants and workload, or turn them off.

use super::stock::{self, Stock};
use super::{Prompt, Provider, Subject, requests};
use serde_json::{Value, json};
use std::sync::Arc;

impl Subject {
    /// Adds our fake of a provider, on `PATH` under the provider's name. Exploration scripts it, and aims
    /// faults at its messages.
    pub fn provider(self, provider: Provider) -> Self {
        self.program(provider.fake())
    }

    /// Declares a request to be a prompt. The five rules of hosts then judge it, and exploration sends it.
    pub fn prompt(mut self, prompt: Prompt) -> Self {
        prompt.opener.iter().for_each(|opener| self.have_request(opener, "Opens a session."));
        self.have_request(&prompt.method, "Runs one turn.");
        let stock = self.explored_stock();
        stock.prompts.retain(|other| other.method != prompt.method);
        stock.prompts.push(prompt);
        self
    }

    /// Gives exploration a request to send, with these parameters.
    ///
    /// # Panics
    ///
    /// If `params` is not a map.
    #[track_caller]
    pub fn sample(mut self, method: &str, params: Value) -> Self {
        assert!(params.is_object(), "the parameters of `{method}` must be a map, not {params}");
        self.have_request(method, "");
        self.explored_stock().samples.push((method.to_owned(), params));
        self
    }

    /// Turns off a stock invariant: `Answered`, `NoPanic`, `NothingLeft`, `Faithful`, `Honest`, `Apart`,
    /// `Lasting` or `Live`. Without `NoPanic`, a panic ends only its process.
    ///
    /// # Panics
    ///
    /// If no stock invariant has this name.
    #[track_caller]
    pub fn without_invariant(mut self, name: &str) -> Self {
        let names = Vec::from_iter(stock::invariants().map(|(name, ..)| name));
        let Some(known) = names.iter().find(|known| known.eq_ignore_ascii_case(name)) else {
            panic!("there is no stock invariant `{name}`; they are {}", names.join(", "));
        };
        Arc::make_mut(&mut self.stock).turned_off.insert(known.clone());
        self
    }

    /// For a subject that brings all its own. It gets no stock invariant, exploration leaves its fakes to
    /// its workloads, and its dependencies' randomness is not seeded. A panic still fails the run.
    pub fn without_stock(mut self) -> Self {
        Arc::make_mut(&mut self.stock).is_declined = true;
        self
    }

    /// If the subject has no workload, lets exploration send each request that declares no parameters.
    pub(super) fn send_requests_if_idle(&mut self) {
        if self.workloads.is_empty() {
            let bare = self.requests.iter().filter(|request| !self.declared.params.contains_key(&request.id));
            for method in Vec::from_iter(bare.map(|request| request.id.clone())) {
                self.explored_stock().samples.push((method, json!({})));
            }
        }
    }

    pub(crate) fn have_request(&mut self, method: &str, summary: &str) {
        let is_a_step = crate::scenario::steps::all().any(|step| step.name == method);
        assert!(!is_a_step, "`{method}` is one of sessim's own steps; give the request another name");
        if self.requests.iter().all(|request| request.id != method) {
            self.requests.push(super::Entry::new(method, summary));
        }
    }

    /// The stock, to add a prompt or a sample to. The first such addition also registers the stock workload.
    fn explored_stock(&mut self) -> &mut Stock {
        if self.stock.prompts.is_empty() && self.stock.samples.is_empty() {
            self.workloads.push((requests::NAME.to_owned(), requests::generate));
        }
        Arc::make_mut(&mut self.stock)
    }
}
