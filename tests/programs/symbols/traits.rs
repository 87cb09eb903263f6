// Most of the time is in the standard library's hash table, on behalf of `count`.
// It runs long enough that one tick during start-up or exit is under 1% of its time.
use std::collections::HashMap;

#[inline(always)]
fn black_box<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

struct Grid;

impl Clone for Grid {
    #[inline(never)]
    fn clone(&self) -> Grid {
        let mut state: u64 = 1;
        let mut left: u64 = if cfg!(debug_assertions) { 40_000_000 } else { 200_000_000 };
        while left > 0 {
            state = black_box(state ^ left);
            left -= 1;
        }
        Grid
    }
}

#[inline(never)]
fn count(items: u64) -> usize {
    let mut table: HashMap<u64, u64> = HashMap::new();
    for item in 0..items {
        *table.entry(item % 5000).or_insert(0) += 1;
    }
    table.len()
}

fn main() {
    black_box(Grid.clone());
    black_box(count(if cfg!(debug_assertions) { 2_000_000 } else { 40_000_000 }));
}
