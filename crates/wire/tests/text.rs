use serde::Deserialize;
use serde_json::json;
use sessim_wire::text::{Origin, Room, Source, abridge, cut, shell_word, shorten, typed};
use std::process::Command;

#[test]
fn only_a_text_that_is_too_long_is_shortened() {
    assert_eq!([2, 3].map(|head| shorten("aéc", head, 0)), ["aé…", "aéc"]);
    assert_eq!([1, 2, 9].map(|tail| shorten("abéd", 2, tail)), ["ab…d", "abéd", "abéd"]);
    assert_eq!(cut("abcdéfg", 6), "abcd…fg (8 bytes)");
}

#[test]
fn a_small_value_is_whole_and_a_large_one_says_what_it_lost() {
    let room = Room { text: 3, items: 3, total: 200 };
    let small = json!({ "a": [1, null, "é"], "b": { "c": true } });
    assert_eq!(abridge(&small, room), small);
    let large = json!({ "a": "é".repeat(99), "b": vec![0; 99], "c": vec![[0; 3]; 3], "d": 1 });
    let kept = json!({ "a": "éé…é (198 bytes)", "b": [0, 0, 0, "… 96 more"], "c": [[0, 0, 0], "… 2 more"], "…": "1 more" });
    assert_eq!(abridge(&large, room), kept);
}

#[test]
fn a_shell_reads_a_word_back() {
    assert_eq!(shell_word("a/b-1.yaml"), "a/b-1.yaml");
    for word in ["", "a b", "it's", "$HOME `id` \\ \"!^", "~", "*", "a=b,c", "#", "é\n"] {
        let line = format!("printf '[%s]' {}", shell_word(word));
        let output = Command::new("sh").args(["-c", &line]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("[{word}]"));
    }
}

#[test]
fn a_misfit_has_its_line_at_any_depth() {
    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only its errors matter")]
    struct Tree {
        size: Option<u8>,
        #[serde(default)]
        branches: Vec<Tree>,
    }
    let problem = |last_line: &str| {
        let source = Source::new("t", &format!("branches:\n  - size: 1\n  - branches: []\n    {last_line}"));
        let misfit = typed::<Tree>(&source.parse().unwrap()).unwrap_err();
        misfit.problem(&Origin::root(&source), "a tree").to_string()
    };
    assert_eq!(problem("si`ze: 1"), "t:4: there is no key `si`ze` in a tree; did you mean `size`?");
    assert!(problem("size: 256").starts_with("t:4: in a tree: invalid value: integer `256`"));
}
