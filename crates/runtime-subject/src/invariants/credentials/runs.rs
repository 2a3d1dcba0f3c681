//! The runs under way, joined up from requests, stored records, sandbox calls and providers.

use super::is_runtimes;
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) struct Run<S> {
    pub request: Arc<str>,
    pub asked: usize,
    pub params: Arc<Value>,
    id: Option<String>,
    provider: Option<ProcessId>,
    /// The checker's own.
    pub state: S,
}

impl<S> Run<S> {
    pub fn flag(&self, name: &str) -> bool {
        self.params[name] == true
    }

    pub fn local_file(&self) -> String {
        format!("{}/auth.json", self.params["home"].as_str().unwrap_or("home/.codex"))
    }

    pub fn sandbox_file(&self) -> String {
        format!("sandboxes/{}/home/auth.json", self.params["sandbox"].as_str().unwrap_or_default())
    }
}

pub(super) enum News<'a> {
    ProviderStarted,
    ProviderStopped,
    /// The fake's note of a call that it served.
    Call(&'a Value),

    Replied {
        result: Option<&'a Value>,
        error: Option<&'a Value>,
    },
}

#[derive(Default)]
pub(super) struct Runs<S> {
    pub open: Vec<Run<S>>,
    replied: Option<Run<S>>,
    /// The id of every run so far.
    ids: BTreeSet<String>,
}

impl<S: Default> Runs<S> {
    /// What the event means, and for which run. A crash of the runtime ends all of them unjudged.
    pub fn follow<'a>(&mut self, at: usize, event: &'a Event) -> Option<(&mut Run<S>, News<'a>)> {
        let (id, news) = match &event.kind {
            EventKind::Request { id, method, params } if method == "run" => {
                let (request, params) = (id.clone(), params.clone());
                self.open.push(Run {
                    request,
                    asked: at,
                    params,
                    id: None,
                    provider: None,
                    state: S::default(),
                });
                return None;
            }
            _ if self.open.is_empty() => return None,
            EventKind::Exit { .. } if is_runtimes(event) => {
                self.open.clear();
                return None;
            }
            EventKind::Exit { .. } => {
                let run = self.open.iter_mut().find(|run| run.provider == Some(event.process.id))?;
                return Some((run, News::ProviderStopped));
            }
            EventKind::Reply { id, result, error, .. } => {
                let index = self.open.iter().position(|run| run.request == *id)?;
                let news = News::Replied { result: result.as_deref(), error: error.as_deref() };
                return Some((self.replied.insert(self.open.remove(index)), news));
            }
            // A request may first write the record of an earlier run, to finish that.
            EventKind::FileWrite { path, text, .. } if path.contains("store/runs/") => {
                let stored = serde_json::from_slice::<Value>(text).ok()?;
                let id = stored["record"]["run"].as_str().filter(|id| self.ids.insert((*id).to_owned()))?;
                let run = self.open.iter_mut().find(|run| Some(&run.request) == event.actor.as_ref())?;
                run.id = Some(id.to_owned());
                return None;
            }
            EventKind::Note { name, data } if name == "sandbox.call" => {
                (data["run"].as_str()?, News::Call(data))
            }
            EventKind::Spawn { env, .. } if event.process.runs("sandbox") => {
                (env.get("SANDBOX_RUN")?.as_str(), News::ProviderStarted)
            }
            _ => return None,
        };
        let run = self.open.iter_mut().find(|run| run.id.as_deref() == Some(id))?;
        if let EventKind::Spawn { child, .. } = &event.kind {
            run.provider = Some(child.id);
        }
        Some((run, news))
    }
}
