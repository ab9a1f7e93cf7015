// Makes a large, new vector for every batch. The cure keeps one.
// expect: code=page-faults
mod planted;
use planted::*;

#[inline(never)]
fn number(ids: &mut [u64]) {
    for (i, id) in ids.iter_mut().enumerate() {
        *id = i as u64; // planted
    }
}

fn main() {
    let count = input(5_000_000);
    let mut ids = vec![0; count];
    repeat(count, 0, || {
        if !cfg!(cured) {
            ids = vec![0; count];
        }
        number(input(&mut ids));
    });
}
