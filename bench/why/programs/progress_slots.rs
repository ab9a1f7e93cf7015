// Each thread reports progress in its own slot. The cure aligns the slots.
// expect: code=false-sharing
mod planted;
use planted::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
#[cfg_attr(cured, repr(align(128)))]
struct Slot(AtomicU64);

#[derive(Default)]
#[repr(align(128))]
struct Progress([Slot; 2]);

#[inline(never)]
fn work(slot: &Slot, steps: usize) {
    for _ in 0..steps {
        slot.0.fetch_add(1, Relaxed); // planted
    }
}

fn main() {
    let (progress, steps) = (Progress::default(), input(5_000_000));
    repeat(steps, 2 * steps, || {
        std::thread::scope(|scope| {
            scope.spawn(|| work(&progress.0[1], steps));
            work(&progress.0[0], steps);
        })
    });
}
