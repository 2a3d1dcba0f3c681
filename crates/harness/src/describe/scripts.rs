//! The forms of scripts and orders. Turns and message rules are the same in all of them, and large,
//! so each of those stands as one word.

use crate::{Form, Program};
use sessim_fakes::declared::Declared;

pub const TURN: &str = "TURN";
pub const RULES: &str = "RULES";

/// What the model does for one prompt.
pub(super) fn turn() -> Form {
    let script = Declared::of(sessim_fakes::model::main).script;
    script.as_ref().and_then(|script| script.key("otherwise")).expect("the model plays turns").clone()
}

fn abbreviated(form: Form, program: &Program) -> Form {
    if program.has_model { form.with("turns", Form::list(TURN)).with("otherwise", TURN) } else { form }
}

/// Its own keys, and those that sessim reads in every script.
pub(super) fn script(program: &Program) -> Form {
    let undeclared = || Form::from(if program.scripted { "{ ... }" } else { "{}" });
    let own = abbreviated(program.script.clone().unwrap_or_else(undeclared), program);
    own.with("faults", RULES).with("seed", "number").with("launches", "[{ ... }]").with("format", "number")
}

pub(super) fn orders(program: &Program) -> Option<Form> {
    Some(abbreviated(program.orders.clone()?, program))
}
