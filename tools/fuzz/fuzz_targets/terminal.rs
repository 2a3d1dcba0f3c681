//! What is read off a terminal's screen, and off its keyboard, does not depend on where reads end.
#![no_main]

#[expect(dead_code, reason = "the delay after Escape is for a driver with a clock")]
#[path = "../../../fake-providers/src/keys.rs"]
mod keys;
#[path = "../../../crates/runtime/src/ownership/screen.rs"]
mod screen;

use sessim_fuzz::Input;

fn seen(reads: &[&[u8]], (columns, rows): (usize, usize)) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut screen = screen::Screen::new(columns, rows);
    screen.forget_old_text();
    reads.iter().for_each(|read| screen.feed(read));
    let thread = screen.thread();
    assert!(thread.as_deref().is_none_or(screen::is_thread_id));
    assert!(!(screen.ready() && screen.working()));
    (thread, screen.input_line(), screen.status_tabs_open(), screen.ready(), screen.revision())
}

fn typed(reads: &[&[u8]]) -> Vec<keys::Key> {
    let mut decoder = keys::Decoder::default();
    let mut keys = Vec::from_iter(reads.iter().flat_map(|read| decoder.push(read)));
    keys.extend(decoder.undecided().then(|| decoder.give_up()));
    keys
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(Input { limit, stream, reads }) = Input::new(bytes) else { return };
    let size = (limit % 64, limit / 64 * 3);
    assert_eq!(seen(&reads, size), seen(&[stream], size));
    assert_eq!(typed(&reads), typed(&[stream]));
});
