//! The system's allocator, with huge pages for large blocks and an orderly end when it has no more.
//!
//! Most arrays are touched once or twice, so faulting them in page by page is a good part of a run.
#![allow(unsafe_code, reason = "an allocator, and calls into the C library")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const HUGE_PAGE: usize = 2 << 20;
const PAGE: usize = 4 << 10;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

struct HugePages;

fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        give_up();
    } else if size >= 2 * HUGE_PAGE {
        // Advice for only part of a mapping would split it, and growing it would then need a copy.
        let header = block.addr() % PAGE;
        // SAFETY: the range is the pages that the block lies on, and this advice changes no content.
        unsafe { libc::madvise(block.wrapping_sub(header).cast(), header + size, libc::MADV_HUGEPAGE) };
    }
    block
}

/// Rust would abort. The first call allocates a little, and if that fails too, the next call ends the process.
#[cold]
fn give_up() -> ! {
    const MESSAGE: &[u8] = b"error: out of memory\n";
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Ordering::Relaxed) {
        // The first call may still be at work on another thread.
        std::thread::sleep(Duration::from_secs(5));
        // SAFETY: the pointer and the length are those of a constant.
        unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
    } else {
        gltfpack_rs::out_of_memory();
    }
    // SAFETY: it may be called at any time.
    unsafe { libc::_exit(1) }
}

// SAFETY: every block comes from `System` and goes back to it, with the caller's own arguments.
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
        // SAFETY: as above.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
