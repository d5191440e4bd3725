//! Benchmarks whole runs on other formats than glTF, beside gltfpack for scans and beside Blender for FBX.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use fastrand::Rng;

use super::model::Mesh;
use super::process::{Cost, cost_of};
use super::tools::{Tool, run_both};
use super::{generate, table};

const FLAGS: &str = "-cc";
/// A scan with this many quads along each side is an OBJ of 1 GB.
const SCAN_SIDE: u32 = 2110;
const FBX_SIDE: u32 = 700;
const GLB_TO_FBX: &str = "import_scene.gltf(filepath=sys.argv[1]); bpy.ops.export_scene.fbx(filepath=sys.argv[2])";
const FBX_TO_GLB: &str = "wm.fbx_import(filepath=sys.argv[1]); bpy.ops.export_scene.gltf(filepath=sys.argv[2])";
const HEADER: [&str; 6] = ["Input", "Size", "Time", "Peak memory", "Time for ten times the size", "Memory for it"];

type Writer = fn(&Mesh, &mut dyn Write) -> io::Result<()>;

/// `models` may include FBX files, which are measured too.
pub(crate) fn run(tools: &[Tool; 2], models: &[PathBuf], folder: &Path, repeat: usize) -> Result<()> {
    let with_tenth =
        |side: u32| [side, (side * side / 10).isqrt()].map(|side| generate::torus(side, 0.5, &mut Rng::with_seed(1)));
    let scans = with_tenth(SCAN_SIDE);
    let mut rows = Vec::new();
    let mut peer = None;
    for (format, write) in [("obj", write_obj as Writer), ("ply", write_ply), ("stl", write_stl)] {
        let file = folder.join("scan").with_extension(format);
        let store = |mesh: &Mesh| -> io::Result<()> {
            let mut writer = BufWriter::new(File::create(&file)?);
            write(mesh, &mut writer)?;
            writer.into_inner()?.sync_all()
        };
        store(&scans[1])?;
        let tenth = best_of(repeat, || tools[0].run(&file, FLAGS))?;
        store(&scans[0])?;
        // gltfpack reads only the OBJ.
        let [ours, theirs] = match peer {
            Some(peer) => [best_of(repeat, || tools[0].run(&file, FLAGS))?, peer],
            None => run_both(tools, &file, FLAGS, repeat)?,
        };
        peer = Some(theirs);
        rows.push(row(&file, [ours, theirs], Some(tenth))?);
        std::fs::remove_file(file)?;
    }
    table::print("Scans with `-cc`, gltfpack-rs / gltfpack on the OBJ", HEADER, rows);

    let Some(python) = env::var_os("BLENDER_PYTHON") else {
        eprintln!("Left out FBX: set BLENDER_PYTHON to the path of a Python that has the module bpy.");
        return Ok(());
    };
    let blender = |script: &str, from: &Path, to: &Path| {
        let script = format!("import bpy, sys; bpy.ops.wm.read_factory_settings(use_empty=True); bpy.ops.{script}");
        cost_of(Command::new(&python).arg("-c").arg(script).args([from, to]))
    };
    let compare = |file: &Path, tenth: Option<Cost>| {
        let ours = best_of(repeat, || tools[0].run(file, FLAGS))?;
        row(file, [ours, best_of(repeat, || blender(FBX_TO_GLB, file, &tools[1].output))?], tenth)
    };
    let file = folder.join("scan.fbx");
    let [whole, tenth] = with_tenth(FBX_SIDE);
    blender(GLB_TO_FBX, &generate::write_mesh(tenth, folder, "scan")?, &file)?;
    let tenth = best_of(repeat, || tools[0].run(&file, FLAGS))?;
    blender(GLB_TO_FBX, &generate::write_mesh(whole, folder, "scan")?, &file)?;
    let named =
        models.iter().filter(|model| model.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("fbx")));
    let rows = [compare(&file, Some(tenth))].into_iter().chain(named.map(|model| compare(model, None)));
    table::print(
        "FBX with `-cc`, gltfpack-rs / Blender's import and export",
        HEADER,
        rows.collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}

fn best_of(repeat: usize, run: impl Fn() -> Result<Cost>) -> Result<Cost> {
    (1..repeat).try_fold(run()?, |best, _| Ok(best.min(run()?)))
}

fn row(file: &Path, [ours, peer]: [Cost; 2], tenth: Option<Cost>) -> Result<[String; 6]> {
    let growth =
        |of: fn(Cost) -> f64| tenth.map_or(String::new(), |tenth| format!("{:.1} times", of(ours) / of(tenth)));
    let cell =
        |[ours, peer]: [f64; 2], unit: &str| format!("{ours:.0} / {peer:.0} {unit} = {}", table::ratio(ours / peer));
    Ok([
        file.file_name().unwrap_or_default().display().to_string(),
        format!("{:.1} MB", file.metadata()?.len() as f64 / 1e6),
        cell([ours, peer].map(|cost| cost.seconds * 1e3), "ms"),
        cell([ours, peer].map(|cost| cost.peak_bytes / 1e6), "MB"),
        growth(|cost| cost.seconds),
        growth(|cost| cost.peak_bytes),
    ])
}

fn write_obj(mesh: &Mesh, to: &mut dyn Write) -> io::Result<()> {
    mesh.positions.iter().try_for_each(|[x, y, z]| writeln!(to, "v {x:.6} {y:.6} {z:.6}"))?;
    mesh.uvs.iter().try_for_each(|[u, v]| writeln!(to, "vt {u:.6} {v:.6}"))?;
    mesh.normals.iter().try_for_each(|[x, y, z]| writeln!(to, "vn {x:.6} {y:.6} {z:.6}"))?;
    let mut faces = mesh.indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|vertex| vertex + 1));
    faces.try_for_each(|[a, b, c]| writeln!(to, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}"))
}

fn write_floats(values: &[f32], to: &mut dyn Write) -> io::Result<()> {
    values.iter().try_for_each(|value| to.write_all(&value.to_le_bytes()))
}

fn write_ply(mesh: &Mesh, to: &mut dyn Write) -> io::Result<()> {
    writeln!(to, "ply\nformat binary_little_endian 1.0\nelement vertex {}", mesh.positions.len())?;
    ["x", "y", "z", "nx", "ny", "nz", "s", "t"].iter().try_for_each(|name| writeln!(to, "property float {name}"))?;
    writeln!(to, "element face {}\nproperty list uchar uint vertex_indices\nend_header", mesh.indices.len() / 3)?;
    for ((position, normal), uv) in mesh.positions.iter().zip(&mesh.normals).zip(&mesh.uvs) {
        [&position[..], normal, uv].into_iter().try_for_each(|values| write_floats(values, to))?;
    }
    for triangle in mesh.indices.chunks(3) {
        to.write_all(&[3])?;
        triangle.iter().try_for_each(|vertex| to.write_all(&vertex.to_le_bytes()))?;
    }
    Ok(())
}

fn write_stl(mesh: &Mesh, to: &mut dyn Write) -> io::Result<()> {
    to.write_all(&[0; 80])?;
    to.write_all(&(mesh.indices.len() as u32 / 3).to_le_bytes())?;
    for triangle in mesh.indices.chunks(3) {
        write_floats(&[0.0; 3], to)?;
        triangle.iter().try_for_each(|&vertex| write_floats(&mesh.positions[vertex as usize], to))?;
        to.write_all(&[0; 2])?;
    }
    Ok(())
}
