//! Benchmarks simplification against the `meshopt` crate, at equal triangle counts.

use glam::{Vec2, Vec3};
use gltfpack_core::simplify::{self, Options, VertexFlags, Vertices};
use gltfpack_core::{VertexStream, weld};
use gltfpack_testkit::{Surface, SurfacePoint};
use meshopt::{SimplifyOptions, SimplifyVertex};

use super::measure::{Pair, mean_ratio, time_both};
use super::model::{Mesh, Model};
use super::table;

/// Smaller meshes are skipped, since too few triangles would be left to form a surface.
const MIN_TRIANGLES: usize = 2000;
/// At most this many meshes are taken from each model, so that no model outweighs the others.
const MAX_MESHES: usize = 3;
const RATIOS: [f64; 3] = [0.5, 0.1, 0.01];
const SAMPLES: usize = 20_000;
const NORMAL_WEIGHT: f32 = 0.5;
/// This is added to both sides' relative distances and deviations, since ratios of smaller values are noise.
const NOISE_FLOOR: f64 = 1e-5;
const NOTABLY_WORSE: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Plain,
    Attributes,
    Permissive,
    Update,
}

struct Outcome {
    time: Pair,
    triangles: Pair,
    /// The rms distance, the largest distance, and the deviations of normals and of UVs.
    errors: [Pair; 4],
}

pub(crate) fn run(models: &[Model], repeat: usize) {
    let meshes: Vec<&Mesh> = models.iter().flat_map(largest_meshes).collect();
    let modes = [Mode::Plain, Mode::Attributes, Mode::Permissive, Mode::Update];
    let of_mesh = |mesh: &&Mesh| {
        let of_mode = |mode: Mode| {
            let case = Case::new(mesh, mode);
            let source = surface(&case.mesh);
            RATIOS.map(|ratio| case.compare(&source, ratio, repeat))
        };
        modes.map(of_mode)
    };
    let outcomes: Vec<[[Outcome; 3]; 4]> = meshes.iter().map(of_mesh).collect();
    let mut rows = Vec::new();
    for (number, mode) in modes.iter().enumerate() {
        for (at, ratio) in RATIOS.iter().enumerate() {
            let name = format!("{mode:?}, {}%", ratio * 100.0);
            rows.push(row(name, outcomes.iter().map(|of_mesh_by_mode| &of_mesh_by_mode[number][at..=at]).collect()));
        }
    }
    rows.push(row("All".to_owned(), outcomes.iter().map(|of_mesh_by_mode| of_mesh_by_mode.as_flattened()).collect()));
    let header = ["Mode", "Time", "Rms", "Max", "Normals", "UVs", "Worst rms", "Worst max", "Over 1.25", "Short"];
    table::print(&format!("Simplification on one thread, over {} meshes", meshes.len()), header, rows);
}

fn largest_meshes(model: &Model) -> Vec<&Mesh> {
    let mut meshes: Vec<&Mesh> = model.meshes.iter().filter(|mesh| mesh.indices.len() / 3 >= MIN_TRIANGLES).collect();
    meshes.sort_by_key(|mesh| std::cmp::Reverse(mesh.indices.len()));
    meshes.dedup_by_key(|mesh| mesh.indices.len());
    meshes.truncate(MAX_MESHES);
    meshes
}

/// Formats one row from the runs of each mesh. The worst mesh is the one with the worst mean over its runs.
///
/// "Over 1.25" counts the runs in which either distance exceeds 1.25 times the peer's. "Short" counts those that leave
/// more triangles than the peer.
fn row(name: String, meshes: Vec<&[Outcome]>) -> [String; 10] {
    let runs_of_all = || meshes.iter().copied().flatten();
    let [rms, max, normals, uvs] =
        [0, 1, 2, 3].map(|at| table::ratio(mean_ratio(runs_of_all().map(|run| run.errors[at]))));
    let [worst_rms, worst_max] = [0, 1].map(|at| {
        let of_mesh = |runs: &&[Outcome]| mean_ratio(runs.iter().map(|run| run.errors[at]));
        table::ratio(meshes.iter().map(of_mesh).fold(0.0, f64::max))
    });
    let count = |test: fn(&Outcome) -> bool| runs_of_all().filter(|run| test(run)).count().to_string();
    let worse = count(|run| run.errors[..2].iter().any(|error| error.ratio() > NOTABLY_WORSE));
    let time = table::ratio(runs_of_all().map(|run| run.time).sum::<Pair>().ratio());
    [name, time, rms, max, normals, uvs, worst_rms, worst_max, worse, count(|run| run.triangles.ratio() > 1.0)]
}

/// The input that both sides get.
struct Case {
    mode: Mode,
    mesh: Mesh,
    /// A normal and a UV for each vertex.
    attributes: Vec<f32>,
    on_uv_seam: Vec<bool>,
}

impl Case {
    fn new(source: &Mesh, mode: Mode) -> Self {
        let mut mesh = source.clone();
        if mode == Mode::Plain {
            mesh.normals.clear();
            mesh.uvs.clear();
        }
        mesh.normals.resize(mesh.positions.len(), [0.0; 3]);
        mesh.uvs.resize(mesh.positions.len(), [0.0; 2]);
        let remap = weld::exact(&[
            VertexStream::new(&mesh.positions),
            VertexStream::new(&mesh.normals),
            VertexStream::new(&mesh.uvs),
        ]);
        remap.apply_to_indices(&mut mesh.indices);
        mesh.positions = remap.apply_to_vertices(&mesh.positions);
        mesh.normals = remap.apply_to_vertices(&mesh.normals);
        mesh.uvs = remap.apply_to_vertices(&mesh.uvs);
        weld::remove_degenerate_triangles(&mut mesh.indices, &[VertexStream::new(&mesh.positions)]);

        let points = weld::by_position(&mesh.positions);
        let first_uvs = points.apply_to_vertices(&mesh.uvs);
        let on_uv_seam =
            mesh.uvs.iter().zip(points.table()).map(|(uv, &point)| *uv != first_uvs[point as usize]).collect();
        let attributes = mesh.normals.iter().zip(&mesh.uvs).flat_map(|(&[x, y, z], &[u, v])| [x, y, z, u, v]).collect();
        Self { mode, mesh, attributes, on_uv_seam }
    }

