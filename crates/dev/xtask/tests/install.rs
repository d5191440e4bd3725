//! Tests the install script on an archive with a stand-in for each file.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const MAKE_ARCHIVE: &str = "mkdir -p gltfpack-rs-any/man gltfpack-rs-any/completions && cd gltfpack-rs-any &&
    echo program > gltfpack-rs && touch man/gltfpack-rs.1 LICENSE-MIT LICENSE-APACHE THIRD-PARTY-NOTICES.txt &&
    touch completions/gltfpack-rs.bash completions/_gltfpack-rs completions/gltfpack-rs.fish && cd .. &&
    tar -czf gltfpack-rs-any.tar.gz gltfpack-rs-any && sha256sum gltfpack-rs-any.tar.gz > gltfpack-rs-any.tar.gz.sha256";

fn install(folder: &Path, prefix: &str) -> Output {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../install.sh");
    let arguments = ["--target", "any", "--from", ".", "--prefix", prefix];
    Command::new("sh").arg(script).args(arguments).current_dir(folder).output().unwrap()
}

#[test]
fn an_archive_is_installed_only_if_its_checksum_matches() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    assert!(Command::new("sh").args(["-c", MAKE_ARCHIVE]).current_dir(path).status().unwrap().success());
    assert!(install(path, "my tools").status.success());
    assert_eq!(fs::read(path.join("my tools/bin/gltfpack-rs")).unwrap(), b"program\n");
    assert!(path.join("my tools/share/man/man1/gltfpack-rs.1").exists());

    fs::write(path.join("gltfpack-rs-any.tar.gz.sha256"), format!("{:064}  gltfpack-rs-any.tar.gz\n", 0)).unwrap();
    let refusal = install(path, "other");
    assert!(!refusal.status.success() && String::from_utf8(refusal.stderr).unwrap().contains("checksum"));
    assert!(!path.join("other").exists());
}
