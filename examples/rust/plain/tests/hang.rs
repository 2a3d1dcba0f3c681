use sessim::{On, Provider, StandIns};

#[tokio::test]
#[should_panic(expected = "the host hangs")] // Until the bug is fixed.
async fn a_prompt_fails_when_codex_dies() {
    let fakes = StandIns::install().on_path();
    fakes.crash_at(On::text(Provider::Codex));
    let client = codex_client::Client::start().await.unwrap();
    assert!(fakes.in_time(client.ask("Hello")).await.is_err());
}
