// Multiplies rates into one product. The cure keeps many products.
// expect: code=dependency-chain
mod planted;
use planted::*;

#[inline(never)]
fn growth(rates: &[f64]) -> f64 {
    if cfg!(cured) {
        let mut products = [1.0; 64];
        for chunk in rates.chunks_exact(64) {
            products.iter_mut().zip(chunk).for_each(|(product, rate)| *product *= rate);
        }
        return products.iter().product();
    }
    let mut product = 1.0;
    for rate in rates {
        product *= rate; // planted
    }
    product
}

fn main() {
    let rates = vec![1.0001; input(5120)];
    repeat(rates.len(), rates.len(), || growth(&rates));
}
