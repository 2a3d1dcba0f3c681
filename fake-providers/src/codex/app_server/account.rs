//! The requests about the login.

use serde_json::{Value, json};

use super::request::{Handled, Refusal, Request, check_uuid};
use super::server::Server;
use crate::codex::engine::reply::rate_limits;
use crate::codex::login::{Login, claims};
use crate::turn::overlaid;

#[derive(Default)]
pub(super) struct State {
    /// A login that waits for a browser, and so never completes.
    pending: Option<String>,
    /// The claims of a token that the host holds, which is stored nowhere.
    lent: Option<Value>,
    has_logged_out: bool,
}

fn plan(claims: &Value) -> &str {
    claims["https://api.openai.com/auth"]["chatgpt_plan_type"].as_str().unwrap_or("unknown")
}

fn mode(login: &Login) -> &'static str {
    if matches!(login, Login::ApiKey(_)) { "apikey" } else { "chatgpt" }
}

impl Server {
    async fn login(&self) -> Option<Login> {
        match &self.account.lent {
            Some(claims) => Some(Login::Chatgpt(claims.clone())),
            None => Login::find(&self.world).await,
        }
    }

    pub async fn read_account(&mut self, request: Request<'_>) -> Handled {
        let login = self.login().await;
        let is_expected = self.config.is_strict() || login.is_some() || self.account.has_logged_out;
        let is_required = self.config.uses_login() && is_expected;
        let used = login.as_ref().filter(|_| is_required);
        let result = match (request.method, &login) {
            ("getAuthStatus", _) => {
                json!({ "authMethod": used.map(mode), "authToken": null, "requiresOpenaiAuth": is_required })
            }
            ("account/read", _) => {
                let account = match used {
                    None => Value::Null,
                    Some(Login::ApiKey(_)) => json!({ "type": "apiKey" }),
                    Some(Login::Chatgpt(Value::Null)) => {
                        return Err("plan type is required for chatgpt authentication".into());
                    }
                    Some(Login::Chatgpt(claims)) => {
                        json!({ "type": "chatgpt", "email": claims["email"], "planType": plan(claims), "workspaceName": null })
                    }
                };
                let rest = || json!({ "userId": null, "workspaceRouting": null });
                self.engine
                    .out
                    .detail
                    .with(json!({ "account": account, "requiresOpenaiAuth": is_required }), rest)
            }
            (_, None) => return Err("codex account authentication required to read rate limits".into()),
            (_, Some(Login::ApiKey(_))) => {
                return Err("chatgpt authentication required to read rate limits".into());
            }
            (_, Some(Login::Chatgpt(claims))) => {
                let resets_at = |minutes: i64| self.engine.out.now_ms / 1000 + minutes * 60;
                let [primary, secondary] = [300, 10_080].map(
                    |it| json!({ "usedPercent": 0, "windowDurationMins": it, "resetsAt": resets_at(it) }),
                );
                let own = json!({ "primary": primary, "secondary": secondary, "planType": plan(claims) });
                let limits = overlaid(rate_limits(), &own);
                json!({ "rateLimits": limits, "rateLimitsByLimitId": { "codex": limits } })
            }
        };
        self.reply(request, result)
    }

    pub async fn log_in(&mut self, request: Request<'_>) -> Handled {
        let kind = request.text("type");
        let (mode, plan) = match kind {
            "apiKey" => {
                Login::store_key(&self.world, request.text("apiKey")).await?;
                ("apikey", Value::Null)
            }
            "chatgptAuthTokens" => {
                let claims = claims(&request.params["accessToken"]);
                let claims = claims
                    .ok_or(Refusal::coded(-32603, "failed to set external auth: invalid ID token format"))?;
                ("chatgptAuthTokens", plan(self.account.lent.insert(claims)).into())
            }
            "chatgpt" | "chatgptDeviceCode" => {
                let (id, url) = (self.world.uuid(), "https://auth.invalid/");
                let own = match kind {
                    "chatgpt" => json!({ "authUrl": url }),
                    _ => json!({ "verificationUrl": url, "userCode": "FAKE-CODE" }),
                };
                self.account.pending = Some(id.clone());
                return self.reply(request, overlaid(json!({ "type": kind, "loginId": id }), &own));
            }
            _ => return Err(Refusal::Lacking(format!("Codex's login of the type `{kind}`"))),
        };
        self.engine.out.reply(request.id, json!({ "type": kind }));
        self.end_login(None, None);
        self.engine
            .out
            .notify("account/updated", json!({ "authMode": mode, "planType": plan, "reason": null }));
        Ok(())
    }

    pub fn cancel_login(&mut self, request: Request) -> Handled {
        let id = request.text("loginId");
        check_uuid(id).map_err(|_| format!("invalid login id: {id}"))?;
        if self.account.pending.take_if(|pending| pending == id).is_none() {
            return self.reply(request, json!({ "status": "notFound" }));
        }
        self.engine.out.reply(request.id, json!({ "status": "canceled" }));
        self.end_login(Some(id), Some("Login server error: Login was not completed"));
        Ok(())
    }

    fn end_login(&mut self, id: Option<&str>, error: Option<&str>) {
        let ending = json!({ "loginId": id, "success": error.is_none(), "error": error, "onboardingEntrypoint": null });
        self.engine.out.notify("account/login/completed", ending);
    }

    pub async fn log_out(&mut self, request: Request<'_>) -> Handled {
        Login::remove(&self.world).await;
        self.account = State { has_logged_out: true, ..State::default() };
        self.engine.out.reply(request.id, json!({}));
        self.engine
            .out
            .notify("account/updated", json!({ "authMode": null, "planType": null, "reason": null }));
        Ok(())
    }
}
