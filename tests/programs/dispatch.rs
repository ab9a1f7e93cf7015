// Calls through a trait object: nine in ten go to Square.
trait Shape {
    fn area(&self, side: u64) -> u64;
}
struct Square;
struct Strip;
impl Shape for Square {
    fn area(&self, side: u64) -> u64 { side * side }
}
impl Shape for Strip {
    fn area(&self, side: u64) -> u64 { side }
}

#[inline(never)]
fn measure(shapes: &[&dyn Shape], rounds: u64) -> u64 {
    let mut sum = 0;
    for i in 0..rounds {
        sum += shapes[(i % 10 == 0) as usize].area(i & 7); // virtual call
    }
    sum
}

fn main() {
    let rounds = std::env::args().nth(1).unwrap().parse().unwrap();
    std::process::exit((measure(&[&Square, &Strip], rounds) == 1) as i32);
}
