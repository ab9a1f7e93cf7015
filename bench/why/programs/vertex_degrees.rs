// Counts the edges at each vertex of a large graph. The cure has the edges sorted.
// expect: code=scattered-access name=degrees[]
mod planted;
use planted::*;

#[inline(never)]
fn count_degrees(degrees: &mut [u64], targets: &[u32]) {
    for &target in targets {
        degrees[target as usize] += 1; // planted
    }
}

fn main() {
    let edges = input(3_000_000);
    let mut degrees = vec![1; 4 * edges];
    let mut targets = random_below(edges, degrees.len());
    if cfg!(cured) {
        targets.iter_mut().zip(0..).for_each(|(target, i)| *target = 4 * i + *target % 4);
    }
    repeat(edges, edges, || count_degrees(&mut degrees, &targets));
}
