//! Finds the entries of a folder by name, in any letter case.
//!
//! The models of a batch often share one large folder, so its listing is kept for the whole process.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;

/// The listings are dropped when there are this many.
const MAX_LISTINGS: usize = 256;
/// The coarsest file systems store times in steps of this length.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

static LISTINGS: LazyLock<Mutex<HashMap<PathBuf, Listing>>> = LazyLock::new(Mutex::default);

struct Listing {
    /// The key is the name in lower case.
    entries: HashMap<String, Vec<OsString>>,
    /// This is when the folder last changed, unless that was so recent that another change might get the same time.
    modified: Option<SystemTime>,
}

fn key(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder.metadata().ok()?.modified().ok()
}

impl Listing {
    fn read(folder: &Path) -> Self {
        let modified = modified(folder).filter(|time| time.elapsed().is_ok_and(|age| age > TIME_RESOLUTION));
        let mut entries = HashMap::<_, Vec<_>>::default();
        for entry in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            entries.entry(key(&entry)).or_default().push(entry);
        }
        Self { entries, modified }
    }

    /// Returns whether the listing still holds for a name. Outputs in the same folder must not outdate all of it.
    fn is_valid_for(&self, folder: &Path, key: &str) -> bool {
        match self.entries.get(key) {
            Some(names) => names.iter().all(|name| folder.join(name).symlink_metadata().is_ok()),
            None => self.modified.is_some() && self.modified == modified(folder),
        }
    }
}

/// Returns the entries of a canonical `folder` whose names differ from `name` at most in letter case.
pub(super) fn matches(folder: &Path, name: &OsStr) -> Vec<OsString> {
    let key = key(name);
    let mut listings = LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    if !listings.get(folder).is_some_and(|listing| listing.is_valid_for(folder, &key)) {
        if listings.len() == MAX_LISTINGS {
            listings.clear();
        }
        listings.insert(folder.to_owned(), Listing::read(folder));
    }
    listings[folder].entries.get(&key).cloned().unwrap_or_default()
}

#[test]
fn a_kept_listing_follows_new_and_renamed_files() {
    let folder = tempfile::tempdir().unwrap();
    let found = || matches(folder.path(), "WOOD.png".as_ref());
    assert!(found().is_empty());
    std::fs::write(folder.path().join("wood.png"), "").unwrap();
    assert_eq!(found(), ["wood.png"]);
    std::fs::remove_file(folder.path().join("wood.png")).unwrap();
    assert!(found().is_empty());
}
