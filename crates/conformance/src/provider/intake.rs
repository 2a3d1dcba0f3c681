//! How much a provider may send in one check. A check keeps all of it, so these bound its memory.

use sessim_wire::framing::{Carrier, Cut, Decoder, Framing};

pub(super) const FRAME_SIZE_MAX: usize = 32 << 20;
const SIZE_MAX: usize = 96 << 20;
/// Each frame and each read is an event, however small.
const FRAMES_MAX: usize = 50_000;
const READS_MAX: usize = 500_000;
/// A parsed value can be a hundred times the size of its text.
const VALUES_MAX: usize = 500_000;
/// More than this is read and dropped.
const STDERR_SIZE_MAX: usize = 256 << 10;

/// What one check has taken in: on stdout, over HTTP and as requests to the model.
#[derive(Default)]
pub(super) struct Intake {
    size: usize,
    frames: usize,
    reads: usize,
    values: usize,
    stderr_size: usize,
    prefixed: Option<Decoder>,
}

impl Intake {
    /// Counts bytes that are about to be parsed, and says whether there is room for them.
    pub fn take_output(&mut self, framing: Framing, bytes: &[u8]) -> bool {
        self.size += bytes.len();
        self.reads += 1;
        self.frames += match framing {
            Framing::LengthPrefixed => {
                // With no room for a frame it keeps none.
                let frames =
                    self.prefixed.get_or_insert_with(|| Decoder::with_limit(Carrier::LengthPrefixed, 0));
                frames.push(bytes);
                std::iter::from_fn(|| Some(frames.cut()?.0)).filter(|cut| *cut != Cut::Surplus).count()
            }
            _ => memchr::memchr_iter(b'\n', bytes).count(),
        };
        self.values += sessim_fakes::model::json_values_in(bytes);
        self.flood().is_none()
    }

    /// Counts bytes on their way to the model.
    pub fn take_upload(&mut self, size: usize) {
        self.size += size;
    }

    /// Counts what is kept of a request to the model, and says whether there is room for it.
    pub fn take_model_request(&mut self, note: &serde_json::Value) -> bool {
        self.frames += 1;
        self.values += sessim_fakes::model::json_values_in(note.to_string().as_bytes());
        self.flood().is_none()
    }

    /// Says whether there is room for it. No amount of stderr is a flood.
    pub fn take_stderr(&mut self, size: usize) -> bool {
        self.stderr_size += size;
        self.stderr_size <= STDERR_SIZE_MAX
    }

    /// The limit that the provider has passed, as the reason why its check fails.
    pub fn flood(&self) -> Option<String> {
        let amount = match self {
            Intake { size: SIZE_MAX.., .. } => format!("{} MiB", SIZE_MAX >> 20),
            Intake { frames: FRAMES_MAX.., .. } => format!("{FRAMES_MAX} lines or messages"),
            Intake { values: VALUES_MAX.., .. } => format!("{VALUES_MAX} JSON values"),
            Intake { reads: READS_MAX.., .. } => format!("{READS_MAX} pieces of output"),
            _ => return None,
        };
        Some(format!("the provider sent over {amount} in one check"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_comes_a_byte_at_a_time_is_a_flood_too() {
        let mut intake = Intake::default();
        assert!((1..READS_MAX).all(|_| intake.take_output(Framing::Lines, b"x")));
        assert!(!intake.take_output(Framing::Lines, b"x"));
        assert_eq!(intake.flood().unwrap(), "the provider sent over 500000 pieces of output in one check");
    }
}
