//! Parsers for the flags that several commands have.

use sessim_world::units::{duration_of, show_duration};
use std::time::Duration;

/// Reads a duration from 1ms to `max`.
pub fn duration_flag(max: Duration) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| match duration_of(&text.into())? {
        Duration::ZERO => Err("it must be more than 0".to_owned()),
        long if long > max => Err(format!("it must be at most {}", show_duration(max))),
        duration => Ok(duration),
    }
}
