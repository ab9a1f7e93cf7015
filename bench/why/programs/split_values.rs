// Pushes the odd values, which come in no order. The cure has them grouped.
// expect: code=unpredictable-branch
mod planted;
use planted::*;

#[inline(never)]
fn collect_odd(values: &[u32], odd: &mut Vec<u32>) {
    odd.clear();
    for &value in values {
        if value % 2 == 1 { // planted
            odd.push(value);
        }
    }
}

fn main() {
    let (mut values, mut odd) = (random_below(input(200_000), 1000), Vec::new());
    if cfg!(cured) {
        values.sort_by_key(|value| value % 2);
    }
    repeat(values.len(), values.len(), || collect_odd(&values, &mut odd));
}
