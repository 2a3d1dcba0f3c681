//! Has the kernel deny what the shim may have missed, and ties a real process's life to ours.
//!
//! With Landlock, a guest can change no real file, and from its fourth version make no TCP connection.

use std::process::Command;

#[cfg(not(target_os = "linux"))]
pub(crate) fn confine(_: &mut Command) {}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn confine(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    /// Writing to a file, then removing and making each kind of thing.
    const CHANGES: u64 = 1 << 1 | 0x1ff << 4;
    const TRUNCATE: u64 = 1 << 14;
    const BIND_AND_CONNECT: u64 = 0b11;
    const ASK_VERSION: u32 = 1;

    let restrict = || {
        // SAFETY: these are system calls, which are safe after a fork. The one pointer is to an array of
        // the size that is given, and a kernel accepts fields that it does not know if they are zero.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            let version = libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION);
            let since = |first, rights| if version >= first { rights } else { 0 };
            let denied: [u64; 2] = [CHANGES | since(3, TRUNCATE), since(4, BIND_AND_CONNECT)];
            let rules =
                libc::syscall(libc::SYS_landlock_create_ruleset, &raw const denied, size_of_val(&denied), 0);
            if rules >= 0 {
                libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
                libc::syscall(libc::SYS_landlock_restrict_self, rules, 0);
            }
        }
        Ok(())
    };
    // SAFETY: see above. It allocates nothing and takes no lock.
    unsafe { command.pre_exec(restrict) };
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    #[allow(unsafe_code)]
    fn a_confined_process_reads_files_and_changes_none() {
        // SAFETY: this form of the call takes no pointer.
        if unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1) } < 1 {
            return eprintln!("skipped: this kernel has no Landlock");
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("old"), "kept").unwrap();
        let mut shell = Command::new("sh");
        confine(shell.args(["-c", "echo x >> old; echo x > new; rm old; mkdir dir; cat old"]));
        assert_eq!(shell.current_dir(folder.path()).output().unwrap().stdout, b"kept");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
