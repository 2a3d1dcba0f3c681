//! Reads the lines of shell that are simulated: simple commands, joined by `&&`, `||` and `;`.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

/// When a command runs, given how the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Condition {
    Always,
    IfSucceeded,
    IfFailed,
}

/// Takes the next command off `line`: its words, and the condition of the one after it. An error is
/// the character that is more than this shell knows.
pub(super) fn next_command(
    line: &mut Peekable<Chars>,
    variables: &BTreeMap<String, String>,
) -> Result<(Vec<String>, Condition), char> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let condition = loop {
        let Some(character) = line.next() else { break quote.map_or(Ok(Condition::Always), Err)? };
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => word.get_or_insert_default().push(character),
            (None, '\'' | '"') => (quote, _) = (Some(character), word.get_or_insert_default()),
            (None, '\\') => word.get_or_insert_default().extend(line.next()),
            (Some(_), '\\') => {
                word.get_or_insert_default()
                    .push(line.next_if(|next| "$`\"\\".contains(*next)).unwrap_or('\\'));
            }
            (_, '$') => {
                let value = variable(line, variables)?;
                if quote.is_none() && value.contains(char::is_whitespace) {
                    return Err('$');
                } else if !value.is_empty() {
                    word.get_or_insert_default().push_str(value);
                }
            }
            (None, ';' | '\n') => break Condition::Always,
            (None, '&') if line.next_if_eq(&'&').is_some() => break Condition::IfSucceeded,
            (None, '|') if line.next_if_eq(&'|').is_some() => break Condition::IfFailed,
            (None, ' ' | '\t') => words.extend(word.take()),
            (None, '#' | '~') if word.is_none() => return Err(character),
            (_, '`') | (None, '&' | '|' | '<' | '>' | '(' | ')' | '*' | '?' | '{') => return Err(character),
            _ => word.get_or_insert_default().push(character),
        }
    };
    words.extend(word);
    Ok((words, condition))
}

fn variable<'a>(
    line: &mut Peekable<Chars>,
    variables: &'a BTreeMap<String, String>,
) -> Result<&'a str, char> {
    let is_braced = line.next_if_eq(&'{').is_some();
    let name = match line.next_if(char::is_ascii_digit) {
        Some(digit) => digit.into(),
        None => String::from_iter(std::iter::from_fn(|| {
            line.next_if(|it| it.is_ascii_alphanumeric() || *it == '_')
        })),
    };
    match name.is_empty() || (is_braced && line.next() != Some('}')) {
        true => Err('$'),
        false => Ok(variables.get(&name).map_or("", String::as_str)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(line: &str) -> Result<(Vec<String>, Condition), char> {
        let variables = [("HOME", "/h"), ("0", "a b")].map(|(key, value)| (key.into(), value.into())).into();
        next_command(&mut line.chars().peekable(), &variables)
    }

    #[test]
    fn quotes_and_variables_are_read_as_sh_reads_them() {
        let (words, condition) = first(r#"a  'b $HOME'"$0\"\n" ${HOME}/x\ y $NONE '' && z"#).unwrap();
        assert_eq!(words, ["a", r#"b $HOMEa b"\n"#, "/h/x y", ""]);
        assert_eq!(condition, Condition::IfSucceeded);
    }

    #[test]
    fn what_is_not_simulated_is_refused() {
        for line in
            ["a | b", "a > b", "a &", "a $(b)", "a \"`b`\"", "a *", "a 'b", "a $0", "a ${b:-c}", "a $@"]
        {
            assert!(first(line).is_err(), "{line}");
        }
    }
}
