//! Node acts on its command line before the shim can tell it the working directory, or show it the simulated disk.

use crate::overlay::Overlay;
use std::path::Path;

const NO_SCRIPT: [&str; 8] = ["-e", "--eval", "-p", "--print", "-pe", "-", "--run", "--test"];
const PRELOADS: [&str; 2] = ["-r", "--require"];
const ENV_FILES: [&str; 2] = ["--env-file", "--env-file-if-exists"];
/// The other options whose value may be the next word.
const WITH_VALUE: [&str; 13] = [
    "-C",
    "--conditions",
    "--disable-warning",
    "--dns-result-order",
    "--experimental-default-type",
    "--experimental-loader",
    "--import",
    "--input-type",
    "--loader",
    "--max-http-header-size",
    "--redirect-warnings",
    "--title",
    "--unhandled-rejections",
];

/// Makes the paths in `args` absolute. Takes out the env files that are on the simulated disk, and gives them.
pub(crate) fn anchor(overlay: &Overlay, args: &mut Vec<String>, cwd: &Path) -> Vec<String> {
    let absolute = |path: &str| cwd.join(path).display().to_string();
    let (mut words, mut env_files) = (std::mem::take(args).into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let (option, joined) = word.split_once('=').map_or((&*word, None), |(it, value)| (it, Some(value)));
        if !word.starts_with('-') || NO_SCRIPT.contains(&option) {
            args.push(if word.starts_with('-') { word } else { absolute(&word) });
            break;
        }
        let takes_value = [&PRELOADS[..], &ENV_FILES, &WITH_VALUE].iter().any(|it| it.contains(&option));
        let value = takes_value.then(|| joined.map(str::to_owned).or_else(|| words.next())).flatten();
        let Some(mut value) = value else {
            args.push(word);
            continue;
        };
        if ENV_FILES.contains(&option) || (PRELOADS.contains(&option) && value.starts_with('.')) {
            value = absolute(&value);
        }
        let file = Path::new(&value);
        if ENV_FILES.contains(&option) && overlay.is_simulated(file) && overlay.look(file).is_some() {
            env_files.push(value);
        } else if joined.is_some() {
            args.push(format!("{option}={value}"));
        } else {
            args.extend([word, value]);
        }
    }
    args.extend(words);
    env_files
}
