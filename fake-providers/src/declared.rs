//! What each fake takes from a test, found from the types that it parses that with.

use crate::turn::{self, Act, Turn};
use crate::{acp, claude, codex, model, opencode, puppet, sandbox, shell, ui};
use serde::de::DeserializeOwned;
use sessim_wire::form::Form;
use sessim_world::World;
use std::any::TypeId;

#[derive(Default)]
pub struct Declared {
    /// Without the keys that all scripts share.
    pub script: Option<Form>,
    pub orders: Option<Form>,
}

pub(crate) fn id<F: 'static>(_: fn(World) -> F) -> TypeId {
    TypeId::of::<F>()
}

impl Declared {
    /// Empty unless `main` is one of our fakes.
    pub fn of<F: 'static>(main: fn(World) -> F) -> Self {
        let fakes: [(TypeId, fn() -> Self); 10] = [
            (id(acp::main), acp::declared),
            (id(claude::main), claude::declared),
            (id(codex::main), codex::declared),
            (id(model::main), || Self::playing::<turn::Script>(Form::default())),
            (id(opencode::main), opencode::declared),
            (id(opencode::main2), opencode::declared),
            (id(puppet::main), puppet::declared),
            (id(sandbox::main), sandbox::declared),
            (id(shell::main), shell::declared),
            (id(ui::main), ui::declared),
        ];
        fakes.iter().find(|(fake, _)| *fake == id(main)).map(|(_, declared)| declared()).unwrap_or_default()
    }

    /// Whether `main` is one of our fakes of a coding agent.
    pub fn is_provider<F: 'static>(main: fn(World) -> F) -> bool {
        [id(acp::main), id(claude::main), id(codex::main), id(opencode::main), id(opencode::main2)]
            .contains(&id(main))
    }

    pub(crate) fn obeying(orders: Form) -> Self {
        Self { script: None, orders: Some(orders) }
    }

    /// For a fake with a model, whose own script is an `S`.
    pub(crate) fn playing<S: DeserializeOwned>(own_orders: Form) -> Self {
        let acts = Form::of::<Act>()
            .with("fail", "number|{ status: number, message: text, times: number, retry-after }")
            .with("ask", "text|{ question: text, options: [text] }");
        let acts = Form::list(acts.clone()).or(acts);
        let turn = acts.clone().with("when", "text").with("session", "text").with("prompt", "text");
        let turn = turn.with("do", acts).parsed_as::<Turn>();
        let with_turns =
            |form: Form| form.with("turns", Form::list(turn.clone())).with("otherwise", turn.clone());
        Self {
            script: Some(with_turns(Form::of::<turn::Script>().or(Form::of::<S>()))),
            orders: Some(own_orders.or(with_turns(Form::of::<model::ModelOrder>()))),
        }
    }
}
