//! A temporary folder in which the tests run the program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use gltfpack_testkit::*;
pub(crate) use serde_json::{Value, json};

pub(crate) struct Folder(tempfile::TempDir);

pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().expect("no signal"), stdout, stderr }
    }
}

impl Folder {
    /// Creates a folder with a copy of the fixtures.
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).unwrap().flatten() {
            fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
        }
        folder
    }

    /// Also adds `ring.gltf`, `props/crate.GLB` and `props/wall.gltf` to `assets`. Only the wall has an image file.
    pub(crate) fn with_assets() -> Self {
        let folder = Self::new();
        folder.write("assets/props/crate.GLB", folder.pack("-i scene.gltf --preset plain").bytes);
        folder.write("assets/props/wall.png", pictures::png_file(&pictures::photo(32, 32)));
        folder.write("assets/scene.bin", folder.read("scene.bin"));
        folder.write("assets/props/wall.bin", folder.read("scene.bin"));
        folder.edit_scene("assets/ring.gltf", |_| {});
        folder.edit_scene("assets/props/wall.gltf", |json| {
            json["buffers"][0]["uri"] = "wall.bin".into();
            json["images"][0] = json!({ "uri": "wall.png" });
        });
        folder
    }

    /// Returns the sorted paths of all files below a folder, except hidden ones.
    pub(crate) fn list(&self, name: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(name)).sort_by_file_name().into_iter().flatten();
        let files =
            entries.filter(|entry| entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with('.'));
        files
            .map(|file| file.path().strip_prefix(self.path(name)).unwrap().to_string_lossy().replace('\\', "/"))
            .collect()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Writes a copy of `scene.gltf` as `name`, after applying `change`.
    pub(crate) fn edit_scene(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut json = self.json("scene.gltf");
        change(&mut json);
        self.write(name, json.to_string());
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gltfpack-rs"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command.envs(["XDG_CACHE_HOME", "LOCALAPPDATA"].map(|variable| (variable, self.path("user-cache"))));
        command
    }

    pub(crate) fn run(&self, line: &str) -> Outcome {
        Outcome::of(self.command(line))
    }

    /// Runs `line` with `--json`, and returns the exit code and the printed JSON.
    pub(crate) fn run_json(&self, line: &str) -> (i32, Value) {
        let outcome = self.run(&format!("{line} --json"));
        (outcome.status, serde_json::from_str(&outcome.stdout).unwrap())
    }

    /// Runs a shell `script`, in which `$0` is the program.
    #[cfg(unix)]
    pub(crate) fn shell(&self, script: &str) -> Outcome {
        let mut command = Command::new("sh");
        command.current_dir(self.0.path()).args(["-c", script, env!("CARGO_BIN_EXE_gltfpack-rs")]);
        Outcome::of(command)
    }

    #[track_caller]
    pub(crate) fn succeed(&self, line: &str) -> Outcome {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 0, "{line}: {}", outcome.stderr);
        outcome
    }

    /// Runs `line` with a GLB as its output, which must succeed.
    #[track_caller]
    pub(crate) fn pack(&self, line: &str) -> Model {
        self.succeed(&format!("{line} -o packed.glb"));
        Model::new(self.read("packed.glb"))
    }

    /// Runs `line`, which must fail with `status`, and returns its one-line error message.
    #[track_caller]
    pub(crate) fn fail(&self, line: &str, status: i32) -> String {
        let outcome = self.run(line);
        assert_eq!(
            (outcome.status, outcome.stderr.lines().count(), &*outcome.stdout),
            (status, 1, ""),
            "{}",
            outcome.stderr
        );
        outcome.stderr
    }
}
