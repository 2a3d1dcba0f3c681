//! The entry points that a run registers to have guests.

use crate::executable::{NODE, SHELL, STANDS_FOR};
use crate::installation::Installation;
use crate::session::{self, Context, Escape};
use crate::shell::Shell;
use sessim_world::backstage::Backstage;
use sessim_world::{Main, World};
use std::sync::Arc;

/// What a guest is to the harness.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It serves a scenario's requests.
    Subject,
    Other,
}

/// `node` and `sh`, which guests start. Each must be an executable in the run's `bin`.
pub fn helpers(installation: &Arc<Installation>) -> [(&'static str, Main); 2] {
    let node = entry_point(installation, async |installation, world, backstage, context| {
        session::run(installation, world, &backstage, world.args().to_vec(), context).await
    });
    let shell = entry_point(installation, async |installation, world, backstage, mut context| {
        let name = context.env.remove(STANDS_FOR).unwrap_or_else(|| SHELL.into());
        Shell::new(installation, world, backstage, context).run_as(&name, world.args()).await
    });
    [(NODE, node), (SHELL, shell)]
}

/// A program that runs `argv`, followed by its own arguments.
pub fn command(installation: &Arc<Installation>, argv: Vec<String>, role: Role) -> Main {
    entry_point(installation, async move |installation, world, backstage, mut context| {
        // A program of the real machine's must be found, and refused. To say that it is missing would be false.
        let path = context.env.entry("PATH".into()).or_default();
        if !path.ends_with(&installation.real_path) {
            *path = format!("{path}:{}", installation.real_path);
        }
        let temporary = backstage.root().join("tmp");
        backstage.make_dirs(&temporary)?;
        context.env.entry("TMPDIR".into()).or_insert_with(|| temporary.display().to_string());
        context.serves_requests = role == Role::Subject;
        Shell::new(installation, world, backstage, context)
            .run_for_test(&[&argv, world.args()].concat())
            .await
    })
}

fn entry_point(
    installation: &Arc<Installation>,
    run: impl AsyncFn(&Installation, &World, Backstage, Context) -> Result<i32, Escape> + Send + Sync + 'static,
) -> Main {
    let shared = Arc::new((installation.clone(), run));
    Arc::new(move |world| {
        let shared = shared.clone();
        Box::pin(async move {
            let ((installation, run), backstage) =
                (&*shared, world.backstage().expect("guests are simulated"));
            let (env, cwd) = (world.vars().clone(), world.current_dir().to_owned());
            let context = Context { env, cwd, serves_requests: false };
            match run(installation, &world, backstage.clone(), context).await {
                Ok(code) => code,
                Err(escape) => {
                    backstage.void_run(explain(installation, escape));
                    std::future::pending().await
                }
            }
        })
    })
}

fn explain(installation: &Installation, Escape(what, place): Escape) -> String {
    let project = format!("{}/", installation.project.display());
    let place = place.map(|place| format!(" (at {})", place.strip_prefix(&project).unwrap_or(&place)));
    format!(
        "a guest {what}{}, so the simulator cannot judge this run. To use real processes: {}",
        place.unwrap_or_default(),
        installation.os_command
    )
}
