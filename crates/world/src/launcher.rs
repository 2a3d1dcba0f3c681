//! Executable files that stand for a registered program, in both worlds.
//!
//! The first line is a `#!` line that hands the file to a binary holding the programs. The second
//! is a JSON list: the program's name, then leading arguments. The simulator reads only the second.

/// The argument by which the `#!` line tells the binary that a launcher's path follows.
pub const FLAG: &str = "--launcher";

/// The text of a launcher for `argv`, run by the binary at `interpreter`.
pub fn write(interpreter: &str, argv: &[String]) -> String {
    format!("#!{interpreter} {FLAG}\n{}\n", serde_json::Value::from(argv))
}

/// The program's name and leading arguments, if `text` is a launcher.
pub fn parse(text: &[u8]) -> Option<(String, Vec<String>)> {
    let mut lines = text.split(|byte| *byte == b'\n');
    lines.next().filter(|first| first.starts_with(b"#!") && first.ends_with(FLAG.as_bytes()))?;
    let mut argv = serde_json::from_slice::<Vec<String>>(lines.next()?).ok()?.into_iter();
    Some((argv.next()?, argv.collect()))
}
