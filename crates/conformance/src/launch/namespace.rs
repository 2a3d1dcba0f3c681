//! Linux network namespaces.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use rustix::net::{AddressFamily, SendFlags, SocketType};
use rustix::thread::UnshareFlags;

pub(super) fn enter() -> Result<(), String> {
    let failed = |step: &'static str| move |error: io::Error| format!("{step}: {error}");
    if unshare(UnshareFlags::NEWNET).is_err() {
        let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNET).map_err(failed("unshare"))?;
        stay_the_same_user(user, group).map_err(failed("mapping the user"))?;
    }
    raise_loopback().map_err(failed("raising loopback"))?;
    // Some hosts allow each step and still leave loopback unusable.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed("listening on loopback"))?;
    listener.local_addr().and_then(TcpStream::connect).map(drop).map_err(failed("connecting on loopback"))
}

// rustix deprecates this because one flag, which is not used here, is unsound.
#[allow(deprecated)]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    Ok(rustix::thread::unshare(flags)?)
}

fn stay_the_same_user(user: u32, group: u32) -> io::Result<()> {
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Sends `RTM_NEWLINK` over netlink. The kernel has acted on it when the call returns.
fn raise_loopback() -> io::Result<()> {
    const RTM_NEWLINK: u16 = 16;
    const NLM_F_REQUEST: u16 = 1;
    const LOOPBACK_INDEX: u32 = 1;
    const IFF_UP: u32 = 1;
    let mut message = Vec::new();
    // nlmsghdr: length, type, flags, sequence, port.
    message.extend(32u32.to_ne_bytes());
    message.extend([RTM_NEWLINK, NLM_F_REQUEST].map(u16::to_ne_bytes).concat());
    message.extend([0; 8]);
    // ifinfomsg: family and type, index, flags, the flags to change.
    message.extend([0, LOOPBACK_INDEX, IFF_UP, IFF_UP].map(u32::to_ne_bytes).concat());
    let socket = rustix::net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    rustix::net::send(&socket, &message, SendFlags::empty())?;
    Ok(())
}
