//! Goes on from a save file: `resume SCENE SAVE LAST_TICK`. It prints whether that is exact, and the hash at the end.

use lunge_host::{Host, Snapshot};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [scene, save, last_tick] = &arguments[..] else { return Err("give a scene, a save and the last tick".into()) };
    let mut host = Host::builder().load(scene)?;
    let snapshot = Snapshot::open(save, host.limits())?;
    host.restore(&snapshot)?;
    while host.current_tick() < last_tick.parse()? {
        host.tick()?;
    }
    println!("{} {:016x}", if snapshot.is_exact() { "exact" } else { "close" }, host.hash());
    Ok(())
}
