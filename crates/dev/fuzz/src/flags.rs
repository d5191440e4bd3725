//! Generates random command lines.

use fastrand::Rng;

/// The loss of quality that the flags may cause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    /// The flags cause no visible loss.
    None,
    Any,
}

/// These flags cause no visible loss. A command line takes at most one entry of each row, in this order.
const LOSSLESS: &[&[&str]] = &[
    &["--preset plain", "--preset lossless", "--preset gltfpack", "", "", "", "", ""],
    &[
        "-c",
        "-cc",
        "-cc",
        "-cz",
        "-ce khr",
        "--no-compress",
        "-noq",
        "-noq -cc",
        "--draco",
        "--draco -cc",
        "--for any",
        "--for cesium",
        "--for three,blender",
    ],
    &["--effort max"],
    &["-vpn", "-vpf", "-vp 16"],
    &["-vtf", "-vt 16"],
    &["-vnf", "-vn 12"],
    &["-vc 12"],
    &["-vi"],
    &["-kv"],
    &["-kn", "--keep n*"],
    &["-km"],
    &["-ke"],
    &["-mm", "-mi", "-mm -mi", "--apply-transforms", "--keep-scene"],
    &["--drop-unknown"],
    &["--overdraw", "--fifo"],
    &[
        "--meshlets",
        "--meshlets raytrace",
        "--meshlets scan --meshlet-limits 8,8",
        "--cluster-lod --meshlet-limits 16,16",
    ],
    &["--strips", "--extra-indices shadow,adjacency,tessellation,provoking"],
    &["--opacity-maps --opacity-level 2", "--opacity-maps 2 --opacity-level 3"],
    &["-ac", "--keep-keys", "-af 0", "-at 20 -ar 16 -as 20"],
    &["--png", "--palette", "--unpack-textures"],
    &["--lods 0.5,0.2"],
    &["--center bottom", "--scale 0.01 --up-axis z", "--rotate 10,20,30", "--metal-rough", "--unlit"],
];

const LOSSY: &[&[&str]] = &[
    &["-si 0.5", "-si 0.1 -sa", "-si 0.3 -sp -sv", "-si 0 -se 1 -slb", "--triangle-budget 40", "--simplify-to-error"],
    &[
        "--remesh 8",
        "--mesh-rule m*=ratio=0.2,bits=6",
        "--weld-tolerance 0.05",
        "--size-budget 8kB",
        "--target-psnr 30 --screen-size 64",
    ],
    &["-vp 1 -vt 1 -vn 1 -vc 1", "-vp 8 -vn 4"],
    &["-gn 30", "-gt", "-gn 80 -gt"],
    &["-af 10", "-at 2 -ar 4 -as 2", "--animations clip0"],
    &["-tc", "-tu", "-tw", "--jpeg", "-tc -tu normal --texture-fallback", "-tw --texture-psnr 30"],
    &["--basis-encoder reference"],
    &["-ts 0.3", "-tl 4", "-tp", "-tfy"],
    &["--atlas", "--atlas 64", "--bake --bake-size 64", "--bake-occlusion --bake-size 64", "--remove-hidden"],
    &["--keep-invalid"],
];

pub(crate) fn random(rng: &mut Rng, loss: Loss) -> String {
    let rows = LOSSLESS.iter().chain(LOSSY.iter().filter(|_| loss == Loss::Any));
    let probability = [0.1, 0.25, 0.5][rng.usize(..3)];
    let chosen = rows.map(|row| if rng.f32() < probability { row[rng.usize(..row.len())] } else { "" });
    Vec::from_iter(chosen.filter(|words| !words.is_empty())).join(" ")
}
