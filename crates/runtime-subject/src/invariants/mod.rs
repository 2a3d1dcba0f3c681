//! The auditor of the reference runtime. It sees the trace and nothing else.
//!
//! [`View`] is read once: requests, processes, what crossed their pipes, and the troubles that the world made.
//! Most rules work on that, and may look ahead. The rest follow the events one by one, through [`Judging`].
//!
//! A case is excused only by a trouble that touched its part of the runtime at that time. Nothing that the runtime
//! logs is an excuse unless the world bears it out.

/// Declares an invariant, and a constant with the name of each of its rules.
macro_rules! rules {
    ($kind:ident $id:literal $statement:literal; $($name:ident $key:literal $rule:literal,)*) => {
        $(pub(super) const $name: &str = concat!($id, "/", $key);)*

        pub(crate) fn invariant() -> sessim_harness::Invariant {
            let kind = sessim_harness::InvariantKind::$kind;
            sessim_harness::Invariant::of_rules(kind, $id, $statement, &[$(($name, $rule)),*])
        }
    };
}

pub(crate) mod cells;
pub(crate) mod credentials;
pub(crate) mod durability;
mod judging;
pub(crate) mod ownership;
pub(crate) mod queue;
pub(crate) mod sessions;
mod view;

use sessim_harness::Audit;
use view::View;

pub(crate) fn audit(audit: &Audit<'_>) {
    let view = View::read(audit);
    for area in
        [sessions::audit, queue::audit, credentials::audit, cells::audit, ownership::audit, durability::audit]
    {
        area(&view);
    }
}
