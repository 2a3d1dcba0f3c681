//! Steps a lease through every change that the runtime may make to it, against a model that only counts.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Copy, Debug)]
enum Move {
    Reserve(Kind),
    Identify,
    GoLive,
    Release,
    HandOff(Kind),
    TurnBack,
    Abandon,
}

fn any_move() -> impl Strategy<Value = Move> {
    use {Kind::*, Move::*};
    let moves =
        [Reserve(Native), Reserve(Terminal), HandOff(Native), HandOff(Terminal), Release, TurnBack, Abandon];
    prop::sample::select([&moves[..], &[Identify, GoLive].repeat(3)].concat())
}

fn operation(number: usize) -> Operation {
    Operation { id: number.to_string(), payload: Value::Null }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_fence_counts_reservations_and_removals_and_an_old_grant_holds_nothing(moves in prop::collection::vec(any_move(), 0..40)) {
        let (mut lease, mut grants) = (Lease::vacant("s", Home::default()), Vec::new());
        let (mut fence, mut has_process) = (0, false);
        for (number, step) in moves.into_iter().enumerate() {
            match (step, lease.status) {
                (Move::Reserve(kind), _) => {
                    fence += 1 + u64::from(std::mem::take(&mut has_process));
                    lease.reserve(Owner::launched(kind), format!("token-{number}"), 0);
                    grants.push(lease.grant());
                }
                (Move::Identify, Status::Reserved) => {
                    has_process = true;
                    let token = lease.token.clone();
                    lease.identify(Identity { hostname: String::new(), pid: 2, started: 0, token, birth: None }, None);
                }
                (Move::GoLive, Status::Reserved) if has_process => {
                    let completes = lease.pending.clone().filter(|_| lease.handoff == lease.kind());
                    let outcomes = lease.outcomes.len();
                    lease.go_live();
                    prop_assert!(lease.kind().is_some_and(|kind| lease.serves(kind) && !lease.serves(kind.other())));
                    prop_assert_eq!(lease.outcomes.get(outcomes).map(|outcome| outcome.operation.clone()), completes);
                }
                (Move::Release, Status::Reserved | Status::Live) => {
                    fence += u64::from(std::mem::take(&mut has_process));
                    lease.release();
                }
                (Move::HandOff(to), Status::Live | Status::Released) => (lease.handoff, lease.pending) = (Some(to), Some(operation(number))),
                (Move::TurnBack, Status::Reserved) => lease.turn_handoff_back(),
                (Move::Abandon, Status::Live | Status::Released) => lease.abandon_handoff(),
                _ => {}
            }
            prop_assert_eq!(lease.fence, fence);
            prop_assert_eq!(lease.owner.is_none(), lease.status == Status::Released);
            prop_assert!(lease.pending.is_none() || lease.handoff.is_some(), "an operation outlived its handoff");
            let held = Vec::from_iter(grants.iter().filter(|grant| lease.held_by(grant)));
            prop_assert_eq!(held, Vec::from_iter(grants.last().filter(|_| lease.status != Status::Released)));
            prop_assert_eq!(&serde_json::from_value::<Lease>(serde_json::json!(lease)).unwrap(), &lease);
        }
    }

    #[test]
    fn the_latest_outcomes_are_kept(count in 0..3 * OUTCOMES_KEPT) {
        let mut lease = Lease::default();
        (0..count).for_each(|number| lease.remember(Outcome { operation: operation(number), answer: Answer::Result(Value::Null) }));
        let kept = Vec::from_iter(lease.outcomes.into_iter().map(|outcome| outcome.operation));
        prop_assert_eq!(kept, Vec::from_iter((count.saturating_sub(OUTCOMES_KEPT)..count).map(operation)));
    }
}
