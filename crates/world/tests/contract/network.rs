use crate::probe::{ProbeOrder, errno};
use crate::rig::{Rig, cases};
use sessim_world::process::{Command, ProcessId, Signal};
use std::net::SocketAddr;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

cases! {
    Both: a_connection_closes_one_way_at_a_time, a_kill_ends_connections_and_refuses_new_ones,
        a_port_has_one_listener;
}

async fn server(rig: &Rig, command: Command) -> (ProcessId, SocketAddr) {
    let id = rig.start(command).await.process.id();
    (id, serde_json::from_value(rig.tell(id, ProbeOrder::Serve).await).unwrap())
}

async fn a_connection_closes_one_way_at_a_time(rig: Rig) {
    for command in [Command::new("probe"), Command::new("probe").remote()] {
        let (_, address) = server(&rig, command).await;
        let (mut from, mut to) = rig.world.connect(address).await.unwrap().into_inner();
        let sent = "0123456789".repeat(20_000);
        let (input, mut echoed) = (sent.clone(), String::new());
        rig.world.spawn(async move { to.write_all(input.as_bytes()).await.unwrap() });
        from.read_to_string(&mut echoed).await.unwrap();
        assert!(echoed == sent);
    }
}

async fn a_kill_ends_connections_and_refuses_new_ones(rig: Rig) {
    let (id, address) = server(&rig, Command::new("probe")).await;
    let mut stream = rig.world.connect(address).await.unwrap();
    stream.write_all(b"x").await.unwrap();
    assert_eq!(stream.read_u8().await.unwrap(), b'x');
    rig.machine.signal(id, Signal::Kill).unwrap();
    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
    assert_eq!(errno(rig.world.connect(address).await), "ECONNREFUSED");
    let broken = rig.until(async || stream.write(b"x").await.err()).await;
    assert!(["EPIPE", "ECONNRESET"].contains(&errno::<()>(Err(broken))));
}

async fn a_port_has_one_listener(rig: Rig) {
    let (id, address) = server(&rig, Command::new("probe")).await;
    assert_eq!(errno(rig.world.listen(address).await), "EADDRINUSE");
    rig.machine.signal(id, Signal::Kill).unwrap();
    assert_eq!(rig.world.listen(address).await.unwrap().address(), address);
}
