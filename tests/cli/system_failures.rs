//! Full disks, closed pipes, signals and concurrent changes.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::*;

fn temporaries(folder: &Folder) -> usize {
    let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().ends_with(".tmp")).count()
}

#[test]
fn a_write_that_fails_halfway_leaves_all_old_files() {
    let folder = Folder::new();
    folder.succeed("-i scene.gltf -o out.gltf -vp 8");
    let old = [folder.read("out.gltf"), folder.read("out.bin")];
    let outcome = folder.shell("ulimit -f 8; exec $0 -i scene.gltf -o out.gltf");
    assert_eq!(outcome.status, 1);
    assert!(outcome.stderr.starts_with("error: out-2.bin: cannot be written: "), "{}", outcome.stderr);
    assert!(old == [folder.read("out.gltf"), folder.read("out.bin")] && temporaries(&folder) == 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_an_error() {
    let folder = Folder::new();
    for line in ["-i scene.gltf -o -", "inspect scene.gltf --json", "-i scene.gltf -o out.glb -r -"] {
        let outcome = folder.shell(&format!("$0 {line} > /dev/full"));
        assert!(outcome.status == 1 && outcome.stderr.contains("No space left"), "{line}: {}", outcome.stderr);
    }
}

#[test]
fn a_closed_pipe_fails_a_model_but_not_a_summary() {
    let folder = Folder::new();
    for (line, status) in [("-i scene.gltf -o -", 1), ("-i scene.gltf -o out.glb", 0)] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(line).stdout(closed).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
    }
}

#[test]
fn a_termination_signal_removes_temporary_files() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let folder = Folder::new();
        folder.write("out.bin", "old");
        // The run stops at the pipe, with the buffer in a temporary file.
        assert_eq!(folder.shell("mkfifo out.gltf").status, 0);
        let mut child = folder.command("-i scene.gltf -o out.gltf").spawn().unwrap();
        while temporaries(&folder) == 0 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        // A test that runs in the background inherits SIGINT as ignored, so SIGTERM always follows.
        folder.shell(&format!("kill -{name} {0}; sleep 0.3; kill -TERM {0}", child.id()));
        assert!([Some(number), Some(15)].contains(&child.wait().unwrap().signal()));
        assert_eq!((temporaries(&folder), folder.read("out.bin")), (0, b"old".to_vec()));
    }
}

#[test]
fn two_runs_on_one_output_leave_the_files_of_one() {
    let folder = Folder::new();
    let lines = ["-q -i scene.gltf -o out.gltf -vp 8", "-q -i scene.gltf -o out.gltf -noq"];
    let files = || [folder.read("out.gltf"), folder.read("out.bin")];
    let alone = lines.map(|line| (folder.succeed(line), files()).1);
    for _ in 0..10 {
        let children = lines.map(|line| folder.command(line).spawn().unwrap());
        assert!(children.map(|mut child| child.wait().unwrap().success()) == [true; 2]);
        assert!(alone.contains(&files()) && temporaries(&folder) == 0);
    }
}

#[test]
fn a_source_that_changes_is_an_error_or_was_read_whole() {
    use std::sync::atomic::{AtomicBool, Ordering};
    let folder = Folder::new();
    let is_done = AtomicBool::new(false);
    let clean = folder.pack("-i scene.gltf").bytes;
    let size = folder.read("scene.bin").len() as u64;
    let buffer = fs::File::options().write(true).open(folder.path("scene.bin")).unwrap();
    let outcomes = std::thread::scope(|scope| {
        scope.spawn(|| {
            // The size alternates around the threshold above which a file is read in chunks.
            for more in
                (0..).map(|step| step % 2 * (9 << 20) + step % 1000).take_while(|_| !is_done.load(Ordering::Relaxed))
            {
                buffer.set_len(size + more).unwrap();
            }
        });
        // On a busy machine, many runs can pass before one overlaps a change.
        let mut outcomes: Vec<Outcome> = Vec::new();
        while outcomes.len() < 20 || (outcomes.len() < 2000 && outcomes.iter().all(|outcome| outcome.status == 0)) {
            outcomes.push(folder.run("-i scene.gltf -o packed.glb"));
        }
        is_done.store(true, Ordering::Relaxed);
        outcomes
    });
    let failures = Vec::from_iter(outcomes.iter().filter(|outcome| outcome.status != 0));
    assert!(!failures.is_empty() && folder.read("packed.glb") == clean);
    assert!(
        failures.iter().all(|run| run.status == 1 && run.stderr.contains("scene.bin: changed while it was being read"))
    );
}
