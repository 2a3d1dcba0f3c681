//! The owner mark: a signed note on a pty, by which a later runtime finds a session's terminal.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Ownership;
use super::lease::Home;
use super::panes::Terminal;
use crate::Result;

const TABLE: &str = "keys";
const KEY_NAME: &str = "owner-mark";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub session: String,
    pub thread: String,
    #[serde(flatten)]
    pub home: Home,
    pub pane: String,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    format: u32,
    mark: Mark,
    signature: String,
}

#[derive(Serialize, Deserialize)]
struct Key {
    key: String,
}

impl Ownership {
    /// The signed text of `mark`.
    pub(super) async fn sign(&self, mark: Mark) -> Result<String> {
        let signature = signature(self.mark_key().await?, &mark);
        Ok(serde_json::json!(Signed { format: 1, mark, signature }).to_string())
    }

    /// The pty's mark, if a runtime with this store signed it.
    pub(super) async fn mark_on(&self, terminal: &Terminal) -> Result<Option<Mark>> {
        let text = terminal.pty.info().ok().and_then(|info| info.mark);
        let Some(signed) = text.and_then(|text| serde_json::from_str::<Signed>(&text).ok()) else {
            return Ok(None);
        };
        let genuine =
            signed.format == 1 && signed.signature == signature(self.mark_key().await?, &signed.mark);
        Ok(genuine.then_some(signed.mark))
    }

    async fn mark_key(&self) -> Result<&str> {
        let load_or_make = || async {
            if let Some(Key { key }) = self.store.get(TABLE, KEY_NAME).await? {
                return Ok(key);
            }
            let made = Key { key: self.world.uuid() };
            self.store.put(TABLE, KEY_NAME, &made).await?;
            Ok(made.key)
        };
        self.mark_key.get_or_try_init(load_or_make).await.map(String::as_str)
    }
}

fn signature(key: &str, mark: &Mark) -> String {
    hmac_sha256(key.as_bytes(), serde_json::json!(mark).to_string().as_bytes())
}

/// RFC 2104, for a key no longer than one block.
fn hmac_sha256(key: &[u8], message: &[u8]) -> String {
    let padded = |pad: u8| -> [u8; 64] { std::array::from_fn(|at| key.get(at).unwrap_or(&0) ^ pad) };
    let inner = Sha256::new().chain_update(padded(0x36)).chain_update(message).finalize();
    format!("{:x}", Sha256::new().chain_update(padded(0x5c)).chain_update(inner).finalize())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signature_is_hmac_sha256() {
        // RFC 4231, test case 2.
        let expected = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        assert_eq!(super::hmac_sha256(b"Jefe", b"what do ya want for nothing?"), expected);
    }
}
