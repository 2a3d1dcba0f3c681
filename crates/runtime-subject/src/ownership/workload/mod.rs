//! Random use of a few panes by a few sessions, which share fewer threads.

mod adoptions;
mod handoffs;
mod terminals;
mod upsets;

use adoptions::{
    adopt, adopt_beside_another, adopt_during_paste, adopt_wrongly, commit_unknown, contest_expired,
    contest_thread, fail_adoption, open_slow_tab, open_tab, outrun_adoption, overtake, own, own_elsewhere,
    race, swap_under_keys, swap_under_proof,
};
use handoffs::{
    abandon_launch, close, fail_launch, fail_native_launch, hand_back_and_forth, hand_off, hand_off_unsaved,
    keep_owner, outgrow_outcomes, overlap_operation, queue_across_handoff, repeat_operation,
    resume_with_options, silence_ui, use_native,
};
use serde_json::{Value, json};
use sessim_harness::Plan;
use terminals::{
    ask, backtrack, change_thread, cut_prompt, exit_under_prompt, fill_pty, leave_draft, prompt_terminal,
    prompt_twice, report_state, type_keys, use_exited, watch_turn,
};
use upsets::{
    blind_probe, crash_midway, disturb_ui, misbehave, outlive_runtime, pause, recover_late, recover_unsaved,
    reload, reload_then_use, replace_agent, restart, reuse_pid, spoil_lease,
};

const SESSIONS: [&str; 2] = ["own-a", "own-b"];
const THREADS: [&str; 2] = ["0199a213-81c0-7800-8aa1-00000000000a", "0199a213-81c0-7800-8aa1-00000000000b"];
/// The fixture's panes, then the first that the runtime opens.
const PANES: [&str; 3] = ["p", "q", "t1"];
/// What runs in the fixture's panes, and the latest Codex of any kind.
const AGENTS: [&str; 3] = ["p", "q", "codex"];
/// Pauses on either side of a proof's steps, and of the leases' periods.
const PAUSES: [&str; 9] = ["1ms", "50ms", "100ms", "150ms", "250ms", "1s", "3s", "11s", "35s"];

type Action = fn(&mut Workload<'_>);

const ACTIONS: &[Action] = &[
    adopt,
    adopt,
    race,
    overtake,
    overtake,
    overtake,
    swap_under_keys,
    hand_off,
    hand_off,
    use_native,
    hand_back_and_forth,
    queue_across_handoff,
    fail_launch,
    fail_native_launch,
    contest_thread,
    repeat_operation,
    change_thread,
    watch_turn,
    leave_draft,
    exit_under_prompt,
    recover_late,
    type_keys,
    prompt_terminal,
    ask,
    ask,
    close,
    open_tab,
    reload,
    replace_agent,
    replace_agent,
    misbehave,
    disturb_ui,
    pause,
    restart,
    crash_midway,
    crash_midway,
    keep_owner,
    blind_probe,
    hand_off_unsaved,
    cut_prompt,
    adopt_wrongly,
    own_elsewhere,
    adopt_beside_another,
    fail_adoption,
    outlive_runtime,
    silence_ui,
    report_state,
    prompt_twice,
    backtrack,
    reload_then_use,
    use_exited,
    overlap_operation,
    resume_with_options,
    fill_pty,
    swap_under_proof,
    reuse_pid,
    abandon_launch,
    recover_unsaved,
    outrun_adoption,
    commit_unknown,
    open_slow_tab,
    contest_expired,
    adopt_during_paste,
    fail_adoption,
    keep_owner,
];

struct Workload<'a> {
    plan: &'a mut Plan,
    sessions: Vec<&'static str>,
    panes: Vec<&'static str>,
    /// The requests that had an operation id.
    operations: Vec<Value>,
}

pub(super) fn generate(plan: &mut Plan) {
    set_scene(plan);
    name_faults(plan);
    let actions = plan.swarm(ACTIONS);
    // The first session belongs with the first pane, and most requests go to those two.
    let (mut sessions, mut panes) = (vec![SESSIONS[0]; 3], vec![PANES[0]; 4]);
    if plan.rng().one_in(2) {
        sessions.extend(plan.swarm(&SESSIONS));
        panes.extend(plan.swarm(&PANES[..2]));
    }
    let mut work = Workload { sessions, panes, plan, operations: Vec::new() };
    // Most of what can go wrong needs an owner first.
    work.pick(&[own as Action, own, own, own, adopt, race, overtake, swap_under_keys, use_native])(&mut work);
    for _ in 0..work.plan.rng().between(3, 12) {
        work.pick(&actions)(&mut work);
    }
    // These two are costly: one takes many steps, and the other excuses all that follows it.
    match work.plan.rng().below(40) {
        0 => outgrow_outcomes(&mut work),
        1 => spoil_lease(&mut work),
        _ => {}
    }
    work.plan.step(json!({ "list-panes": {} }));
    probe(work);
}

/// Uses each session, repeats each operation, kills every owner, and starts a new one.
fn probe(Workload { plan, sessions, operations, .. }: Workload) {
    let used = Vec::from_iter(SESSIONS.into_iter().filter(|session| sessions.contains(session)));
    let ask =
        |method: &'static str| used.iter().map(move |session| json!({ method: { "session": session } }));
    plan.probe(ask("recover-owner").chain(ask("terminal-status")).chain(operations.into_iter().take(2)));
    plan.probe([
        json!({ "terminal-prompt": { "session": used[0], "text": "The last word" } }),
        json!({ "list-panes": {} }),
    ]);
    plan.probe(["p", "q", "codex"].map(|agent| json!({ "kill": agent })));
    plan.probe([json!({ "wait": "2s" })].into_iter().chain(ask("get-owner")));
    plan.probe([json!({ "open-session": { "session": used[0], "provider": "codex" } })]);
}

