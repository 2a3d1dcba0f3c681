use super::*;
use crate::report::Trace;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Label};
use std::time::Duration;

/// One event a millisecond, by a process of this name.
fn trace(events: u64, name: &str) -> Trace {
    let label = Label::new(ProcessId { pid: 2, started: 0 }, name, None);
    let event = |ms| Event::new(Duration::from_millis(ms), label.clone(), None, EventKind::PowerLoss {});
    let (steps, failures, main, answerers) = Default::default();
    Trace { events: (0..events).map(event).collect(), steps, failures, main, answerers }
}

#[test]
fn a_long_timeline_keeps_the_events_up_to_its_failure() {
    let mut trace = trace(202_000, "p");
    trace.failures.push((200_500, "here".to_owned()));
    let saved = serde_json::to_string(&Timeline::of(&trace, true)).unwrap();
    let has = |ms| saved.contains(&format!("\"ms\":{ms},"));
    assert_eq!([1499, 1500, 201_499, 201_500].map(has), [false, true, true, false]);
}

#[test]
fn past_the_size_limit_a_failure_has_its_timeline_and_a_pass_has_none() {
    let result =
        |verdict, name: &str| Outcome { trace: Some(trace(1, name)), ..Outcome::new("A", verdict, "") };
    let mut results = [result(Verdict::Pass, "p"), result(Verdict::Fail, &"x".repeat(TIMELINES_SIZE_MAX))];
    let mut drawn = Timelines::for_results(results.len());
    results.iter_mut().for_each(|outcome| drawn.draw(outcome));
    let mut document = json!({ "results": [{}, {}] });
    let elements = timelines(&results, &mut document);
    assert!(elements.starts_with("<script type=\"application/json\" id=\"timeline-1\""));
    assert_eq!(document["results"], json!([{ "timeline_left_out": true }, {}]));
}
