//! Reads a real provider's command line, knowing only which flags take values.

/// Flag names, separated by white space. Any other flag is a switch, or has its value after `=`.
pub(crate) struct Grammar {
    /// Those that take one value.
    pub valued: &'static str,
    /// Those that take every argument up to the next flag.
    pub listed: &'static str,
}

pub(crate) struct Flags {
    given: Vec<(String, Option<String>)>,
    pub operands: Vec<String>,
}

fn among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

impl Flags {
    pub fn parse(args: &[String], grammar: &Grammar) -> Result<Self, String> {
        let is_flag = |arg: &String| arg.len() > 1 && arg.starts_with('-');
        let (mut given, mut operands) = (Vec::new(), Vec::new());
        let mut args = args.iter().cloned().peekable();
        while let Some(arg) = args.next() {
            if arg == "--" {
                operands.extend(args.by_ref());
            } else if !is_flag(&arg) {
                operands.push(arg);
            } else if let Some((name, value)) = arg.split_once('=') {
                given.push((name.to_owned(), Some(value.to_owned())));
            } else if among(grammar.valued, &arg) {
                let value = args.next().ok_or_else(|| format!("error: option '{arg}' argument missing"))?;
                given.push((arg, Some(value)));
            } else if among(grammar.listed, &arg) {
                while let Some(value) = args.next_if(|next| !is_flag(next)) {
                    given.push((arg.clone(), Some(value)));
                }
            } else {
                given.push((arg, None));
            }
        }
        Ok(Self { given, operands })
    }

    /// `names` are the spellings of one flag, separated by spaces.
    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| among(names, name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(|(name, _)| among(names, name)).filter_map(|(_, value)| value.as_deref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a str> {
        self.values(names).last()
    }
}
