//! The system's allocator, with huge pages for large blocks.
//!
//! Most arrays are touched once or twice, so faulting them in page by page takes up to a fifth of a run.
#![allow(unsafe_code, reason = "an allocator, and calls into the C library")]

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE: usize = 2 << 20;
const PAGE: usize = 4 << 10;
/// The C library keeps free blocks of up to this size for each thread.
const MAX_CACHED: usize = 1 << 10;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

struct HugePages;

fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() && size >= 2 * HUGE_PAGE {
        // Advice for only part of a mapping would split it, and growing it would then need a copy.
        let header = block.addr() % PAGE;
        // SAFETY: the range is the pages that the block lies on, and this advice changes no content.
        unsafe { libc::madvise(block.wrapping_sub(header).cast(), header + size, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: every block comes from `System` and goes back to it, with the caller's own layout.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.size().max(size) <= MAX_CACHED {
            // The C library would lock the arena that the block came from, which is often that of another thread.
            // SAFETY: the caller vouches for the block and for the new layout, and the two blocks are distinct.
            return unsafe {
                let moved = System.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(size));
                    System.dealloc(block, layout);
                }
                moved
            };
        }
        // SAFETY: as above.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
