//! Pseudo-terminals, which belong to the process that opened them and outlive those that attach.
//!
//! They are raw: no echo, no line editing, and no signals from keys.

pub use crate::backend::PtyInfo;
use crate::backend::RawPty;
use crate::observe::{Decision, Op, Side};
use crate::process::Command;
use crate::trace::{EventKind, Payload};
use crate::{World, errno};
use std::future::poll_fn;
use std::io;
use std::rc::Rc;
use std::sync::Arc;

/// The keyboard and screen side of a pty. Dropping it changes nothing.
#[derive(Clone)]
pub struct Pty {
    world: World,
    id: Arc<str>,
    raw: Rc<dyn RawPty>,
}

impl Pty {
    /// Its present state. Fails once it is closed.
    pub fn info(&self) -> io::Result<PtyInfo> {
        self.raw.info().map(|info| PtyInfo { root: self.world.as_seen(info.root), ..info })
    }

    /// Waits until a write can go through. This is where holds park, so a check made between this
    /// and [`Pty::try_write`] is atomic with the write.
    pub async fn writable(&self) -> io::Result<()> {
        poll_fn(|cx| self.raw.poll_writable(cx)).await;
        self.world.before(Op::PtyWrite, &self.id).await.map(drop)
    }

    /// Types as much of `keys` as fits, without waiting. May fail with `WouldBlock`.
    pub fn try_write(&self, keys: &[u8]) -> io::Result<usize> {
        let acting = self.world.acting();
        let result = self.raw.try_write(keys);
        let text = Payload::copy(&keys[..*result.as_ref().unwrap_or(&0)]);
        self.world.trace(|| {
            Some(EventKind::PtyWrite { pty: self.id.clone(), text, error: errno::name_of(&result) })
        });
        drop(acting);
        if let Ok(size) = result {
            // There is no await to park at here, so only an instant fault, such as a kill, applies.
            let _: Decision = self.world.decide(Side::After, Op::PtyWrite, &self.id, size);
        }
        result
    }

    /// What its programs have written from `offset` on.
    pub async fn output_from(&self, offset: u64) -> io::Result<Vec<u8>> {
        self.world.operate(Op::PtyRead, &self.id, |_| self.raw.output_from(offset), |_, _| None).await
    }

    /// Stores a text with the pty, where it outlives this process.
    pub fn set_mark(&self, mark: &str) -> io::Result<()> {
        self.raw.set_mark(mark)
    }

    /// Hangs up: the root process and the foreground group get HUP. Only its opener may.
    pub fn close(&self) -> io::Result<()> {
        let _acting = self.world.acting();
        self.raw.close()
    }
}

impl World {
    /// Runs `command` on a new pty, which hangs up when this process ends.
    pub async fn open_pty(&self, id: &str, command: &Command) -> io::Result<Pty> {
        let raw = command.start(self, |backend| backend.open_pty(id, command)).await?;
        Ok(Pty { world: self.clone(), id: id.into(), raw })
    }

    /// The pty that has this id now.
    pub fn attach_pty(&self, id: &str) -> io::Result<Pty> {
        Ok(Pty { world: self.clone(), id: id.into(), raw: self.backend.attach_pty(id)? })
    }

    /// All open ptys, in order of id.
    pub fn ptys(&self) -> io::Result<Vec<PtyInfo>> {
        let seen = |info: PtyInfo| PtyInfo { root: self.as_seen(info.root), ..info };
        Ok(self.backend.ptys()?.into_iter().map(seen).collect())
    }

    /// Makes `group` the foreground of this process's terminal, as a shell does for a job.
    pub fn set_foreground(&self, group: u32) -> io::Result<()> {
        self.backend.set_foreground(group)
    }
}
