use ported_codex_client::Client;
use sessim::{Library, Provider, Subject};

fn subject() -> Subject {
    let client = Library::new("client", async |_| Client::start().await);
    client.prompt("ask", Client::ask).subject().provider(Provider::Codex)
}

// Once the bug is fixed, this is `sessim::explore(subject(), 200).unwrap()`.
#[test]
fn exploration_finds_the_hang_and_shrinks_it() {
    let found = sessim::explore(subject(), 200).unwrap_err();
    println!("{found}");
    assert_eq!(found.invariants, ["Live"]);
    assert!(found.scenario.matches("\n  - ").count() <= 2, "{found}");
    assert_eq!(sessim::run(subject(), &found.scenario).unwrap_err().invariants, ["Live"]);
}
