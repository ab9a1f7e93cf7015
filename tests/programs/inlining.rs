// Iterators, which are inlined many levels deep.
fn main() {
    let count = std::env::args().count() as u64 * 1000;
    let total: u64 = (0..count).filter(|n| n % 3 == 1).map(|n| n * n).sum();
    println!("{}", total);
}
