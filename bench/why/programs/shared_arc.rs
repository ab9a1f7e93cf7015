// Two threads clone one Arc, and so write one reference count. The cure gives each its own.
// expect: code=contention
mod planted;
use planted::*;
use std::sync::Arc;

#[inline(never)]
fn serve(settings: &Arc<[u64; 32]>, requests: usize) {
    for _ in 0..requests {
        drop(input(Arc::clone(settings))); // planted
    }
}

fn main() {
    let (first, requests) = (Arc::new([0; 32]), input(3_000_000));
    let second = if cfg!(cured) { Arc::new(*first) } else { first.clone() };
    repeat(requests, 2 * requests, || {
        std::thread::scope(|scope| {
            scope.spawn(|| serve(&second, requests));
            serve(&first, requests);
        })
    });
}
