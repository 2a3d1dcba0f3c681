//! What a user sends with a prompt: an image, a sound or a file.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attachment {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub media_type: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its bytes in base64, unless it is a link.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub data: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
}

impl Attachment {
    pub fn inline(media_type: &str, base64: &str) -> Self {
        Self { media_type: media_type.to_owned(), data: base64.to_owned(), ..Self::default() }
    }

    /// A link, or the content of a `data:` URL.
    pub fn at(url: &str) -> Self {
        match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((media_type, base64)) => Self::inline(media_type, base64),
            None => Self { url: url.to_owned(), ..Self::default() },
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn to_url(&self) -> String {
        match self.url.is_empty() {
            true => format!("data:{};base64,{}", self.media_type, self.data),
            false => self.url.clone(),
        }
    }
}

impl fmt::Display for Attachment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.url.is_empty() {
            true => {
                write!(out, "{}, {} bytes", self.media_type, self.data.trim_end_matches('=').len() * 3 / 4)
            }
            false => out.write_str(&self.url),
        }
    }
}
