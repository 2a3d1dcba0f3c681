use sessim::{Library, Provider, Subject};

fn subject() -> Subject {
    Library::stateless("host").prompt("ask", acp_host::ask).subject().provider(Provider::Acp)
}

#[test]
fn no_schedule_or_fault_breaks_a_prompt() {
    let passed = sessim::explore(subject(), 100).unwrap();
    assert!(passed.judged["Faithful"] > 0, "{passed:?}");
}

#[test]
fn a_seed_replays_with_the_same_random_ids() {
    let digest = |seed: u64| {
        let scenario = format!("{{ format: 1, id: one, seed: {seed}, steps: [ask: {{ text: Hello }}] }}");
        sessim::run(subject(), &scenario).unwrap().digest
    };
    assert_eq!(digest(7), digest(7));
    assert_ne!(digest(7), digest(8));
}
