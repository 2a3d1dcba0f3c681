use super::{Framing, Program};
use serde_json::json;
use sessim_fakes as fakes;

/// A coding agent that sessim has a fake of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// An agent that speaks the Agent Client Protocol.
    Acp,
    /// Claude Code.
    Claude,
    /// `codex app-server`.
    Codex,
    /// `codex exec`.
    CodexExec,
    /// `opencode serve`.
    OpenCode,
}

impl Provider {
    /// The name that its fake has on `PATH`.
    pub fn executable(self) -> &'static str {
        match self {
            Self::Acp => "acp-agent",
            Self::Claude => "claude",
            Self::Codex | Self::CodexExec => "codex",
            Self::OpenCode => "opencode",
        }
    }

    /// Its protocol, as the command line names it.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::Acp => "acp",
            Self::CodexExec => "codex-exec",
            other => other.executable(),
        }
    }

    pub(crate) fn fake(self) -> Program {
        let name = self.executable();
        let program = match self {
            Self::Acp => Program::new(name, fakes::acp::main),
            Self::Claude => Program::new(name, fakes::claude::main),
            Self::Codex | Self::CodexExec => Program::new(name, fakes::codex::main),
            Self::OpenCode => Program::new(name, fakes::opencode::main)
                .frames(Framing::Http, 128 << 20)
                .healed_by(json!({ "heal": true })),
        };
        program.stands_in_for(name)
    }
}
