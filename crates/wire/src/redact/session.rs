//! Removes secrets from a session that is over, so that all of it is known at once.

use serde::de::IgnoredAny;

use super::Redactor;
use super::holdback::{Holdback, piece_of};

impl Redactor {
    /// Takes all that was said, in order, each with who said it. That is a JSON message, or text,
    /// which goes on from the same sender's last.
    pub fn session(&self, said: &mut [(String, String)]) {
        let known = self.search().known.len();
        let mut clean = self.once_through(said);
        // A secret may be echoed ahead of the place that names it.
        if self.search().known.len() > known {
            clean = self.once_through(said);
        }
        said.iter_mut().zip(clean).for_each(|((_, text), clean)| *text = clean);
    }

    fn once_through(&self, said: &[(String, String)]) -> Vec<String> {
        let (mut held, mut clean) = (Holdback::default(), vec![String::new(); said.len()]);
        let mut collect = |held: &mut Holdback<(usize, &'static str)>| {
            while let Some(((index, ending), line)) = held.pop() {
                clean[index].extend([&line, ending]);
            }
        };
        for (index, (sender, text)) in said.iter().enumerate() {
            for line in text.split_inclusive('\n') {
                let (json, ending) = line.strip_suffix('\n').map_or((line, ""), |json| (json, "\n"));
                let is_json =
                    || json.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(json).is_ok();
                if piece_of(json).is_some() || is_json() {
                    held.message(self, (index, ending), sender, json);
                } else {
                    held.text(self, (index, ""), sender, line);
                }
                collect(&mut held);
            }
        }
        held.settle(self);
        collect(&mut held);
        clean
    }
}