    /// Runs both sides. Where the peer stops short of the target, we aim for the count that it reaches.
    fn compare(&self, source: &Surface, ratio: f64, repeat: usize) -> Outcome {
        let target = ((self.mesh.indices.len() / 3) as f64 * ratio) as usize;
        let weights = self.weights(target);
        let mut ours = Mesh::default();
        let mut peer = self.run_peer(&weights, target);
        let reached = (peer.indices.len() / 3).max(1);
        let time =
            time_both(repeat, || ours = self.run_ours(&weights, reached), || peer = self.run_peer(&weights, target));
        let [our_errors, peer_errors] = [&ours, &peer].map(|mesh| errors(source, mesh));
        Outcome {
            time,
            triangles: Pair { ours: (ours.indices.len() / 3) as f64, peer: reached.max(target) as f64 },
            errors: std::array::from_fn(|at| Pair { ours: our_errors[at], peer: peer_errors[at] }),
        }
    }

    fn weights(&self, target: usize) -> [f32; 5] {
        let uv = simplify::uv_weight(&self.mesh.indices, &self.mesh.uvs, target) * NORMAL_WEIGHT;
        let normal = if self.mesh.normals[0] == [0.0; 3] { 0.0 } else { NORMAL_WEIGHT };
        [normal, normal, normal, uv, uv]
    }

    fn run_ours(&self, weights: &[f32], target: usize) -> Mesh {
        let flag = |&on_seam: &bool| if on_seam { VertexFlags::PROTECT } else { VertexFlags::NONE };
        let flags: Vec<VertexFlags> = self.on_uv_seam.iter().map(flag).collect();
        let mut options = Options::default();
        options.permissive = self.mode == Mode::Permissive;
        options.update = self.mode == Mode::Update;
        let vertices =
            Vertices::new(&self.mesh.positions).with_attributes(&self.attributes, weights).with_flags(&flags);
        let result = simplify::simplify(&self.mesh.indices, &vertices, target, &options);
        let mut mesh = Mesh { indices: result.indices, ..self.mesh.clone() };
        let values = result.moved.positions.iter().zip(result.moved.attributes.as_chunks().0);
        for (&vertex, (&position, &values)) in result.moved.vertices.iter().zip(values) {
            set_vertex(&mut mesh, vertex as usize, position, values);
        }
        mesh
    }

    fn run_peer(&self, weights: &[f32], target: usize) -> Mesh {
        let flag = |&on_seam: &bool| if on_seam { SimplifyVertex::Protect } else { SimplifyVertex::None };
        let flags: Vec<SimplifyVertex> = self.on_uv_seam.iter().map(flag).collect();
        let options = if self.mode == Mode::Permissive { SimplifyOptions::Permissive } else { SimplifyOptions::None };
        let mut mesh = self.mesh.clone();
        let stride = size_of_val(weights);
        let count = target * 3;
        let view = self.mesh.peer_view();
        if self.mode == Mode::Plain {
            mesh.indices = meshopt::simplify(&mesh.indices, &view, count, f32::MAX, options, None);
        } else if self.mode == Mode::Update {
            let mut positions = mesh.positions.clone();
            let mut values = self.attributes.clone();
            let indices = &mut mesh.indices;
            let flags = Some(&flags[..]);
            let index_count = meshopt::simplify_with_update(
                indices,
                &mut positions,
                &mut values,
                weights,
                stride,
                flags,
                count,
                f32::MAX,
                options,
                None,
            );
            indices.truncate(index_count);
            for (vertex, (position, &values)) in positions.into_iter().zip(values.as_chunks().0).enumerate() {
                set_vertex(&mut mesh, vertex, position, values);
            }
        } else {
            let indices = &mesh.indices;
            let values = &self.attributes;
            mesh.indices = meshopt::simplify_with_attributes_and_locks(
                indices,
                &view,
                values,
                weights,
                stride,
                &flags,
                count,
                f32::MAX,
                options,
                None,
            );
        }
        mesh
    }
}

fn errors(source: &Surface, simplified: &Mesh) -> [f64; 4] {
    let deviation = source.deviation(&surface(simplified));
    let [rms, max] = [deviation.rms, deviation.max].map(|distance| distance / source.extent() + NOISE_FLOOR);
    let present = |deviation: f64| if deviation > 0.0 { deviation + NOISE_FLOOR } else { f64::NAN };
    [rms, max, present(deviation.normal), present(deviation.uv)]
}

fn set_vertex(mesh: &mut Mesh, vertex: usize, position: [f32; 3], [x, y, z, u, v]: [f32; 5]) {
    mesh.positions[vertex] = position;
    mesh.normals[vertex] = [x, y, z];
    mesh.uvs[vertex] = [u, v];
}

fn surface(mesh: &Mesh) -> Surface {
    let surface_point = |vertex: u32| SurfacePoint {
        position: Vec3::from(mesh.positions[vertex as usize]).as_dvec3(),
        normal: Vec3::from(mesh.normals[vertex as usize]).as_dvec3(),
        uv: Vec2::from(mesh.uvs[vertex as usize]).as_dvec2(),
    };
    Surface::new(mesh.indices.as_chunks().0.iter().map(|triangle| triangle.map(surface_point)).collect(), SAMPLES)
}
