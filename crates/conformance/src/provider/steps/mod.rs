//! The steps that checks have beside those of every scenario.

mod conditions;
mod http;
mod process;
mod rpc;

use sessim_harness::extend::StepKind;

pub(super) static STEPS: &[&[StepKind]] = &[process::STEPS, rpc::STEPS, http::STEPS, conditions::STEPS];
