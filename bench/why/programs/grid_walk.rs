// Checksums a grid by columns. The cure swaps the loops.
// expect: code=strided-access stride=4096 name=grid[]
mod planted;
use planted::*;

#[inline(never)]
fn checksum(grid: &[u32], width: usize, height: usize) -> u32 {
    let mut sum = 0;
    if cfg!(cured) {
        for y in 0..height {
            for x in 0..width {
                sum ^= grid[y * width + x];
            }
        }
    } else {
        for x in 0..width {
            for y in 0..height {
                sum ^= grid[y * width + x]; // planted
            }
        }
    }
    sum
}

fn main() {
    let (width, height) = input((1024, 1200));
    let grid = random_below(width * height, 1000);
    repeat(height, width * height, || checksum(&grid, width, height));
}
