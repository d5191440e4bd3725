//! Operations on a folder itself, which Windows does not open as it does a file.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

/// Keeps other runs from changing files in `folder` until the result is dropped.
///
/// If the file system has no locks, or another program holds this one for long, the run continues without it.
pub fn lock_folder(folder: &Path) -> Option<File> {
    const TIMEOUT: Duration = Duration::from_secs(10);
    let start = Instant::now();
    loop {
        match try_lock(folder) {
            Err(TryLockError::WouldBlock) if start.elapsed() < TIMEOUT => std::thread::sleep(Duration::from_millis(1)),
            result => return result.ok(),
        }
    }
}

#[cfg(not(windows))]
fn try_lock(folder: &Path) -> Result<File, TryLockError> {
    let folder = File::open(folder).map_err(TryLockError::Error)?;
    folder.try_lock().map(|()| folder)
}

/// Windows locks no folders. The lock is a file that no other program may open, and that goes with its last handle.
#[cfg(windows)]
fn try_lock(folder: &Path) -> Result<File, TryLockError> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let path = folder.join(".gltfpack-rs.lock");
    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    // Access is also denied while the file is being deleted, so only a second failure shows that it is not held.
    let opened = options.open(&path).or_else(|error| if path.exists() { Err(error) } else { options.open(&path) });
    opened.map_err(|error| {
        if is_in_use(&error) && path.exists() { TryLockError::WouldBlock } else { TryLockError::Error(error) }
    })
}

/// Returns whether Windows may have refused an operation because another program has the file open.
pub(super) fn is_in_use(error: &std::io::Error) -> bool {
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

/// Sets the modification time of a folder.
///
/// # Errors
/// If the folder cannot be opened or changed.
#[cfg(feature = "process")]
pub fn set_folder_time(folder: &Path, time: std::time::SystemTime) -> std::io::Result<()> {
    let mut options = File::options();
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;

        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
        options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    }
    options.read(true).open(folder)?.set_modified(time)
}
