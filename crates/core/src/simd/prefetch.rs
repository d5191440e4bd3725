//! A hint to the processor's cache.

#![allow(unsafe_code)]

/// Starts to load a value of up to 64 bytes, and does not wait for it.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    line(start);
    if size_of::<T>() > align_of::<T>() {
        line(start.wrapping_add(size_of::<T>() - 1));
    }
}

#[inline(always)]
#[allow(unused_variables, reason = "other processors get no hint")]
fn line(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address, std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
