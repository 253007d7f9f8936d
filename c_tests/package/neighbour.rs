//! A second Rust static library, with a standard library, an allocator and an unwinder of its own.

/// The sum of the numbers below `count`, carried out of a panic.
#[unsafe(no_mangle)]
pub extern "C" fn neighbour_sum(count: u32) -> u32 {
    let numbers: Vec<u32> = (0..count).collect();
    let thrown = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(numbers))).unwrap_err();
    thrown.downcast::<Vec<u32>>().map_or(0, |numbers| numbers.iter().sum())
}
