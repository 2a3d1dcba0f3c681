//! Frames on pipes.