fn set_scene(plan: &mut Plan) {
    let rng = plan.rng();
    let second = [
        json!({ "thread": THREADS[0] }),
        json!({ "thread": THREADS[1] }),
        json!({}),
        json!({ "runs": "shell" }),
    ];
    let replies =
        [json!([{ "say": "done" }]), json!([{ "wait": "2500ms" }, { "say": "done" }]), json!(["stall"])];
    let arguments = [
        json!([]),
        json!(["-m", "default", "-c", "model_reasoning_effort=high"]),
        json!(["--model=default", "--search", "--config=model_reasoning_effort=high"]),
        json!(["--config", "model=default", "-c", "hide_agent_reasoning=true"]),
    ];
    let given = json!({
        "panes": { "p": { "thread": THREADS[0] }, "q": rng.pick(&second) },
        "scripts": { "codex": { "otherwise": rng.pick(&replies), "tui": {
            "generation": rng.pick(&["inline", "full-screen"]),
            "loads-for": rng.pick(&["0s", "0s", "0s", "0s", "0s", "0s", "300ms", "8s"]),
            "swallows-enters": rng.pick(&[0, 0, 0, 0, 0, 0, 1, 2]),
            "hides-thread": rng.one_in(12),
        } } },
        // Short enough for a failed recovery and its rollback to end within the calm phase.
        "settings": { "ownership": {
            "lease": rng.pick(&["30s", "30s", "100ms"]),
            "proof_timeout": rng.pick(&["4s", "1500ms"]),
            "ready_timeout": rng.pick(&["4s", "1s"]),
            "identity_timeout": rng.pick(&["1s", "200ms"]),
            "idle_wait": rng.pick(&["250ms", "400ms"]),
            "terminal_args": rng.pick(&arguments),
            "terminal_command": rng.pick(&[json!(["codex"]), json!(["codex", "-c", "tui.animations=false"])]),
            "renew_every": rng.pick(&["10s", "10s", "8s"]),
            "kill_after": rng.pick(&["2s", "700ms"]),
            "stop_timeout": rng.pick(&["5s", "3s"]),
            "ui_timeout": rng.pick(&["10s", "6s"]),
        } },
    });
    plan.given(given);
}

fn name_faults(plan: &mut Plan) {
    let error = |name: &str| [json!({ "error": name })];
    for side in ["before", "after"] {
        plan.fault_site(json!({ "by": "runtime", side: { "rename": "*/leases/*" } }), error("ENOSPC"));
        plan.fault_site(json!({ "by": "runtime", side: "pty-write" }), []);
    }
    plan.fault_site(json!({ "by": "runtime", "before": { "file-sync": "*/leases" } }), error("EIO"));
    plan.fault_site(json!({ "by": "runtime", "before": { "file-open": "*/leases/*" } }), error("EMFILE"));
    plan.fault_site(json!({ "by": "runtime", "before": "pty-read" }), error("EIO"));
    plan.fault_site(json!({ "by": "runtime", "before": "process-read" }), error("EACCES"));
    plan.fault_site(json!({ "by": "runtime", "before": "process-list" }), error("EACCES"));
    plan.fault_site(json!({ "by": "runtime", "before": "signal" }), error("EPERM"));
    plan.fault_site(json!({ "by": "runtime", "before": "process-env" }), error("EIO"));
    plan.fault_site(json!({ "by": "runtime", "before": { "list-dir": "*/leases" } }), error("EIO"));
    plan.victim("p");
}

impl Workload<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.plan.rng().pick(choices).clone()
    }

    fn session(&mut self) -> &'static str {
        self.pick(&self.sessions.clone())
    }

    fn pane(&mut self) -> &'static str {
        self.pick(&self.panes.clone())
    }

    fn with_operation(&mut self, method: &str, mut params: Value) -> Value {
        if self.plan.rng().one_in(4) {
            params["operation"] = self.pick(&["once", "twice"]).into();
            self.operations.push(json!({ method: params }));
        }
        params
    }

    /// A request that is waited for, or that the next steps overlap.
    fn request(&mut self, method: &str, mut params: Value) {
        if self.plan.rng().one_in(2) {
            params["as"] = self.plan.name().into();
            let pause = json!({ "wait": self.pick(&PAUSES[..5]) });
            self.plan.steps([json!({ method: params }), pause]);
        } else {
            self.plan.step(json!({ method: params }));
        }
    }

    fn new_thread(&mut self) -> String {
        format!("0199a213-81c0-7800-8aa1-{:012x}", 0x100 + self.plan.rng().below(1 << 30))
    }

    /// A session with a terminal owner, its pane, and the steps that make them. Half of the time they are new,
    /// since earlier episodes have often ended the first session's owner.
    fn owner(&mut self) -> (String, String, Vec<Value>) {
        if self.plan.rng().one_in(2) {
            return (SESSIONS[0].into(), PANES[0].into(), Vec::new());
        }
        let name = self.plan.name();
        let steps = vec![
            json!({ "panes": { &name: { "thread": self.new_thread() } } }),
            json!({ "adopt": { "session": name, "pane": name } }),
        ];
        (name.clone(), name, steps)
    }

    fn adoption(&mut self, pane: &str) -> Value {
        let thread = self.pick(&[None, None, None, Some(THREADS[0]), Some(THREADS[0]), Some(THREADS[1])]);
        json!({ "session": self.session(), "pane": pane, "thread": thread })
    }
}
