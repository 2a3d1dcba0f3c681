//! Plays generated acts in both worlds, and shrinks the first difference.

use crate::rig::{self, Rig};
use libtest_mimic::Failed;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sessim_world::LocalFuture;

/// `play` describes what it sees, a line at a time. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give a
/// longer or a different search.
pub fn compare<A, F>(cases: u32, acts: impl Strategy<Value = A>, play: fn(Rig, A) -> F) -> Result<(), Failed>
where
    A: Clone + std::fmt::Debug + 'static,
    F: Future<Output = Vec<String>> + 'static,
{
    let mut config = Config { failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    Ok(TestRunner::new(config).run(&acts, |acts| {
        let body = |acts: A| move |rig| Box::pin(play(rig, acts)) as LocalFuture<Vec<String>>;
        let (simulated, real) = (rig::simulate(0, body(acts.clone())), rig::supervise(body(acts)));
        for (simulated, real) in simulated.iter().zip(&real) {
            prop_assert_eq!(simulated, real, "the simulator is on the left");
        }
        prop_assert_eq!(simulated.len(), real.len());
        Ok(())
    })?)
}
