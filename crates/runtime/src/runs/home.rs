//! The Codex home's two journeys: provisioning a sandbox, and copying its credential back.

use super::credential::{Credential, TOKENS};
use super::install::{Installer, PRIVATE};
use super::link::File;
use super::lock::Lock;
use super::run::Run;
use crate::files::{naming, read_whole, unless_absent};
use crate::secrets::secrets_in;
use crate::text::without_bom;
use crate::{Error, Result};
use serde_json::{Value, json};
use std::io;
use std::path::{Path, PathBuf};

const CREDENTIAL: &str = "auth.json";
const IN_SANDBOX: &str = "home/auth.json";
/// What else travels to the sandbox. The rest of its home, such as its sessions, is left alone.
const CONFIGURATION: [&str; 2] = ["config.toml", "AGENTS.md"];
/// The setting that says where Codex keeps its login. A sandbox has no keyring.
const LOGIN_STORE: &str = "cli_auth_credentials_store";

impl Run {
    /// Gives the sandbox the user's home, and returns the credential that it has then.
    pub async fn provision_home(&self) -> Result<Credential> {
        let (world, home) = (self.world(), &self.record.home);
        if self.record.share_login {
            // From here on the user's file is the only store, so it must be the newest.
            if let Some(theirs) = self.read_sandbox().await? {
                self.copy_back(&theirs).await?;
            }
        }
        for name in CONFIGURATION {
            if let Some(bytes) = self.read_local(&home.join(name)).await? {
                let bytes = if name.ends_with(".toml") { self.adapt_settings(&bytes) } else { bytes };
                self.write(&format!("home/{name}"), Some(bytes)).await?;
            }
        }
        let theirs = self.read_sandbox().await?;
        let ours = self.read_local(&home.join(CREDENTIAL)).await?;
        let local = self.learn(ours.as_deref().unwrap_or_default());
        let sandbox = self.learn(theirs.as_ref().map_or(&[], File::bytes));
        match theirs.filter(|_| sandbox.supersedes(&local, world)) {
            Some(kept) => {
                world.mark("sandbox-credential-kept");
                if kept.mode != PRIVATE {
                    self.write(IN_SANDBOX, Some(kept.bytes().to_vec())).await?;
                }
                Ok(sandbox)
            }
            None => self.write(IN_SANDBOX, ours).await.map(|()| local),
        }
    }

    pub async fn restore_home(&self) -> Result<()> {
        if self.world().planted("copyback-not-wired") {
            return Ok(());
        }
        if self.record.share_login {
            // A lent login is stamped when it arrives, so it could pass for newer than the user's.
            return self.write(IN_SANDBOX, None).await;
        }
        let Some(theirs) = self.read_sandbox().await? else {
            let fields = json!({ "run": self.record.run, "outcome": "absent" });
            self.world().warn("the sandbox has no credential to copy back", fields);
            return Ok(());
        };
        self.copy_back(&theirs).await
    }

    async fn copy_back(&self, theirs: &File) -> Result<()> {
        let world = self.world();
        let report = |outcome: &str| json!({ "run": self.record.run, "outcome": outcome });
        let sandbox = self.learn(theirs.bytes());
        let Some(shared) = self.shared_file().await? else {
            world.info("credential copy-back", report("logged-out"));
            return Ok(());
        };
        let wins = async || {
            let local = unless_absent(read_whole(world, &shared).await)?;
            Ok(local.is_some_and(|local| sandbox.supersedes(&self.learn(&local), world)))
        };
        let decided = if world.planted("decide-before-lock") {
            Some(wins().await.map_err(naming(&shared))?)
        } else {
            None
        };
        let decide = async || if let Some(decided) = decided { Ok(decided) } else { wins().await };
        let installer = Installer::new(world, &shared);
        let install = async |_: &mut Lock| {
            Ok(installer.install(theirs.bytes(), decide).await.map_err(naming(&shared))?)
        };
        let installed = self.locked(&shared, install).await?;
        if installed {
            self.overlap.login_changed();
        }
        let mut fields = report(if installed { "installed" } else { "host-kept" });
        if world.planted("credential-logged") {
            fields["contents"] = String::from_utf8_lossy(theirs.bytes()).into();
        }
        world.info("credential copy-back", fields);
        Ok(())
    }

