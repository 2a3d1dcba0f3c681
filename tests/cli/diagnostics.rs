//! What each mistake in a scenario looks like to its author. The mistakes are in tests/cli/mistakes.

use crate::support::sessim;
use std::fs;
use std::path::Path;

#[test]
fn each_mistake_has_its_message() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/mistakes");
    for entry in fs::read_dir(&folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let output = sessim(&folder, "run").arg(&name).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        // The totals hold the time that the run took.
        let text = text.split("\n0 passed").next().unwrap();
        let shown = format!("exit status {}\n\n{text}", output.status.code().unwrap());
        insta::assert_snapshot!(name.trim_end_matches(".yaml"), shown, &name);
    }
}
