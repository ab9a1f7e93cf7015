// See named_data.c.
pub struct Body {
    pub x: f64,
    pub y: f64,
    pub mass: f64,
}

pub struct World {
    pub bodies: Vec<Body>,
    pub steps: u64,
}

#[inline(never)]
#[no_mangle]
pub fn total(v: &[u64]) -> u64 {
    v.iter().fold(0, |sum, x| sum.wrapping_mul(31) ^ x) // names: v[] also: *x
}

#[inline(never)]
#[no_mangle]
pub fn weigh(world: &mut World, i: usize) -> f64 {
    world.steps += 1; // names: world.steps
    world.bodies[i].mass // names: world.bodies[].mass also: world.bodies.len world.bodies.pointer
}

#[inline(never)]
#[no_mangle]
pub fn scale(to: &mut [f64], from: &Vec<f64>) {
    for i in 0..to.len() {
        to[i] = 2.0 * from[i]; // names: to[] from[] also: from.len from.pointer
    }
}

fn main() {
    let count = std::env::args().count();
    let mut world = World { bodies: vec![Body { x: 0.0, y: 0.0, mass: 1.0 }], steps: 0 };
    let mut to = vec![0.0; count];
    scale(&mut to, &vec![1.0; count]);
    println!("{} {} {}", total(&vec![1; count]), weigh(&mut world, count - 1), to[0]);
}
