use sessim::{On, Provider, StandIns, Turn};

#[tokio::test]
async fn the_reply_waits_for_the_end_of_the_turn() {
    let fakes = StandIns::install().on_path();
    fakes.script(Turn::new().stream("Hello, wörld.", 3));
    let end = fakes.hold(On::provider("method: turn/completed"));
    let client = codex_client::Client::start().await.unwrap();
    let asking = tokio::spawn(async move { client.ask("Hi").await });

    end.reached().await;
    assert!(!asking.is_finished());
    end.release();

    assert_eq!(fakes.in_time(asking).await.unwrap().unwrap(), "Hello, wörld.");
    assert_eq!(fakes.sent(Provider::Codex)[3]["params"]["input"][0]["text"], "Hi");
    fakes.all_ended().await;
}
