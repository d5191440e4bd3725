//! Warnings that occur more than once.

use crate::support::*;

const MISSING_FILES: [&str; 3] = ["first.mtl", "second.mtl", "third.mtl"];

#[test]
fn repeated_warnings_are_counted_and_verbose_output_lists_them() {
    let folder = Folder::new();
    let statements = MISSING_FILES.map(|name| format!("mtllib {name}\n")).concat();
    folder.write("in/a.obj", statements + "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let printed = |line: &str| {
        let outcome = folder.succeed(line);
        outcome.stdout + &outcome.stderr
    };
    // The second run of the batch takes its warnings from the cache.
    for line in ["-i in/a.obj -o a.glb", "-i in -o dist", "inspect in/a.obj"] {
        let brief = printed(line);
        assert_eq!(MISSING_FILES.map(|name| brief.contains(name)), [true, false, false], "{line}: {brief}");
        assert!(brief.contains("(and 2 more like it, which -v lists)"), "{line}: {brief}");

        let verbose = printed(&format!("{line} -v"));
        assert_eq!(MISSING_FILES.map(|name| verbose.contains(name)), [true; 3], "{line}: {verbose}");
        assert!(!verbose.contains("more like it"), "{line}: {verbose}");
    }
}
