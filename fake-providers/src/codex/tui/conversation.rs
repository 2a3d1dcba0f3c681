//! Joins what the TUI shows to the thread that it is on.

use std::io;

use serde_json::{Value, json};
use sessim_world::World;

use super::dialog::{Choice, Dialog};
use super::state::{Effect, Entry, Tui};
use crate::codex::config::Config;
use crate::codex::engine::detail::Detail;
use crate::codex::engine::disk::Shelf;
use crate::codex::engine::outbox::Outbox;
use crate::codex::engine::thread::{Origin, Thread, Turn, text_of};
use crate::codex::engine::turn::{Live, Prompt};
use crate::codex::engine::{Engine, rollout};
use crate::codex::install::{VERSION, absolute, repository, save};
use crate::codex::login::Login;
use crate::codex::script::{Greeting, Script};
use crate::flags::Flags;
use crate::json::{string, text};
use crate::unimplemented;

pub(super) struct Conversation {
    world: World,
    config: Config,
    pub tui: Tui,
    pub engine: Engine,
}

impl Conversation {
    /// It is on no thread yet.
    pub async fn new(world: &World, flags: &Flags, mut script: Script, config: Config) -> Self {
        let engine = Engine::new(world, &mut script);
        let directory = absolute(world.current_dir(), flags.value("--cd").unwrap_or_default());
        let tui = Tui {
            directory,
            loading: !script.tui.loads_for.0.is_zero(),
            quirks: script.tui,
            ..Tui::default()
        };
        let mut conversation = Self { world: world.clone(), config, tui, engine };
        conversation.greet().await;
        conversation
    }

    /// Queues the dialogs that come before the first prompt.
    async fn greet(&mut self) {
        let (world, config, tui) = (&self.world, &self.config, &mut self.tui);
        let is_forced = |greeting| tui.quirks.dialogs.contains(&greeting);
        let known =
            world.fs().read(format!("{}/version.json", self.engine.disk.home)).await.unwrap_or_default();
        let known: Value = serde_json::from_slice(&known).unwrap_or_default();
        let numbers = |version: &str| Vec::from_iter(version.split('.').map(|part| part.parse::<u32>().ok()));
        let latest = known["latest_version"].as_str().filter(|latest| {
            numbers(latest) > numbers(VERSION)
                && known["dismissed_version"] != *latest
                && config.values["check_for_update_on_startup"] != false
        });
        let update = latest.or(is_forced(Greeting::Update).then_some("9.9.9")).map(Dialog::update);
        let lacks_login = config.is_strict() && config.uses_login() && Login::find(world).await.is_none();
        let login = (lacks_login || is_forced(Greeting::Login)).then(Dialog::login);
        let untrusted = match config.trust_level(&tui.directory).is_none() {
            true => repository(world, &tui.directory).await,
            false => None,
        };
        let trust = untrusted
            .as_ref()
            .or(is_forced(Greeting::Trust).then_some(&tui.directory))
            .map(|it| Dialog::trust(it));
        tui.dialogs.extend([update, login, trust].into_iter().flatten());
    }

    /// Opens the thread that the command line asks for, which may be `named` by its id or its name. Says whether there is one.
    pub async fn open_first(&mut self, flags: &Flags, named: Option<&str>) -> io::Result<bool> {
        let mut stored = match named {
            Some(id) => self.engine.read(id, Shelf::Current, true).await?,
            None => None,
        };
        if stored.is_none() && !flags.command.is_empty() {
            let is_wanted = |thread: &Thread| match named {
                Some(name) => thread.name.as_deref() == Some(name),
                None => flags.has("--all") || thread.cwd == self.tui.directory,
            };
            stored = self
                .engine
                .read_all(Shelf::Current)
                .await?
                .into_iter()
                .filter(is_wanted)
                .max_by_key(Thread::updated_ms);
        }
        let thread = match stored {
            None if named.is_some() => return Ok(false),
            None => self.new_thread(&self.world.uuid()),
            Some(Thread { path: Some(source), .. }) if flags.command == ["fork"] => {
                self.engine.copy(self.new_thread(&self.world.uuid()), &source, None).await?
            }
            Some(thread) => thread,
        };
        self.enter(thread);
        if self.engine.out.detail == Detail::Verbose {
            self.show_history();
        }
        Ok(true)
    }

    fn new_thread(&self, id: &str) -> Thread {
        let origin = Origin { source: json!("cli"), client: "codex-tui".to_owned(), ..Origin::default() };
        self.engine.new_thread(id, &self.tui.directory, origin, self.config.clone())
    }

    /// The command line and `config.toml` win over what the thread had.
    fn enter(&mut self, mut thread: Thread) {
        (thread.settings.config, thread.settings.chosen) = (self.config.clone(), Value::Null);
        thread.cwd.clone_from(&self.tui.directory);
        (self.tui.thread, self.tui.model) = (thread.id.clone(), thread.settings.model().to_owned());
        self.tui.effort = thread.settings.get("effort").as_str().map(str::to_owned);
        self.engine.threads.entry(thread.id.clone()).or_insert(Live::new(thread));
    }

    fn live(&mut self) -> (&mut Live, &mut Outbox) {
        (self.engine.threads.get_mut(&self.tui.thread).expect("the TUI has entered it"), &mut self.engine.out)
    }

    fn show_history(&mut self) {
        let items = self.live().0.thread.turns.iter().flat_map(|turn| &turn.items);
        let entries = items.filter_map(|item| match text(&item["type"]) {
            "userMessage" => Some(Entry::User(text_of(&item["content"]))),
            _ => entry_for(item),
        });
        self.tui.entries = entries.collect();
    }

