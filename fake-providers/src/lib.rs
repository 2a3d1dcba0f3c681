//! Stand-ins for coding agents and what surrounds them.
