//! The proxy's timeouts and limits.

use std::time::Duration;

use crate::settings::section;
use sessim_world::units::duration;

section! {
    #[derive(Clone, Debug)]
    QueueSettings {
        /// How long a message may stay pending before its recovery begins.
        pub interrupt_timeout: Duration as "duration" = Duration::from_secs(3),
        /// How long after an abort to wait for the aborted update.
        pub aborted_update_timeout: Duration as "duration" = Duration::from_secs(5),
        /// How long after an abort to wait for idle.
        pub idle_timeout: Duration as "duration" = Duration::from_secs(10),
        /// The time from one recovery's end to the next one's beginning.
        pub next_recovery_delay: Duration as "duration" = Duration::from_millis(50),
        /// How long an accepted replay may take to start.
        pub start_timeout: Duration as "duration" = Duration::from_secs(30),
        /// How long after an error to wait for idle before asking for the status.
        pub error_grace: Duration as "duration" = Duration::from_secs(1),
        pub retry_delay: Duration as "duration" = Duration::from_millis(200),
        pub call_tries: u32 = 3,
        pub pending_limit: usize = 64,
    }
}

section! {
    #[derive(Clone, Debug)]
    ProxySettings {
        /// The server's command line, up to `serve`.
        pub command: Vec<String> = vec!["opencode".to_owned()],
        /// How long the server may take to listen, and how long it may be out of reach later.
        pub connect_timeout: Duration as "duration" = Duration::from_secs(25),
        pub call_timeout: Duration as "duration" = Duration::from_secs(10),
        /// How long the event stream may carry no bytes. The server's heartbeat comes every 10 s.
        pub silence_timeout: Duration as "duration" = Duration::from_secs(45),
        pub reconnect_delay: Duration as "duration" = Duration::from_millis(200),
    }
}
