use crate::scenario::run::{Failure, Moment, Stage};
use crate::scenario::steps::Args;
use sessim_world::units::show_duration;
use std::time::Duration;

/// When something is expected.
pub(super) struct Window {
    from: Duration,
    earliest: Option<Duration>,
    latest: Option<Duration>,
}

impl Window {
    /// Times count from `since`, or else from `default`.
    pub fn of(args: Args<'_>, default: Moment) -> Result<Self, Failure> {
        let since = args.text("since")?.map(|name| args.stage.moment(&name)).transpose()?;
        let exactly = args.duration("at")?;
        Ok(Self {
            from: since.unwrap_or(default).at,
            earliest: exactly.or(args.duration("not-before")?),
            latest: exactly.or(args.duration("within")?),
        })
    }

    /// How much longer to wait.
    pub fn remaining(&self, stage: &Stage) -> Duration {
        let left = |span: Duration| (self.from + span).saturating_sub(stage.now().at);
        match self.latest {
            Some(latest) => left(latest + stage.slack()),
            None => left(self.earliest.unwrap_or_default()) + stage.patience(),
        }
    }

    pub fn admit(&self, stage: &Stage, what: &str, at: Duration) -> Result<(), Failure> {
        let after = at.saturating_sub(self.from);
        // On the OS the moment that times count from is itself observed a little late.
        let early = self
            .earliest
            .filter(|earliest| after + stage.slack() / 20 < *earliest)
            .map(|earliest| ("sooner", earliest));
        let late =
            self.latest.filter(|latest| after > *latest + stage.slack()).map(|latest| ("later", latest));
        match early.or(late) {
            Some((word, bound)) => Err(format!(
                "{what} came after {}, {word} than {}",
                show_duration(after),
                show_duration(bound)
            )
            .into()),
            None => Ok(()),
        }
    }
}
