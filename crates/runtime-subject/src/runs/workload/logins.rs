//! The logins that the user and the agents have.

use super::LOCAL_FILE;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sessim_world::Rng;

/// A key that has no shape of its own, so that only reading the login shows it to be one.
pub(super) const ACCESS_TOKEN: &str = "at-7fce01b2";

/// Makes credentials from few accounts and times, so that ties and near misses are common.
pub(super) struct Logins {
    made: usize,
    /// If every login names its user, as those of a shared workspace do: an id token for each of two.
    seats: Option<[String; 2]>,
}

impl Logins {
    pub fn new(rng: &mut Rng) -> Self {
        let (has_seats, is_subject) = (rng.one_in(3), rng.one_in(2));
        let token = |user: &str| {
            let claims = match is_subject {
                true => json!({ "sub": user }),
                false => json!({ "sub": "all", "https://api.openai.com/auth": { "chatgpt_user_id": user } }),
            };
            format!("e30.{}.x", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()))
        };
        Self { made: 0, seats: has_seats.then(|| ["ann", "bob"].map(token)) }
    }

    pub fn last_secret(&self) -> String {
        format!("rt_{:06}", self.made)
    }

    /// The step that gives the user a sound login, refreshed at that minute.
    pub fn log_in(&mut self, minute: usize) -> Value {
        self.made += 1;
        let tokens = json!({ "account_id": "ann", "refresh_token": self.last_secret(), "access_token": format!("eyJ-{:06}", self.made) });
        let login = json!({ "tokens": tokens, "last_refresh": format!("2025-12-01T23:{minute:02}:00Z") });
        json!({ "write": { "file": LOCAL_FILE, "json": login, "mode": "0600" } })
    }

    pub fn next(&mut self, rng: &mut Rng) -> String {
        self.made += 1;
        let secret = self.last_secret();
        // Later ones tend to be newer, as in life.
        let (hour, zone) = (5 + self.made.min(12) / 2 + rng.below(3), *rng.pick(&[0, 5, -5i32]));
        let time = format!("2025-12-01T{:02}:00:00{zone:+03}:00", hour as i32 + zone);
        let account = if rng.one_in(6) { "bob" } else { "ann" };
        let token = *rng.pick(&["refresh_token", "refresh_token", "access_token", "id_token"]);
        let mut login = json!({ "tokens": { "account_id": account, token: secret }, "last_refresh": time });
        if rng.one_in(2) {
            login["personal_access_token"] = ACCESS_TOKEN.into();
        }
        if let Some(seats) = &self.seats {
            login["tokens"]["id_token"] = json!(rng.pick(seats));
        }
        match rng.below(30) {
            0 => login["OPENAI_API_KEY"] = json!(format!("sk-{secret}")),
            1 => login["OPENAI_API_KEY"] = json!(" "),
            2 => login["tokens"]["account_id"] = json!(""),
            3 => login["tokens"][token] = Value::Null,
            4 => login["last_refresh"] = rng.pick(&[Value::Null, json!("soon")]).clone(),
            6 | 7 => {
                (login["auth_mode"], login["OPENAI_API_KEY"]) =
                    (json!("chatgpt"), json!(format!("sk-{secret}")))
            }
            5 => return login.to_string()[..30].to_owned(),
            8 => return format!("\u{feff}{login}"),
            9 => {
                (login["auth_mode"], login["OPENAI_API_KEY"]) =
                    (json!("apikey"), json!(format!("sk-{secret}")))
            }
            10 => login["last_refresh"] = time.replace(":00:00", ":00:00.5").into(),
            _ => {}
        }
        login.to_string()
    }
}
