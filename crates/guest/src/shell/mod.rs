//! As much of a shell as starts, joins and probes Node programs. Anything more is an escape.

mod process_list;
mod utilities;
mod words;

use crate::call::{Outcome, Refusal};
use crate::executable::{self, Kind};
use crate::files::normalised;
use crate::installation::Installation;
use crate::redirection::{Redirection, STANDARD};
use crate::session::{self, Context, Escape};
use crate::state::Guest;
use crate::terminal_modes::Modes;
use sessim_world::World;
use sessim_world::backstage::Backstage;
use sessim_world::fs::OpenOptions;
use sessim_world::process::{Process, Signal};
use sessim_world::sim::Channel;
use sessim_world::trace::Stream;
use std::collections::BTreeMap;
use std::rc::Rc;
use utilities::Utility;
use words::{Arrow, Ending, Simple, Variables, assignment, next_command};

/// The statuses of a shell for a file that it cannot open, and a command that it cannot run or cannot find.
const CANNOT_OPEN: i32 = 2;
const CANNOT_RUN: i32 = 126;
const NOT_FOUND: i32 = 127;
/// The utilities that need no process.
const BUILT_IN: [&str; 9] = ["[", "command", "echo", "false", "kill", "printf", "pwd", "test", "true"];
/// The words of a shell's own that are not simulated, or not in every form and place.
const RESERVED: &str = "! . : alias case cd eval exec exit export for function getopts hash if local read readonly \
    return set shift source time trap type ulimit umask unset until wait while";

pub(crate) struct Shell<'a> {
    installation: &'a Installation,
    own: Rc<Guest>,
    context: Context,
    /// The variables that are not exported.
    locals: BTreeMap<String, String>,
    status: i32,
    jobs: Vec<Process>,
    exits_on_error: bool,
    has_pipefail: bool,
    has_exited: bool,
    /// Whether the test itself gave the command. Its faults must then reach the last program in the line.
    is_for_test: bool,
}

/// A command's process, or the status of one that could not be started.
type Started = Result<Process, i32>;

impl<'a> Shell<'a> {
    pub fn new(
        installation: &'a Installation,
        world: &World,
        backstage: Backstage,
        context: Context,
    ) -> Self {
        let own = Guest::new(world, backstage, tokio::sync::mpsc::unbounded_channel().0);
        let (locals, status, jobs, exits_on_error, has_pipefail, has_exited, is_for_test) =
            Default::default();
        Self {
            installation,
            own,
            context,
            locals,
            status,
            jobs,
            exits_on_error,
            has_pipefail,
            has_exited,
            is_for_test,
        }
    }

    /// Makes this process the program that the test names.
    pub async fn run_for_test(mut self, argv: &[String]) -> Result<i32, Escape> {
        self.is_for_test = true;
        Modes::take_back_from_a_fake(&self.own);
        self.exec(argv, self.context.clone()).await
    }

    /// Is the shell or the utility of that name.
    pub async fn run_as(mut self, name: &str, args: &[String]) -> Result<i32, Escape> {
        let (context, argv) = self.with_assignments(args);
        match name {
            "sh" | "bash" => self.interpret(name, args).await,
            "env" if argv.first().is_some_and(|word| !word.starts_with('-')) => {
                self.exec(argv, context).await
            }
            "nohup" if !args.is_empty() => {
                self.own.world.trap(Signal::Hup)?;
                self.exec(args, self.context.clone()).await
            }
            "env" => Utility { own: &self.own, context: &context }.run(name, argv).await,
            _ => Utility { own: &self.own, context: &self.context }.run(name, args).await,
        }
    }

    async fn interpret(&mut self, name: &str, args: &[String]) -> Result<i32, Escape> {
        let (flags, rest) = args.split_at(args.iter().take_while(|arg| arg.starts_with('-')).count());
        let letters = flags.concat();
        let Some(first) = rest.first().filter(|_| letters.chars().all(|letter| "-celu".contains(letter)))
        else {
            let command = format!("{name} {}", args.join(" "));
            return Err(format!(
                "runs `{}`, and the simulated shell takes only a script or -c",
                command.trim()
            )
            .into());
        };
        self.exits_on_error = letters.contains('e');
        if letters.contains('c') {
            // Debian's sh keeps its own process for the last command, and so a signal to it reaches no further.
            let execs_last = self.is_for_test || name == "bash";
            let positional = if rest.len() > 1 { &rest[1..] } else { &[name.to_owned()][..] };
            return self.run_text(first, &format!("`{first}`"), positional, execs_last).await;
        }
        let utility = Utility { own: &self.own, context: &self.context };
        match utility.read(first).await {
            Ok(script) => self.run_text(&String::from_utf8_lossy(&script), first, rest, false).await,
            Err(error) => Ok(utility.complain(name, first, error, CANNOT_OPEN).await),
        }
    }