    /// While runs overlap: gives the newer of the sandbox's login and the user's to the other side.
    pub async fn sync_login(&self) {
        let _syncing = self.syncing.lock().await;
        if !self.is_running.get() || self.record.share_login {
            return;
        }
        let sync = async {
            let Some(theirs) = self.read_sandbox().await? else { return Ok(()) };
            let Some(ours) = self.read_local(&self.record.home.join(CREDENTIAL)).await? else {
                return Ok(());
            };
            let (sandbox, local) = (self.learn(theirs.bytes()), self.learn(&ours));
            if sandbox.supersedes(&local, self.world()) {
                self.copy_back(&theirs).await?;
            } else if local.supersedes(&sandbox, self.world()) {
                self.write(IN_SANDBOX, Some(ours)).await?;
            }
            Ok(())
        };
        if let Err(error) = sync.await {
            self.warn("a running provider's login is not in step with the user's", &error);
        }
    }

    /// The settings as the sandbox gets them. Their secrets are remembered too.
    fn adapt_settings(&self, bytes: &[u8]) -> Vec<u8> {
        let adapt = |line: &[u8]| {
            let text = String::from_utf8_lossy(without_bom(line));
            let Some((key, value)) = text.split_once('=') else { return line.to_vec() };
            let (key, value) = (key.trim().trim_matches(['"', '\'']), value.split(['"', '\'']).nth(1));
            self.secrets.borrow_mut().extend(secrets_in(key, &value.into()));
            if key == LOGIN_STORE { format!("{LOGIN_STORE} = \"file\"\n").into() } else { line.to_vec() }
        };
        bytes.split_inclusive(|byte| *byte == b'\n').flat_map(adapt).collect()
    }

    /// Serves a provider that shares the user's login and wants new tokens for `spent`.
    pub async fn lend_login(&self, spent: Option<&str>) -> Result<Value> {
        let refuse = |cause: &str| Error::new("login-unavailable", format!("the host {cause}"));
        let spent =
            spent.ok_or_else(|| Error::new("bad-request", "there is no refresh_token in the request"))?;
        let shared = self.shared_file().await?.ok_or_else(|| refuse("is logged out"))?;
        let read = async || {
            let local = self.learn(&read_whole(self.world(), &shared).await.map_err(naming(&shared))?);
            if local.has_owner_of(&self.login) {
                Ok(local)
            } else {
                Err(refuse("is not logged in to this run's account"))
            }
        };
        let lend = async |lock: &mut Lock| {
            let mut local = read().await?;
            if local.token("refresh_token") == Some(spent) {
                // The caller may well have Codex do the refresh.
                lock.admit_codex();
                let renewal = self.context.caller.call("login/refresh", json!({ "file": shared }));
                let patience = self.link.settings.lock_timeout;
                self.world()
                    .timeout(patience, renewal)
                    .await
                    .map_err(|_| refuse("did not refresh in time"))??;
                local = read().await?;
            } else {
                self.world().mark("renewed-login-adopted");
            }
            Ok(TOKENS.iter().map(|name| (*name, json!(local.token(name)))).collect())
        };
        self.locked(&shared, lend).await
    }

    async fn locked<T>(&self, shared: &Path, work: impl AsyncFnOnce(&mut Lock) -> Result<T>) -> Result<T> {
        let (world, folder) = (self.world(), shared.parent().unwrap_or(shared));
        let mut lock = Lock::take(world, &self.link.settings, folder).await?;
        let outcome = work(&mut lock).await;
        let released = lock.release(world).await;
        // Also when the user's file was kept: the run that installed it may have crashed before this.
        let synced = world.fs().sync_dir(folder).await.map_err(naming(folder));
        outcome.and_then(|value| Ok(released.and(synced).map(|()| value)?))
    }

    /// The file that the home's `auth.json` is or links to. A rename over a link would cut it.
    async fn shared_file(&self) -> io::Result<Option<PathBuf>> {
        let path = self.record.home.join(CREDENTIAL);
        unless_absent(self.world().fs().canonicalize(&path).await).map_err(naming(&path))
    }

    async fn read_local(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        unless_absent(read_whole(self.world(), path).await).map_err(naming(path))
    }

    async fn read_sandbox(&self) -> Result<Option<File>> {
        self.link.call("read", json!({ "path": IN_SANDBOX })).await
    }

    async fn write(&self, path: &str, bytes: Option<Vec<u8>>) -> Result<()> {
        self.link
            .call("write", json!({ "path": path, "file": bytes.map(|bytes| File::new(bytes, PRIVATE)) }))
            .await
    }

    /// Parses a credential, and remembers its secrets so as to keep them out of messages.
    fn learn(&self, bytes: &[u8]) -> Credential {
        let credential = Credential::parse(bytes);
        self.secrets.borrow_mut().extend(credential.secrets());
        credential
    }
}