    pub async fn switch(&mut self, id: &str) -> io::Result<()> {
        let stored = self.engine.read(id, Shelf::Current, true).await?;
        self.enter(stored.unwrap_or_else(|| self.new_thread(id)));
        Ok(())
    }

    /// Has the thread's next record begin a new file.
    pub fn change_rollout(&mut self) {
        let name = format!("{}_{}", self.tui.thread, self.world.uuid());
        let path = rollout::path(&self.engine.disk.home, &name, self.engine.out.now_ms);
        let thread = &mut self.live().0.thread;
        (thread.path, thread.stored, thread.records) = (Some(path), false, 0);
    }

    /// Gives the last words, if the TUI is to exit.
    pub async fn perform(&mut self, effect: Effect) -> io::Result<Option<&'static str>> {
        let (world, thread) = (self.world.clone(), self.tui.thread.clone());
        let (live, out) = self.live();
        match effect {
            Effect::ShowedThread => world.note("tui.status", json!({ "thread": thread })),
            Effect::Submit(text) => {
                world.note("tui.turn", json!({ "thread": thread, "text": text }));
                if live.thread.active_turn().is_some() {
                    live.steer(out, Prompt::text(&text));
                } else {
                    let turn = Turn::new(out.new_id(), out.now_ms);
                    live.start(out, turn, Prompt::text(&text));
                }
            }
            Effect::Interrupt | Effect::Chose(Choice::Interrupt) => {
                world.note("tui.interrupted", json!({ "thread": thread }));
                live.interrupt(out);
            }
            Effect::Compact => live.start_compaction(out),
            Effect::Rewind(place) => {
                let mut prompts =
                    live.thread.turns.iter().filter_map(|turn| Some((turn.id.clone(), turn.prompt()?)));
                if let Some((turn, prompt)) =
                    prompts.nth(place).map(|(turn, it)| (turn, text_of(&it["content"])))
                {
                    self.engine.revert(&thread, &turn).await?;
                    self.tui.input = prompt;
                    self.show_history();
                }
            }
            Effect::NewThread => {
                self.enter(self.new_thread(&world.uuid()));
                self.show_history();
            }
            Effect::Chose(Choice::Answer(answer, line)) => {
                self.tui.entries.push(Entry::Plain(line));
                self.engine
                    .threads
                    .values_mut()
                    .for_each(|live| live.host_answer(&mut self.engine.out, &answer));
            }
            Effect::Chose(Choice::Trust(folder)) => {
                self.config.trust(&world, &folder).await?;
                self.live().0.thread.settings.config = self.config.clone();
            }
            Effect::Chose(Choice::SkipVersion(version)) => {
                let known = json!({ "latest_version": version, "dismissed_version": version });
                save(&world, "version.json", &known.to_string()).await?;
            }
            Effect::Chose(Choice::Skip) => {}
            Effect::Chose(Choice::SignIn) => {
                self.lack("signing in at Codex's terminal");
                self.tui.dialogs.push_front(Dialog::login());
            }
            Effect::Lacking(command) => self.lack(&format!("Codex's `{command}`")),
            Effect::Chose(Choice::Update) => {
                return Ok(Some("Updating Codex via `npm install -g @openai/codex`...\r\n"));
            }
            Effect::Quit | Effect::Chose(Choice::Quit) => return Ok(Some("")),
        }
        Ok(None)
    }

    fn lack(&mut self, what: &str) {
        self.tui.entries.push(Entry::Plain(format!("■ {}", unimplemented::report(&self.world, what))));
    }

    /// Shows what the threads have done since the last call.
    pub async fn catch_up(&mut self) -> io::Result<()> {
        while let Some(message) = self.engine.next_message().await? {
            show(&mut self.tui, &message);
        }
        let thread = &self.engine.threads[&self.tui.thread].thread;
        self.tui.working = thread.active_turn().is_some();
        self.tui.prompt_count = thread.turns.iter().filter_map(Turn::prompt).count();
        Ok(())
    }
}

fn show(tui: &mut Tui, message: &Value) {
    let (params, item) = (&message["params"], &message["params"]["item"]);
    match text(&message["method"]) {
        _ if message["id"].is_u64() => tui.dialogs.push_back(Dialog::asking(message)),
        "serverRequest/resolved" => tui.dialogs.retain(|dialog| dialog.request != params["requestId"]),
        _ if params["threadId"] != tui.thread => {}
        "item/agentMessage/delta" => tui.partial += text(&params["delta"]),
        "item/started" => tui.partial.clear(),
        "item/completed" => {
            tui.partial.clear();
            tui.entries.extend(entry_for(item));
        }
        "turn/completed" => {
            let partial = std::mem::take(&mut tui.partial);
            tui.entries.extend((!partial.is_empty()).then_some(Entry::Agent(partial)));
            let cause = match text(&params["turn"]["status"]) {
                "interrupted" => "Conversation interrupted - use /feedback if something went wrong",
                "failed" => text(&params["turn"]["error"]["message"]),
                _ => return,
            };
            tui.entries.push(Entry::Plain(format!("■ {cause}")));
        }
        _ => {}
    }
}

/// A prompt has none, since it is shown when it is typed.
fn entry_for(item: &Value) -> Option<Entry> {
    Some(match text(&item["type"]) {
        "agentMessage" => Entry::Agent(string(&item["text"])),
        "contextCompaction" => Entry::Plain("• Context compacted".to_owned()),
        _ if item["status"] == "declined" => return None,
        "commandExecution" => Entry::Plain(format!("• Ran {}", text(&item["commandActions"][0]["command"]))),
        "fileChange" => Entry::Plain(format!("• Added {}", text(&item["changes"][0]["path"]))),
        _ => return None,
    })
}
