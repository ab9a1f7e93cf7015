// What the planted programs in Rust share. See planted.h.
#![allow(dead_code)]

pub use std::hint::black_box as input;

extern "C" {
    fn clock() -> i64;
}

fn cpu_seconds() -> f64 {
    unsafe { clock() as f64 * 1e-6 }
}

pub fn random_below(count: usize, limit: usize) -> Vec<u32> {
    let mut state = 1u64;
    let next = |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (((state >> 32) * limit as u64) >> 32) as u32
    };
    (0..count).map(next).collect()
}

pub fn repeat<T>(trips: usize, iterations: usize, mut round: impl FnMut() -> T) {
    let start = cpu_seconds();
    let wanted = (2.5 * start).max(0.25);
    let mut rounds = 0;
    while cpu_seconds() - start < wanted {
        for _ in 0..1 + rounds / 8 {
            input(input(&mut round)());
            rounds += 1;
        }
    }
    let ns = (cpu_seconds() - start) * 1e9 / rounds as f64;
    println!("{{\"round_ns\": {ns}, \"trips\": {trips}, \"iterations\": {iterations}}}");
}
