//! What npm and Python call the targets that have packages.

pub(super) struct Platform {
    /// The targets of the platform start with this.
    target: &'static str,
    /// These are Node's `process.platform` and `process.arch`.
    pub(super) os: &'static str,
    pub(super) cpu: &'static str,
    /// These are the platform tags of the wheel. The program is static on Linux, so it runs with any C library.
    pub(super) wheel_tags: &'static [&'static str],
}

pub(super) const PLATFORMS: [Platform; 5] = [
    Platform {
        target: "x86_64-unknown-linux",
        os: "linux",
        cpu: "x64",
        wheel_tags: &["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    },
    Platform {
        target: "aarch64-unknown-linux",
        os: "linux",
        cpu: "arm64",
        wheel_tags: &["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    },
    Platform { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64", wheel_tags: &["macosx_10_12_x86_64"] },
    Platform { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64", wheel_tags: &["macosx_11_0_arm64"] },
    Platform { target: "x86_64-pc-windows", os: "win32", cpu: "x64", wheel_tags: &["win_amd64"] },
];

impl Platform {
    pub(super) fn of(target: &str) -> Option<&'static Self> {
        PLATFORMS.iter().find(|platform| target.starts_with(platform.target))
    }

    pub(super) fn npm_name(&self) -> String {
        format!("{}-{}-{}", super::NAME, self.os, self.cpu)
    }
}
