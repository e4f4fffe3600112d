//! Hints to the system about memory.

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

/// For a large buffer that is about to be filled: on Linux, a page fault for every 4 KiB costs as much as decoding it.
pub fn prefer_huge_pages<T>(buffer: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        use std::ffi::{c_int, c_void};
        const HUGE_PAGE: usize = 2 << 20;
        const MADV_HUGEPAGE: c_int = 14;
        unsafe extern "C" {
            fn madvise(start: *mut c_void, bytes: usize, advice: c_int) -> c_int;
        }
        let start = buffer.as_mut_ptr().cast::<c_void>();
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        let bytes = size_of_val(buffer).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the pages lie inside the buffer, and this advice leaves their contents as they are.
            unsafe { madvise(start.byte_add(skipped), bytes, MADV_HUGEPAGE) };
        }
    }
    let _ = buffer;
}

#[cfg(test)]
mod tests {
    #[test]
    fn huge_pages_hold_what_plain_ones_did() {
        let plain = Vec::from_iter(0..3_000_001u32);
        let mut huge = plain.clone();
        super::prefer_huge_pages(&mut huge[1..]);
        assert!(huge == plain);
    }

    #[test]
    fn what_is_still_in_use_stays_whole() {
        let mut blocks: Vec<Vec<u8>> = (0..=255).map(|value| vec![value; 20_000]).collect();
        blocks.retain(|block| block[0] % 2 == 1);
        super::release_freed_memory();
        assert!(blocks.iter().zip((1..=255).step_by(2)).all(|(block, value)| *block == vec![value; 20_000]));
    }
}