    /// `shown` names the text in a message.
    async fn run_text(
        &mut self,
        text: &str,
        shown: &str,
        positional: &[String],
        execs_last: bool,
    ) -> Result<i32, Escape> {
        let refusal =
            |what: &str| Escape::from(format!("runs {shown}, and the simulated shell has no such `{what}`"));
        let (mut rest, mut condition, mut stages) =
            (text.trim().chars().peekable(), Ending::Sequence, Vec::new());
        while rest.peek().is_some() && !self.has_exited {
            let command = next_command(&mut rest, &self.variables(positional));
            let command = command.map_err(|unknown| refusal(&unknown.to_string()))?;
            let ending = command.ending;
            stages.push(command);
            if ending == Ending::Pipe {
                continue;
            } else if ending == Ending::Background && matches!(condition, Ending::And | Ending::Or) {
                return Err(refusal("&"));
            }
            let (stages, skipped) =
                (std::mem::take(&mut stages), if self.status == 0 { Ending::Or } else { Ending::And });
            if std::mem::replace(&mut condition, ending) == skipped {
                continue;
            }
            let status = match &stages[..] {
                [command] if ending != Ending::Background => {
                    self.run_simple(command, execs_last && rest.peek().is_none()).await?
                }
                stages => self.run_pipeline(stages, ending == Ending::Background).await?,
            };
            self.status = status.map_err(|word| refusal(&word))?;
            self.has_exited |= self.exits_on_error && self.status != 0 && ending == Ending::Sequence;
        }
        if stages.is_empty() { Ok(self.status) } else { Err(refusal("|")) }
    }

