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
    /// OpenCode's HTTP server, in whichever version the command is
    Opencode,
    /// OpenCode 2's HTTP server
    Opencode2,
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
            Self::Opencode2 => "opencode2",
        }
    }

    pub(super) fn framing(self) -> Framing {
        match self {
            Self::Acp | Self::Claude | Self::Codex => Framing::Lines,
            Self::CodeMode => Framing::LengthPrefixed,
            Self::Opencode | Self::Opencode2 => Framing::Http,
        }
    }

    pub(super) fn is_http(self) -> bool {
        self.framing() == Framing::Http
    }

    pub(super) fn published_schemas(self) -> Option<&'static str> {
        match self {
            Self::Acp => Some(include_str!("../../schemas/acp.json")),
            Self::Codex => Some(include_str!("../../schemas/codex.json")),
            Self::Opencode => Some(include_str!("../../schemas/opencode.json")),
            Self::Opencode2 => Some(include_str!("../../schemas/opencode2.json")),
            Self::Claude | Self::CodeMode => None,
        }
    }

    /// The profile for a command that names no known program: whatever speaks one program's own
    /// protocol is likely a build or a fork of it.
    pub(super) fn usual_profile(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex | Self::Opencode | Self::Opencode2 => self.name(),
            Self::Acp | Self::CodeMode => "none",
        }
    }
}
