//! Linux's process descriptors. Elsewhere none can be opened, and callers go by pid and start time.

pub(super) use imp::*;

#[cfg(target_os = "linux")]
mod imp {
    use rustix::process::{Pid, PidfdFlags, Signal};
    use std::io;
    use std::os::fd::{AsRawFd, OwnedFd};

    pub fn open(pid: Pid) -> Option<OwnedFd> {
        let opened = rustix::process::pidfd_open(pid, PidfdFlags::empty()).map_err(io::Error::from);
        opened.inspect_err(crate::os::shortage::note).ok()
    }

    /// How a process that has been reaped ended, in the form `wait` gives. `None` before Linux 6.15.
    #[cfg(feature = "supervisor")]
    #[allow(unsafe_code)]
    pub fn wait_status(process: &OwnedFd) -> Option<i32> {
        // The first version of `struct pidfd_info`: a mask of the fields wanted and given comes first, the status last.
        #[repr(C)]
        struct Info {
            mask: u64,
            _between: [u32; 13],
            status: i32,
        }
        const PIDFD_INFO_EXIT: u64 = 1 << 3;
        const PIDFD_GET_INFO: rustix::ioctl::Opcode = rustix::ioctl::opcode::read_write::<Info>(0xff, 11);
        let mut info = Info { mask: PIDFD_INFO_EXIT, _between: [0; 13], status: 0 };
        // SAFETY: the opcode carries the size of `Info`, and the kernel writes no more than that.
        unsafe { rustix::ioctl::ioctl(process, rustix::ioctl::Updater::<PIDFD_GET_INFO, _>::new(&mut info)) }
            .ok()?;
        (info.mask & PIDFD_INFO_EXIT != 0).then_some(info.status)
    }

    pub fn signal(process: &OwnedFd, signal: Signal) -> io::Result<()> {
        Ok(rustix::process::pidfd_send_signal(process, signal)?)
    }

    /// Signals the very group that this process leads or led; 0 only asks whether it has members.
    /// `None` before Linux 6.9.
    #[allow(unsafe_code)]
    pub fn signal_group(leader: &OwnedFd, signal: i32) -> Option<io::Result<()>> {
        const PIDFD_SIGNAL_PROCESS_GROUP: libc::c_uint = 1 << 2;
        let (call, no_info) = (libc::SYS_pidfd_send_signal, std::ptr::null::<libc::siginfo_t>());
        // SAFETY: the descriptor is open, and the one pointer may be null.
        if unsafe { libc::syscall(call, leader.as_raw_fd(), signal, no_info, PIDFD_SIGNAL_PROCESS_GROUP) }
            == 0
        {
            return Some(Ok(()));
        }
        let error = io::Error::last_os_error();
        (error.raw_os_error() != Some(libc::EINVAL)).then_some(Err(error))
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use rustix::process::{Pid, Signal};
    use std::io;
    use std::os::fd::OwnedFd;

    pub fn open(_: Pid) -> Option<OwnedFd> {
        None
    }

    #[cfg(feature = "supervisor")]
    pub fn wait_status(_: &OwnedFd) -> Option<i32> {
        None
    }

    pub fn signal(_: &OwnedFd, _: Signal) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn signal_group(_: &OwnedFd, _: i32) -> Option<io::Result<()>> {
        None
    }
}
