//! What the machine has.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Returns the bytes of memory that the container or else the machine has, but no more than a pointer can address.
pub(crate) fn total_memory() -> u64 {
    static TOTAL: LazyLock<u64> = LazyLock::new(|| {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
        let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        if total == 0 { u64::MAX } else { total }.min(usize::MAX as u64)
    });
    *TOTAL
}