    fn variables<'p>(&self, positional: &'p [String]) -> Variables<'p> {
        let mut named = self.context.env.clone();
        named.insert("PWD".into(), self.context.cwd.display().to_string());
        named.extend(self.locals.clone());
        named.insert("?".into(), self.status.to_string());
        named.insert("$".into(), self.own.world.id().pid.to_string());
        named.insert("#".into(), (positional.len() - 1).to_string());
        Variables { named, positional }
    }

    /// Splits off the assignments that start a command.
    fn with_assignments<'w>(&self, words: &'w [String]) -> (Context, &'w [String]) {
        let (assigned, mut context) = (words.iter().map_while(|word| assignment(word)), self.context.clone());
        context.env.extend(assigned.clone().map(|(name, value)| (name.to_owned(), value.to_owned())));
        (context, &words[assigned.count()..])
    }

    /// Gives its status, or the word that is not simulated.
    async fn run_simple(&mut self, command: &Simple, execs: bool) -> Result<Result<i32, String>, Escape> {
        let redirection = Redirection::new(&self.own.backstage);
        if let Err(status) = self.redirect(command).await? {
            return Ok(Ok(status));
        }
        let (context, argv) = self.with_assignments(&command.words);
        let utility = Utility { own: &self.own, context: &context };
        Ok(Ok(match Vec::from_iter(argv.iter().map(String::as_str))[..] {
            [] if command.words.is_empty() => self.status,
            [] => self.assign(&command.words, false),
            ["export", ..] => self.assign(&argv[1..], true),
            ["unset", name] => (self.context.env.remove(name), self.locals.remove(name), 0).2,
            [":", ..] => 0,
            ["set", flags] | ["set", flags, "pipefail"] if flags.chars().all(|it| "-euo".contains(it)) => {
                self.exits_on_error |= flags.contains('e');
                self.has_pipefail |= argv.len() == 3;
                0
            }
            ["exit"] | ["exit", _] => {
                self.has_exited = true;
                argv.get(1).map_or(self.status, |code| code.parse().unwrap_or(2))
            }
            ["cd", folder] => {
                let (folder, overlay) = (normalised(&context.cwd.join(folder)), &self.own.overlay);
                if !overlay.look(&folder).is_some_and(|found| found.kind.is_dir()) {
                    return Ok(Ok(utility
                        .fail(&format!("sh: cd: can't cd to {}", argv[1]), CANNOT_OPEN)
                        .await));
                }
                overlay.mirror(&folder)?;
                self.context.env.insert("PWD".into(), folder.display().to_string());
                self.context.cwd = folder;
                0
            }
            ["wait"] | ["wait", _] => {
                let is_awaited =
                    |job: &&Process| argv.get(1).is_none_or(|pid| *pid == job.id().pid.to_string());
                let mut status = NOT_FOUND;
                for job in self.jobs.iter().filter(is_awaited) {
                    status = status_of(Ok(job.clone())).await;
                }
                if argv.len() == 1 { 0 } else { status }
            }
            ["exec", ..] => {
                redirection.keep();
                self.has_exited = argv.len() > 1;
                self.exec(&argv[1..], context).await?
            }
            [name, ..] if is_reserved(name) => return Ok(Err(name.to_owned())),
            [name, ..] if BUILT_IN.contains(&name) => utility.run(name, &argv[1..]).await?,
            _ if execs => {
                redirection.keep();
                self.exec(argv, context).await?
            }
            _ => {
                let started = self.start(argv, context).await?;
                drop(redirection);
                status_of(started).await
            }
        }))
    }

    fn assign(&mut self, words: &[String], exports: bool) -> i32 {
        for word in words {
            let (name, value) =
                assignment(word).map_or((&**word, None), |(name, it)| (name, Some(it.to_owned())));
            let Some(value) = value.or(self.locals.remove(name)) else { continue };
            let is_exported = exports || self.context.env.contains_key(name);
            let variables = if is_exported { &mut self.context.env } else { &mut self.locals };
            variables.insert(name.to_owned(), value);
        }
        0
    }

    async fn run_pipeline(
        &mut self,
        stages: &[Simple],
        is_background: bool,
    ) -> Result<Result<i32, String>, Escape> {
        let (backstage, mut started) = (&self.own.backstage, Vec::new());
        let mut input = is_background.then(Channel::null);
        for (at, stage) in stages.iter().enumerate() {
            let (_redirection, (context, argv)) =
                (Redirection::new(backstage), self.with_assignments(&stage.words));
            if let Some(name) = argv.first().filter(|name| is_reserved(name)) {
                return Ok(Err(name.clone()));
            }
            input.take().into_iter().for_each(|input| backstage.redirect(Stream::Stdin, input));
            if at + 1 < stages.len() {
                let [reading, writing] = backstage.pipe();
                backstage.redirect(Stream::Stdout, writing);
                input = Some(reading);
            }
            started.push(match (self.redirect(stage).await?, argv.first()) {
                (Ok(()), Some(name)) => match BUILT_IN.into_iter().find(|built_in| built_in == name) {
                    Some(name) => self.spawn(&Kind::Utility(name), argv, context).await,
                    None => self.start(argv, context).await?,
                },
                (redirected, _) => Err(redirected.err().unwrap_or(0)),
            });
        }
        if is_background {
            self.jobs.extend(started.into_iter().flatten());
            self.locals.extend(self.jobs.last().map(|job| ("!".into(), job.id().pid.to_string())));
            return Ok(Ok(0));
        }
        let mut status = 0;
        for stage in started {
            let latest = status_of(stage).await;
            status = if latest == 0 && self.has_pipefail { status } else { latest };
        }
        Ok(Ok(status))
    }

    /// An error is the command's status.
    async fn redirect(&self, command: &Simple) -> Result<Result<(), i32>, Escape> {
        let utility = Utility { own: &self.own, context: &self.context };
        for (fd, arrow, target) in &command.redirections {
            match self.open(*arrow, target).await {
                Ok(channel) => self.own.backstage.redirect(STANDARD[*fd], channel),
                Err(Refusal::Error(error)) => {
                    return Ok(Err(utility.complain("sh", target, error, CANNOT_OPEN).await));
                }
                Err(escape) => return Err(escape.into()),
            }
        }
        Ok(Ok(()))
    }

    async fn open(&self, arrow: Arrow, target: &str) -> Outcome<Channel> {
        let Guest { world, backstage, overlay, .. } = &*self.own;
        let options = match (arrow, target) {
            (Arrow::Duplicate, "0") | (_, "/dev/stdin") => return Ok(backstage.channel_of(Stream::Stdin)),
            (Arrow::Duplicate, "1") | (_, "/dev/stdout") => return Ok(backstage.channel_of(Stream::Stdout)),
            (Arrow::Duplicate, "2") | (_, "/dev/stderr") => return Ok(backstage.channel_of(Stream::Stderr)),
            (Arrow::Duplicate, _) => return Err(Refusal::Escape(format!("redirects a stream to &{target}"))),
            (_, "/dev/null") => return Ok(Channel::null()),
            (Arrow::Read, _) => OpenOptions::Read,
            (Arrow::Replace, _) => OpenOptions::Replace(0o666),
            (Arrow::Append, _) => OpenOptions::Append(0o666),
        };
        let path = normalised(&self.context.cwd.join(target));
        overlay.claim(&path)?;
        Ok(Channel::file(&world.fs().open(path, options).await?, Rc::default()))
    }

    /// An error is the command's status.
    async fn find(&self, program: &str, context: &Context) -> Result<Result<Kind, i32>, Escape> {
        let utility = Utility { own: &self.own, context };
        Ok(match executable::find(&self.own.overlay, program, &context.env, &context.cwd) {
            Ok(kind) => Ok(kind),
            Err(Refusal::Error(error)) if error.kind() == std::io::ErrorKind::NotFound => {
                Err(utility.fail(&format!("sh: 1: {program}: not found"), NOT_FOUND).await)
            }
            Err(Refusal::Error(error)) => Err(utility.complain("sh", program, error, CANNOT_RUN).await),
            Err(escape) => return Err(escape.into()),
        })
    }

    async fn start(&self, argv: &[String], context: Context) -> Result<Started, Escape> {
        Ok(match self.find(&argv[0], &context).await? {
            Ok(kind) => self.spawn(&kind, argv, context).await,
            Err(status) => Err(status),
        })
    }

    async fn spawn(&self, kind: &Kind, argv: &[String], context: Context) -> Started {
        if matches!(kind, Kind::Simulated(_)) {
            Modes::leave_to_a_fake(&self.own);
        }
        let command =
            kind.command(&self.own.overlay, &argv[0]).args(&argv[1..]).env_clear().envs(context.env);
        let child = command.current_dir(context.cwd).spawn(&self.own.world).await;
        child.map(|child| child.process).map_err(|_| CANNOT_RUN)
    }

    /// Has a program take this process over.
    async fn exec(&self, argv: &[String], context: Context) -> Result<i32, Escape> {
        let (Guest { world, backstage, .. }, [program, args @ ..]) = (&*self.own, argv) else { return Ok(0) };
        let (name, leading) = match self.find(program, &context).await? {
            Ok(Kind::Node(leading)) => {
                return session::run(self.installation, world, backstage, [&leading, args].concat(), context)
                    .await;
            }
            Ok(Kind::Shell(name, leading)) => (name, leading),
            Ok(Kind::Utility(name)) => (name, Vec::new()),
            Ok(fake) => return Ok(self.stand_for(self.spawn(&fake, argv, context).await).await),
            Err(status) => return Ok(status),
        };
        let inner = Shell::new(self.installation, world, backstage.clone(), context);
        let args = [&leading, args].concat();
        Box::pin(Shell { is_for_test: self.is_for_test, ..inner }.run_as(name, &args)).await
    }

    /// A fake needs a process of its own. So this one passes signals on to it, and ends as it does.
    async fn stand_for(&self, started: Started) -> i32 {
        let Guest { world, backstage, .. } = &*self.own;
        let Ok(fake) = &started else { return status_of(started).await };
        STANDARD.into_iter().for_each(|stream| backstage.redirect(stream, Channel::null()));
        for signal in [Signal::Hup, Signal::Int, Signal::Term] {
            let (Ok(mut trap), fake) = (world.trap(signal), fake.clone()) else { continue };
            world.spawn(async move {
                loop {
                    trap.next().await;
                    let _ = fake.signal(signal).await;
                }
            });
        }
        backstage.take_along(fake.id());
        if let Some(signal) = fake.exited().await.signal {
            backstage.die_by(&signal);
        }
        status_of(started).await
    }
}

fn is_reserved(word: &str) -> bool {
    RESERVED.split_whitespace().any(|reserved| reserved == word)
}

async fn status_of(started: Started) -> i32 {
    let status = match started {
        Ok(process) => process.exited().await,
        Err(status) => return status,
    };
    let is_fatal = |number: &i32| Some(sessim_world::os::signal_name(*number)) == status.signal;
    status.code.unwrap_or_else(|| 128 + (1..=64).find(is_fatal).unwrap_or(0))
}
