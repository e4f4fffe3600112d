//! Gives freed memory back to the system.

/// glibc keeps what each thread has freed, so one stage's memory would add to the next one's. Other systems return
/// it by themselves.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's own signature. The call takes the heap's locks, and touches only free pages.
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_still_in_use_stays_whole() {
        let mut blocks: Vec<Vec<u8>> = (0..=255).map(|value| vec![value; 20_000]).collect();
        blocks.retain(|block| block[0] % 2 == 1);
        super::release_freed_memory();
        assert!(blocks.iter().zip((1..=255).step_by(2)).all(|(block, value)| *block == vec![value; 20_000]));
    }
}
