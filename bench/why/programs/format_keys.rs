// Formats each number only to count its digits. The cure takes the logarithm.
// expect: code=repeated-call
mod planted;
use planted::*;

#[inline(never)]
fn total_width(numbers: &[u32]) -> usize {
    let mut width = 0;
    for number in numbers {
        if cfg!(cured) {
            width += (number | 1).ilog10() as usize + 1;
        } else {
            width += format!("{number}").len(); // planted
        }
    }
    width
}

fn main() {
    let numbers = random_below(input(3000), 1 << 20);
    repeat(numbers.len(), numbers.len(), || total_width(&numbers));
}
