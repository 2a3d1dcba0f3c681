//! The rules for leases and panes.

mod causes;
mod fenced_leases;
mod gated_keys;
mod lease_model;
mod leases_settle;
mod observed;
mod one_adoption_wins;
mod one_owner;
mod pane_model;
mod results;
mod scene;

use super::view::View;
use observed::Observed;
use sessim_harness::Invariant;

type Judging<'a> = super::judging::Judging<'a, Observed>;

pub(crate) fn all() -> [Invariant; 9] {
    [
        one_owner::invariant(),
        fenced_leases::invariant(),
        gated_keys::invariant(),
        one_adoption_wins::invariant(),
        leases_settle::invariant(),
        lease_model::invariant(),
        pane_model::invariant(),
        causes::invariant(),
        results::invariant(),
    ]
}

#[derive(Default)]
struct Followers {
    one_owner: one_owner::OneOwner,
    fenced_leases: fenced_leases::FencedLeases,
    gated_keys: gated_keys::GatedKeys,
    one_adoption_wins: one_adoption_wins::OneAdoptionWins,
    lease_model: lease_model::LeaseModel,
    pane_model: pane_model::PaneModel,
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    let mut scene = scene::Scene::new(view);
    if view.has("codex")
        || view.has("ui")
        || view.calls.iter().any(|call| call.params["provider"] == "codex" || call.is(causes::REQUESTS))
    {
        let (mut observed, mut all) = (Observed::default(), Followers::default());
        for (at, event) in view.story() {
            observed.change = observed.follow(event);
            scene.follow(at, event, &observed);
            let cx = &Judging::new(view, &observed, at);
            cx.conclude(all.one_owner.check(cx, event));
            cx.conclude(all.fenced_leases.check(cx, event));
            cx.conclude(all.gated_keys.check(cx, event));
            cx.conclude(all.one_adoption_wins.check(cx, event));
            cx.conclude(all.lease_model.check(cx, event));
            cx.conclude(all.pane_model.check(cx, event));
        }
    }
    leases_settle::judge(&scene);
    causes::judge(&scene);
    results::judge(&scene);
}
