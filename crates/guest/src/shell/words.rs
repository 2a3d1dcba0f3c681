//! Reads the shell that is simulated, one simple command at a time, since each may change what the next expands to.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
    Background,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Arrow {
    Read,
    Replace,
    Append,
    Duplicate,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Simple {
    pub words: Vec<String>,
    /// Each with its descriptor and its target.
    pub redirections: Vec<(usize, Arrow, String)>,
    pub ending: Ending,
}

/// What `$` stands for.
pub(super) struct Variables<'a> {
    /// With `?`, `$`, `!` and `#`.
    pub named: BTreeMap<String, String>,
    /// From `$0` on.
    pub positional: &'a [String],
}

pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| !name.is_empty() && name.chars().all(is_in_name))
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[derive(Default)]
struct Reading {
    command: Simple,
    word: Option<String>,
    /// The redirection that the next word completes.
    arrow: Option<(usize, Arrow)>,
}

impl Reading {
    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_default()
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match self.arrow.take() {
            Some((fd, arrow)) => self.command.redirections.push((fd, arrow, word)),
            None => self.command.words.push(word),
        }
    }

    /// Outside quotes, a value is split into words, unless it is assigned or is a file to open.
    fn add_unquoted(&mut self, value: &str) {
        let stays_whole = self.arrow.is_some() || self.word.as_deref().and_then(assignment).is_some();
        for character in value.chars() {
            if character.is_whitespace() && !stays_whole {
                self.end_word()
            } else {
                self.word().push(character)
            }
        }
    }

    fn start_redirection(&mut self, sign: char, text: &mut Peekable<Chars>) -> Result<(), char> {
        let number = self.word.take_if(|word| {
            self.arrow.is_none() && word.len() == 1 && word.as_str() <= "9" && word.as_str() >= "0"
        });
        self.end_word();
        let fd = number.and_then(|digit| digit.parse().ok()).unwrap_or(usize::from(sign == '>'));
        let arrow = match (sign, text.next_if(|next| "<>&".contains(*next))) {
            ('<', None) => Arrow::Read,
            ('>', None) => Arrow::Replace,
            ('>', Some('>')) => Arrow::Append,
            (_, Some('&')) => Arrow::Duplicate,
            _ => return Err(sign),
        };
        if fd > 2 || self.arrow.replace((fd, arrow)).is_some() { Err(sign) } else { Ok(()) }
    }
}

/// Takes the next command off `text`. An error is the character that is more than this shell knows.
pub(super) fn next_command(text: &mut Peekable<Chars>, variables: &Variables) -> Result<Simple, char> {
    let (mut reading, mut quote) = (Reading::default(), None);
    reading.command.ending = loop {
        let Some(character) = text.next() else { break quote.map_or(Ok(Ending::Sequence), Err)? };
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => reading.word().push(character),
            (None, '"') if text.clone().take(3).eq("$@\"".chars()) => {
                text.nth(2);
                for (at, argument) in variables.positional.iter().skip(1).enumerate() {
                    if at > 0 {
                        reading.end_word();
                    }
                    reading.word().push_str(argument);
                }
            }
            (None, '\'' | '"') => (quote, _) = (Some(character), reading.word()),
            (_, '\\') if text.next_if_eq(&'\n').is_some() => {}
            (None, '\\') => reading.word().extend(text.next()),
            (Some(_), '\\') => reading.word().push(text.next_if(|it| "$`\"\\".contains(*it)).unwrap_or('\\')),
            (Some(_), '$') => reading.word().push_str(&variable(text, variables)?),
            (None, '$') => reading.add_unquoted(&variable(text, variables)?),
            (None, '#') if reading.word.is_none() => while text.next_if(|next| *next != '\n').is_some() {},
            (None, '~') if reading.word.is_none() => {
                let is_own = text.peek().is_none_or(|next| "/ \n".contains(*next));
                reading.word().push_str(variables.named.get("HOME").filter(|_| is_own).ok_or('~')?);
            }
            (None, '\n') if reading.word.is_none() && reading.command == Simple::default() => {}
            (None, ';' | '\n') => break Ending::Sequence,
            (None, '&') if text.next_if_eq(&'&').is_some() => break Ending::And,
            (None, '&') if text.peek() != Some(&'>') => break Ending::Background,
            (None, '|') => break text.next_if_eq(&'|').map_or(Ending::Pipe, |_| Ending::Or),
            (None, '<' | '>') => reading.start_redirection(character, text)?,
            (None, ' ' | '\t') => reading.end_word(),
            (None, '[') if text.peek() != Some(&' ') => return Err(character),
            (_, '`') | (None, '&' | '(' | ')' | '*' | '?' | '{') => return Err(character),
            _ => reading.word().push(character),
        }
    };
    reading.end_word();
    if reading.arrow.is_some() { Err('>') } else { Ok(reading.command) }
}

fn variable(text: &mut Peekable<Chars>, variables: &Variables) -> Result<String, char> {
    let is_braced = text.next_if_eq(&'{').is_some();
    let name = match text.next_if(|it| it.is_ascii_digit() || "?$!#*".contains(*it)) {
        Some(special) => special.into(),
        None => String::from_iter(std::iter::from_fn(|| text.next_if(|it| is_in_name(*it)))),
    };
    if name.is_empty() || (is_braced && text.next() != Some('}')) {
        return Err('$');
    }
    Ok(match name.parse::<usize>() {
        Ok(at) => variables.positional.get(at).cloned().unwrap_or_default(),
        Err(_) if name == "*" => variables.positional.get(1..).unwrap_or_default().join(" "),
        Err(_) => variables.named.get(&name).cloned().unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(line: &str) -> Result<Simple, char> {
        let positional = ["a b", "c d", "e"].map(String::from);
        let variables = Variables { named: [("HOME".into(), "/h".into())].into(), positional: &positional };
        next_command(&mut line.chars().peekable(), &variables)
    }

    #[test]
    fn quotes_and_variables_are_read_as_sh_reads_them() {
        let command = first(r#"a  'b $HOME'"$0\"\n" ${HOME}/x\ y $NONE '' $0 "$@" 2>>~/log && z"#).unwrap();
        assert_eq!(command.words, ["a", r#"b $HOMEa b"\n"#, "/h/x y", "", "a", "b", "c d", "e"]);
        assert_eq!(command.redirections, [(2, Arrow::Append, "/h/log".to_owned())]);
        assert_eq!(command.ending, Ending::And);
    }

    #[test]
    fn what_is_not_simulated_is_refused() {
        for line in ["a << b", "a 3> b", "a >", "a &> b", "a $(b)", "a \"`b`\"", "a *", "a 'b", "a ${b:-c}"] {
            assert!(first(line).is_err(), "{line}");
        }
    }
}
