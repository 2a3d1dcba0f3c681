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
mod tabs;

use super::judging::{Follower, follow};
use super::view::View;
use observed::Observed;
use sessim_harness::Invariant;

type Judging<'a> = super::judging::Judging<'a, Observed>;

pub(crate) fn all() -> [Invariant; 10] {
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
        tabs::invariant(),
    ]
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    let mut scene = scene::Scene::new(view);
    if view.has("codex")
        || view.has("ui")
        || view.calls.iter().any(|call| call.params["provider"] == "codex" || call.is(causes::REQUESTS))
    {
        let read = |observed: &mut Observed, at, event| {
            observed.change = observed.follow(event);
            scene.follow(at, event, observed);
        };
        follow(
            view,
            Observed::default(),
            read,
            &mut [
                &mut one_owner::OneOwner::default(),
                &mut fenced_leases::FencedLeases::default(),
                &mut gated_keys::GatedKeys::default(),
                &mut one_adoption_wins::OneAdoptionWins::default(),
                &mut lease_model::LeaseModel::default(),
                &mut pane_model::PaneModel::default(),
            ],
        );
    }
    lease_model::records::judge(&scene);
    leases_settle::judge(&scene);
    causes::judge(&scene);
    results::judge(&scene);
    tabs::judge(&scene);
}
