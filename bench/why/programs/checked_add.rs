// Checks every addition for overflow. The cure saturates.
// expect: code=not-vectorised stride=2
mod planted;
use planted::*;

#[inline(never)]
fn mix(left: &[u16], right: &[u16], out: &mut [u16]) -> Option<()> {
    for ((out, a), b) in out.iter_mut().zip(left).zip(right) { // planted
        *out = if cfg!(cured) { a.saturating_add(*b) } else { a.checked_add(*b)? }; // planted
    }
    Some(())
}

fn main() {
    let count = input(6000);
    let (left, right, mut out) = (vec![1; count], vec![2; count], vec![0; count]);
    repeat(count, count, || mix(&left, &right, &mut out));
}
