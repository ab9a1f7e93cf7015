// Built without optimisation, as by a plain `cargo build`. The cure optimises.
// expect: code=build-flags flags=unoptimised
mod planted;
use planted::*;

#[inline(never)]
fn count_rises(values: &[u32]) -> usize {
    let mut rises = 0;
    for i in 1..values.len() {
        rises += (values[i] > values[i - 1]) as usize;
    }
    rises
}

fn main() {
    let values = random_below(input(5000), 1000);
    repeat(0, 0, || count_rises(&values));
}
