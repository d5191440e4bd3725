//! Models that crash the process or run out of memory, and the supervisor that restarts a batch.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

/// Returns a tiny GLB whose accessor needs 12 GB.
fn oversized_model() -> Vec<u8> {
    let accessors = json!([{ "type": "VEC3", "componentType": 5126, "count": 1_000_000_000 }]);
    let meshes = json!([{ "primitives": [{ "attributes": { "POSITION": 0 } }] }]);
    glb(&json!({ "accessors": accessors, "meshes": meshes }))
}

fn run_in_one_gigabyte(folder: &Folder, line: &str) -> Outcome {
    folder.shell(&format!("ulimit -c 0; ulimit -v 1000000; RUST_BACKTRACE=0 $0 {line} --threads 2; exit $?"))
}

fn statuses(folder: &Folder) -> Value {
    list(&folder.json("report.json")["files"]).iter().map(|file| file["status"].clone()).collect()
}

/// A batch whose worker is blocked on its first model, because that prints more warnings than a pipe holds.
struct StuckBatch {
    folder: Folder,
    supervisor: Child,
}

impl StuckBatch {
    fn start() -> Self {
        let folder = Folder::new();
        let missing_file = |number| format!("mtllib {}{number}.mtl\n", "folder/".repeat(200));
        folder.write("stuck.obj", String::from_iter((0..1000).map(missing_file)) + "v 0 0 0\n");
        let mut command = folder.command("-v -i stuck.obj scene.gltf -o dist/ --threads 1 --no-cache -r report.json");
        let mut supervisor = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        supervisor.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        Self { folder, supervisor }
    }

    /// Sends a signal to the worker, and waits until it has died of it.
    ///
    /// A signal takes effect some time after it is sent, and a worker whose log is read until then finishes its model.
    fn end_worker(&self, signal: &str) {
        let children = format!("/proc/{0}/task/{0}/children", self.supervisor.id());
        let worker = std::fs::read_to_string(children).unwrap().trim().parse().unwrap();
        self.send(signal, worker);
        let start = Instant::now();
        while Path::new(&format!("/proc/{worker}")).exists() {
            assert!(start.elapsed() < Duration::from_secs(60), "the worker survived SIG{signal}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn send(&self, signal: &str, process: u32) {
        assert_eq!(self.folder.shell(&format!("kill -{signal} {process}")).status, 0);
    }

    /// Returns the rest of standard error, which ends only when both the supervisor and the worker are gone.
    fn read_log(&mut self) -> String {
        let mut log = String::new();
        self.supervisor.stderr.take().unwrap().read_to_string(&mut log).unwrap();
        log
    }
}

#[test]
fn a_claimed_size_is_refused_before_it_is_allocated() {
    let folder = Folder::new();
    folder.write("huge.glb", oversized_model());
    let outcome = run_in_one_gigabyte(&folder, "-i huge.glb -o out.glb");
    assert!(outcome.status == 1 && outcome.stderr.contains("--max-growth allows"), "{}", outcome.stderr);
}

#[test]
fn a_single_run_aborts_without_memory_and_keeps_the_old_output() {
    const ABORTED: i32 = 128 + 6;
    let folder = Folder::new();
    folder.write("huge.glb", oversized_model());
    folder.write("out.glb", "old");
    let outcome = run_in_one_gigabyte(&folder, "-i huge.glb -o out.glb --max-growth 20GB");
    assert!(outcome.status == ABORTED && outcome.stderr.contains("memory allocation"), "{}", outcome.stderr);
    assert_eq!(folder.read("out.glb"), b"old");
}

#[test]
fn running_out_of_memory_in_a_batch_fails_only_those_models() {
    let folder = Folder::new();
    (0..3).for_each(|number| folder.write(&format!("in/{number}.obj"), "v 0 0 0"));
    folder.write("in/huge.glb", oversized_model());
    folder.write("in/vast.glb", oversized_model());
    let outcome = run_in_one_gigabyte(&folder, "-i in -o dist --max-growth 20GB --no-cache -r report.json");
    assert!(outcome.status == 1 && outcome.stderr.ends_with("error: 2 of 5 models failed\n"), "{}", outcome.stderr);
    assert!(outcome.stdout.contains("in/huge.glb: out of memory"), "{}", outcome.stdout);
    assert_eq!(statuses(&folder), json!(["converted", "converted", "converted", "failed", "failed"]));

    let outputs = ["0.glb", "1.glb", "2.glb"];
    assert_eq!(folder.list("dist"), outputs);
    assert_eq!(Vec::from_iter(folder.json("dist/.gltfpack-rs.json")["models"].as_object().unwrap().keys()), outputs);
}

#[test]
fn a_batch_survives_any_number_of_crashes() {
    let folder = Folder::new();
    folder.write("in/point.obj", "v 0 0 0");
    (0..120).for_each(|number| folder.write(&format!("in/{number}.glb"), oversized_model()));
    let outcome = run_in_one_gigabyte(&folder, "-q -i in -o dist --max-growth 20GB --no-cache");
    assert!(outcome.stderr.ends_with("error: 120 of 121 models failed\n"));
    assert_eq!(folder.list("dist"), ["point.glb"]);
}

#[test]
fn a_worker_that_is_killed_or_crashes_fails_only_its_model() {
    for (signal, cause) in [("KILL", "out of memory or killed (SIGKILL)"), ("ILL", "crashed (SIGILL)")] {
        let mut batch = StuckBatch::start();
        batch.end_worker(signal);
        assert!(batch.read_log().contains(&format!("warning: {cause} in stuck.obj; restarting the batch")), "{cause}");
        assert_eq!(batch.supervisor.wait().unwrap().code(), Some(1));
        assert_eq!(statuses(&batch.folder), json!(["failed", "converted"]));
        assert_eq!(batch.folder.read("dist/scene.glb"), batch.folder.pack("-i scene.gltf").bytes);
    }
}

#[test]
fn a_signal_to_the_supervisor_ends_the_worker_without_a_restart() {
    for (signal, number) in [("TERM", 15), ("KILL", 9)] {
        let mut batch = StuckBatch::start();
        batch.send(signal, batch.supervisor.id());
        assert_eq!(batch.supervisor.wait().unwrap().signal(), Some(number));
        assert!(!batch.read_log().contains("restarting") && !batch.folder.path("report.json").exists());
    }
}
