//! Leads a process's own standard streams elsewhere for a while, so that a child inherits them.

use sessim_world::backstage::Backstage;
use sessim_world::sim::Channel;
use sessim_world::trace::Stream;

/// By descriptor.
pub(crate) const STANDARD: [Stream; 3] = [Stream::Stdin, Stream::Stdout, Stream::Stderr];

/// Dropping it puts the standard streams back as they were when it was made.
pub(crate) struct Redirection {
    backstage: Backstage,
    originals: Vec<Channel>,
}

impl Redirection {
    pub fn new(backstage: &Backstage) -> Self {
        Self { backstage: backstage.clone(), originals: STANDARD.map(|it| backstage.channel_of(it)).into() }
    }

    pub fn original(&self, fd: usize) -> Channel {
        self.originals.get(fd).cloned().unwrap_or_else(Channel::null)
    }

    /// Lets go of the originals, as `exec` does.
    pub fn keep(mut self) {
        self.originals.clear();
    }
}

impl Drop for Redirection {
    fn drop(&mut self) {
        for (stream, original) in STANDARD.into_iter().zip(self.originals.drain(..)) {
            self.backstage.redirect(stream, original);
        }
    }
}
