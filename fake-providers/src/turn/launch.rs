use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sessim_world::World;
use sessim_world::fs::OpenOptions;

/// Reads the script that a fake's leading arguments name, and returns it with the other arguments.
///
/// The script is `--script FILE` or `--script-json TEXT`; with neither it is empty. If it has a list
/// `launches`, the keys of the entry for this launch replace the top-level ones, and the last entry
/// stands for all later launches. They are counted in `FILE.launches`.
pub(crate) async fn load<T: DeserializeOwned>(world: &World, name: &str) -> Result<(T, Vec<String>), String> {
    let (file, text, rest) = match world.args() {
        [flag, file, rest @ ..] if flag == "--script" => {
            let bytes = world.fs().read(file).await.map_err(|error| format!("{name}: {file}: {error}"))?;
            (Some(file.as_str()), sessim_wire::text::decode(&bytes).0.into_owned(), rest)
        }
        [flag, text, rest @ ..] if flag == "--script-json" => (None, text.clone(), rest),
        rest => (None, "{}".to_owned(), rest),
    };
    let wrong = |error: serde_json::Error| format!("{name}: {}: {error}", file.unwrap_or("script"));
    let mut script: Map<String, Value> = serde_json::from_str(&text).map_err(wrong)?;
    if script.shift_remove("format").is_some_and(|format| format != 1) {
        return Err(format!("{name}: {}: only format 1 is known", file.unwrap_or("script")));
    }
    if let Some(launches) = script.shift_remove("launches") {
        let launches: Vec<Map<String, Value>> = serde_json::from_value(launches).map_err(wrong)?;
        let earlier = match file {
            Some(file) => count_launch(world, file)
                .await
                .map_err(|error| format!("{name}: {file}.launches: {error}"))?,
            None => 0,
        };
        script.extend(launches.into_iter().take(earlier + 1).next_back().unwrap_or_default());
    }
    Ok((serde_json::from_value(Value::Object(script)).map_err(wrong)?, rest.to_vec()))
}

/// Adds a byte for this launch and returns how many came before it.
async fn count_launch(world: &World, file: &str) -> std::io::Result<usize> {
    let count = world.fs().open(format!("{file}.launches"), OpenOptions::Append(0o644)).await?;
    count.write_all(b".").await?;
    count.sync().await?;
    Ok((count.metadata()?.size as usize).saturating_sub(1))
}
