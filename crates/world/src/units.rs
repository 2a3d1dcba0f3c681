//! Durations and sizes as people write them in settings, scripts and scenarios.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::time::Duration;

fn scaled(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (_, scale) = units.iter().find(|(name, _)| *name == unit.trim())?;
    let value = number.parse::<f64>().ok()? * *scale as f64;
    (value < 1e15 && (value - value.round()).abs() < 1e-6).then_some(value.round() as u64)
}

/// Reads `20ms`, `1.5s`, `2m` or `1h`. A bare number other than 0 is refused as ambiguous.
pub fn duration_of(value: &Value) -> Result<Duration, String> {
    let millis = match value {
        Value::String(text) => {
            scaled(text.trim(), &[("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)])
        }
        other => other.as_u64().filter(|number| *number == 0),
    };
    let refusal =
        || format!("{value} is not a duration: write whole milliseconds with a unit, like 20ms, 1.5s or 2m");
    millis.map(Duration::from_millis).ok_or_else(refusal)
}

/// Reads a count of bytes: `512`, `64KiB`, `4MiB`, `4MiB+1` or `4MiB-1`.
pub fn size_of(value: &Value) -> Result<usize, String> {
    let term = |text: &str| {
        scaled(text.trim(), &[("", 1), ("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30)])
    };
    let bytes = match value {
        Value::String(text) => match (text.split_once('+'), text.split_once('-')) {
            (Some((base, more)), _) => term(base).zip(term(more)).map(|(base, more)| base + more),
            (_, Some((base, less))) => {
                term(base).zip(term(less)).and_then(|(base, less)| base.checked_sub(less))
            }
            _ => term(text),
        },
        other => other.as_u64(),
    };
    let refusal = || format!("{value} is not a size: write bytes, like 512, 64KiB or 4MiB+1");
    bytes.and_then(|bytes| usize::try_from(bytes).ok()).ok_or_else(refusal)
}

/// [`duration_of`], for `#[serde(deserialize_with = "units::duration")]`.
pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    duration_of(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// [`size_of`], for `#[serde(deserialize_with = "units::size")]`.
pub fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    size_of(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Writes a duration so that [`duration_of`] reads it back.
pub fn show_duration(duration: Duration) -> String {
    match duration.as_millis() {
        millis if millis < 1000 => format!("{millis}ms"),
        millis => format!("{}s", millis as f64 / 1000.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn durations_need_a_unit() {
        assert_eq!(duration_of(&json!("1.5s")), Ok(Duration::from_millis(1500)));
        assert_eq!(
            duration_of(&json!(show_duration(Duration::from_millis(62_001)))),
            Ok(Duration::from_millis(62_001))
        );
        for bad in [json!(5), json!("5"), json!("0.5ms"), json!("-1s"), json!("99999999999999999h")] {
            assert!(duration_of(&bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes_are_binary_and_take_an_offset() {
        assert_eq!(size_of(&json!("4MiB+1")), Ok(4 * 1024 * 1024 + 1));
        assert_eq!(size_of(&json!("1KiB - 1")), Ok(1023));
        assert!(size_of(&json!("4MB")).is_err());
        assert!(size_of(&json!("1-2")).is_err());
    }
}
