//! The protocols that providers speak.

use sessim_harness::Framing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Protocol {
    /// The Agent Client Protocol, version 1
    Acp,
    /// Claude Code's stream-json
    Claude,
    /// Codex's code-mode host
    CodeMode,
    /// Codex's app-server
    Codex,
    /// OpenCode's HTTP server
    Opencode,
}

impl Protocol {
    /// Also the name of its folder in `checks/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Acp => "acp",
            Self::Claude => "claude",
            Self::CodeMode => "code-mode",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
        }
    }

    pub(super) fn framing(self) -> Framing {
        match self {
            Self::Acp | Self::Claude | Self::Codex => Framing::Lines,
            Self::CodeMode => Framing::LengthPrefixed,
            Self::Opencode => Framing::Http,
        }
    }

    pub(super) fn published_schemas(self) -> Option<&'static str> {
        match self {
            Self::Acp => Some(include_str!("../../schemas/acp.json")),
            Self::Codex => Some(include_str!("../../schemas/codex.json")),
            Self::Opencode => Some(include_str!("../../schemas/opencode.json")),
            Self::Claude | Self::CodeMode => None,
        }
    }

    /// The profile for a command that names no known program: whatever speaks one program's own
    /// protocol is likely a build or a fork of it.
    pub(super) fn usual_profile(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex | Self::Opencode => self.name(),
            Self::Acp | Self::CodeMode => "none",
        }
    }
}
