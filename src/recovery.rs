//! What the program does when an allocation fails.
//!
//! A failed allocation cannot be unwound, so it ends the process. A batch then starts again in a new process image: the
//! models that were in work run one at a time, and one that runs out of memory by itself fails. The cache makes the models
//! that were done cheap to repeat.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::terminal::{Channel, print};

/// The environment variable that takes the [`History`] to the next start.
const VARIABLE: &str = "GLTFPACK_RS_RESTARTED";
/// Past this, the memory is too small for the batch as a whole.
const MAX_RESTARTS: u32 = 100;

static IN_WORK: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static IS_BATCH: AtomicBool = AtomicBool::new(false);
static HISTORY: LazyLock<History> = LazyLock::new(|| {
    std::env::var(VARIABLE).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
});

/// What the earlier starts of a batch found out. Models are known by the hashes of their paths.
#[derive(Clone, Default, Serialize, Deserialize)]
struct History {
    restarts: u32,
    suspects: Vec<u64>,
    too_large: Vec<u64>,
}

fn key(model: &Path) -> u64 {
    xxh3_64(model.as_os_str().as_encoded_bytes())
}

fn in_work() -> MutexGuard<'static, Vec<PathBuf>> {
    IN_WORK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the model was one of several in work when memory ran out, so that it has to run alone.
pub(crate) fn is_suspect(model: &Path) -> bool {
    HISTORY.suspects.contains(&key(model))
}

/// Whether the model ran out of memory by itself.
pub(crate) fn is_too_large(model: &Path) -> bool {
    HISTORY.too_large.contains(&key(model))
}

/// From now on, running out of memory starts the command again.
pub(crate) fn enable_restarts() {
    LazyLock::force(&HISTORY);
    IS_BATCH.store(true, Ordering::Relaxed);
}

/// Runs `work`, and blames `model` if memory runs out meanwhile.
pub(crate) fn working_on<T>(model: &Path, work: impl FnOnce() -> T) -> T {
    in_work().push(model.to_owned());
    let result = work();
    let mut models = in_work();
    if let Some(at) = models.iter().position(|other| other == model) {
        models.swap_remove(at);
    }
    result
}

/// For the allocator, when it has no more. It returns only if the process has to end, and has then printed the error.
pub fn out_of_memory() {
    // The calling thread may hold the lock itself. The guard is kept, so that no other model starts or ends.
    let attempt = |_| IN_WORK.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(1))).ok();
    let guard = (0..100).find_map(attempt);
    let models = guard.as_deref().map_or(&[][..], Vec::as_slice);
    gltfpack_pipeline::process::abandon_outputs();

    let names = Vec::from_iter(models.iter().map(|model| model.to_string_lossy())).join(", ");
    let problem = if models.is_empty() { "out of memory".to_owned() } else { format!("out of memory in {names}") };
    if IS_BATCH.load(Ordering::Relaxed) && !models.is_empty() && HISTORY.restarts < MAX_RESTARTS {
        print(Channel::Errors, [format!("warning: {problem}; the batch starts again")]);
        let mut history = History { restarts: HISTORY.restarts + 1, ..HISTORY.clone() };
        let blamed = if models.len() == 1 { &mut history.too_large } else { &mut history.suspects };
        blamed.extend(models.iter().map(|model| key(model)));
        restart(&history);
    }
    print(Channel::Errors, [format!("error: {problem}")]);
}

/// Replaces this process by the same command. It returns only if that fails.
fn restart(history: &History) {
    let (Ok(program), Ok(json)) = (std::env::current_exe(), serde_json::to_string(history)) else { return };
    let mut command = std::process::Command::new(program);
    command.args(std::env::args_os().skip(1)).env(VARIABLE, json);
    #[cfg(unix)]
    let _ = std::os::unix::process::CommandExt::exec(&mut command);
}
