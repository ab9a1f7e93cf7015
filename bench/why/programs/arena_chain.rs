// Follows links between the slots of an arena. The cure visits the slots in order.
// expect: code=pointer-chase name=slot.next
mod planted;
use planted::*;

#[derive(Clone)]
struct Slot {
    next: Option<u32>,
    weight: u64,
}

#[inline(never)]
fn total_weight(slots: &[Slot], mut at: Option<u32>) -> u64 {
    if cfg!(cured) {
        return slots.iter().map(|slot| slot.weight).sum();
    }
    let mut total = 0;
    while let Some(index) = at {
        let slot = &slots[index as usize];
        total += slot.weight; // planted
        at = slot.next; // planted
    }
    total
}

fn main() {
    let count = input(300_000);
    let keys = random_below(count, 1 << 30);
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.sort_unstable_by_key(|&i| keys[i as usize]);
    let mut slots = vec![Slot { next: None, weight: 1 }; count];
    for pair in order.windows(2) {
        slots[pair[0] as usize].next = Some(pair[1]);
    }
    repeat(count, count, || total_weight(&slots, Some(order[0])));
}
