//! The session runtime: one program, one session API and one durable store.
//!
//! It touches the outside only through [`World`], so the same code runs simulated and on the OS.

mod birth;
mod caller;
pub mod cells;
mod context;
mod error;
mod files;
mod json;
pub mod ownership;
pub mod proxy;
mod router;
pub mod runs;
mod secrets;
mod server;
pub mod sessions;
mod settings;
mod store;
mod text;
mod waiting;
mod wire;

pub(crate) use caller::Caller;
pub(crate) use context::Context;
pub(crate) use error::{Error, Result, fail};
pub use router::Parameters;
pub(crate) use router::Router;
pub(crate) use settings::Settings;
pub(crate) use store::Store;

use sessim_world::World;
use std::rc::Rc;
use tokio::io::AsyncWriteExt;

/// A first argument, followed by the path of the binary that has our child programs as subcommands.
pub const BINARY_FLAG: &str = "--binary";

/// `sessim runtime [--dir DIR]`: serves requests on stdio until stdin closes.
pub async fn main(world: World) -> i32 {
    match start(&world).await {
        Ok((context, router)) => server::serve(context, router).await,
        Err(error) => {
            let _ = world.stderr().write_all(format!("sessim runtime: {}\n", error.message).as_bytes()).await;
            2
        }
    }
}

/// Shows the parameters of every request that the runtime serves.
pub fn parameters(parameters: &mut impl Parameters) {
    sessions::parameters(parameters);
    runs::parameters(parameters);
    cells::parameters(parameters);
    ownership::parameters(parameters);
}

async fn start(world: &World) -> Result<(Context, Router)> {
    let (binary, args) = match world.args() {
        [flag, binary, rest @ ..] if flag == BINARY_FLAG => (Some(binary.clone()), rest),
        all => (None, all),
    };
    let directory = match args {
        [] => world.current_dir().join("runtime"),
        [flag, directory] if flag == "--dir" => world.current_dir().join(directory),
        _ => return Err(Error::new("usage", "usage: sessim runtime [--dir DIR]")),
    };
    let context = Context {
        world: world.clone(),
        settings: Rc::new(Settings::load(world).await?),
        store: Rc::new(Store::open(world, directory.join("store")).await?),
        caller: Caller::start(world),
        directory,
        binary,
    };
    proxy::check_settings(&context.settings)?;
    let mut router = Router::default();
    // Each part adds its requests. No request is served before all of them have returned.
    let sessions = sessions::install(&context, &mut router).await?;
    runs::install(&context, &mut router).await?;
    cells::install(&context, &mut router)?;
    ownership::install(&context, &mut router, &sessions)?;
    Ok((context, router))
}
