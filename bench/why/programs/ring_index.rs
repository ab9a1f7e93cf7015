// Wraps a ring's index with %. The cure masks.
// expect: code=division
mod planted;
use planted::*;

#[inline(never)]
fn fill(ring: &mut [u32], start: usize, values: &[u32]) {
    let size = ring.len();
    for (i, &value) in values.iter().enumerate() {
        let at = if cfg!(cured) { (start + i) & (size - 1) } else { (start + i) % size }; // planted
        ring[at] = value;
    }
}

fn main() {
    let (mut ring, values) = (vec![0; input(1024)], random_below(input(5000), 100));
    repeat(values.len(), values.len(), || fill(&mut ring, input(17), &values));
}
