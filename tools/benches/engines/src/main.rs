//! Prints, as JSON, the median milliseconds that each engine takes for one run of the workload.
//!
//! Usage: engines EVENTS_PER_CLIENT

mod workload;

use sessim_world::observe::{Decision, Observer, Point, Verdict};
use sessim_world::sim;
use sessim_world::trace::Event;
use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Instant;
use workload::{CLIENTS, LENGTH, serve, subscribe};

const PORT: u16 = 80;

/// Runs the workload once, given a seed and the events for each client.
type Engine = fn(u64, u32);

#[derive(Default)]
struct Trace(RefCell<Vec<Event>>);

impl Observer for Trace {
    fn event(&self, event: Event) {
        self.0.borrow_mut().push(event);
    }

    fn decide(&self, _: &Point<'_>) -> Decision {
        Decision::Now(Verdict::Proceed)
    }
}

/// In a process of its own, since the driver's operations are neither preempted nor decided.
fn on_sessim(seed: u64, events: u32) {
    let program: sessim_world::Main = std::sync::Arc::new(move |world| {
        Box::pin(async move {
            let listener = world.listen((Ipv4Addr::LOCALHOST, PORT).into()).await.unwrap();
            let (address, server) = (listener.address(), world.clone());
            world.spawn(async move {
                while let Ok(connection) = listener.accept().await {
                    server.spawn(serve(connection, events));
                }
            });
            let client = |_| {
                let own = world.clone();
                world.spawn(async move { subscribe(own.connect(address).await.unwrap(), events).await })
            };
            for client in Vec::from_iter((0..CLIENTS).map(client)) {
                client.await;
            }
            0
        })
    });
    let config = sim::Config::new(seed, std::sync::Arc::new([("workload".to_owned(), program)].into()));
    let trace = Rc::new(Trace::default());
    let status = sim::run(config, trace.clone(), async |machine| {
        let path = machine.root().join("workload");
        machine.install(&path, &machine.launcher(&["workload".to_owned()])).unwrap();
        let command = sessim_world::process::Command::new(path.display().to_string());
        command.spawn(&machine.world()).await.unwrap().process.exited().await
    });
    assert_eq!(status.unwrap().code, Some(0));
    assert!(trace.0.borrow().len() >= (2 * CLIENTS * events) as usize, "each write and read is traced");
}

fn on_turmoil(seed: u64, events: u32) {
    let mut sim = turmoil::Builder::new().simulation_duration(2 * LENGTH).rng_seed(seed).build();
    sim.host("server", move || async move {
        let listener = turmoil::net::TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
        loop {
            tokio::task::spawn_local(serve(listener.accept().await?.0, events));
        }
    });
    // One host for all clients, which spares turmoil three runtimes to tick.
    sim.client("clients", async move {
        let client = async |_| {
            subscribe(turmoil::net::TcpStream::connect(("server", PORT)).await.unwrap(), events).await;
        };
        futures_util::future::join_all((0..CLIENTS).map(client)).await;
        Ok(())
    });
    sim.run().unwrap();
}

fn on_bare_tokio(_seed: u64, events: u32) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(async {
        let client = |_| {
            let (near, far) = tokio::io::duplex(64 * 1024);
            tokio::spawn(serve(far, events));
            tokio::spawn(subscribe(near, events))
        };
        for client in Vec::from_iter((0..CLIENTS).map(client)) {
            client.await.unwrap();
        }
    });
}

/// The engines take turns, so that a busy spell on the machine slows all alike.
fn main() {
    const ROUNDS: u64 = 15;
    let events = std::env::args().nth(1).and_then(|count| count.parse().ok()).expect("usage: engines EVENTS");
    let engines: [(Engine, u64); 3] = [(on_sessim, 100), (on_bare_tokio, 100), (on_turmoil, 1)];
    let mut times = [const { Vec::new() }; 3];
    for round in 0..ROUNDS {
        for ((engine, runs), times) in engines.iter().zip(&mut times) {
            for run in 1..=*runs {
                let began = Instant::now();
                engine(round * runs + run, events);
                times.push(began.elapsed());
            }
        }
    }
    let [sessim, tokio, turmoil] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1000.0
    });
    println!(r#"{{"sessim": {sessim}, "tokio": {tokio}, "turmoil": {turmoil}}}"#);
}
