//! What the program needs under WASI, to have a working folder and to be safe on several threads.
#![allow(unsafe_code, reason = "an allocator, and a wrapper around a function of the C library")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::{memory_grow, memory_size};
use std::ffi::{c_char, c_int};
use std::sync::{Mutex, PoisonError};

use crate::failure::{Failure, Outcome};

/// Takes the working folder and the one for temporary files from the host, which names them.
pub(crate) fn adopt_host_folders() -> Outcome {
    _ = tempfile::env::override_temp_dir(std::env::var_os("TMPDIR").unwrap_or_default().as_ref());
    let Some(folder) = std::env::var_os("PWD") else { return Ok(()) };
    std::env::set_current_dir(&folder).map_err(|error| Failure::at(folder.as_ref(), error))
}

unsafe extern "C" {
    #[link_name = "__real___wasilibc_find_relpath_alloc"]
    fn find_relative_path(
        path: *const c_char,
        prefix: *mut *const c_char,
        buffer: *mut *mut c_char,
        buffer_size: *mut usize,
        may_grow: c_int,
    ) -> c_int;
}

/// The C library joins relative paths to the working folder in one buffer for all threads, so they have to take turns. The
/// linker's `--wrap` in `.cargo/config.toml` sends its calls here.
#[unsafe(export_name = "__wrap___wasilibc_find_relpath_alloc")]
unsafe extern "C" fn find_relative_path_locked(
    path: *const c_char,
    prefix: *mut *const c_char,
    buffer: *mut *mut c_char,
    buffer_size: *mut usize,
    may_grow: c_int,
) -> c_int {
    static LOCK: Mutex<()> = Mutex::new(());
    let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the arguments are those with which the C library called this function.
    unsafe { find_relative_path(path, prefix, buffer, buffer_size, may_grow) }
}

const PAGE: usize = 1 << 16;

#[global_allocator]
static ALLOCATOR: SharedMemory = SharedMemory;

/// The system's allocator, for a memory that other threads grow.
///
/// V8 tells a thread of the new size only after a while, and until then traps on copying into the new pages.
struct SharedMemory;

// SAFETY: every block comes from `System` and goes back to it, with the caller's own layout. The provided methods zero and
// copy a block only after `alloc` has returned it.
unsafe impl GlobalAlloc for SharedMemory {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        let block = unsafe { System.alloc(layout) };
        if (block.addr() + layout.size()).div_ceil(PAGE) > memory_size::<0>() {
            // Growing by nothing updates the size.
            memory_grow::<0>(0);
        }
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
