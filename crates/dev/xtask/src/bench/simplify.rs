//! Simplification beside the `meshopt` crate's, to the same triangle counts.

use glam::{Vec2, Vec3};
use gltfpack_core::simplify::{self, Options, VertexFlags, Vertices};
use gltfpack_core::{VertexStream, weld};
use gltfpack_testkit::{Spot, Surface};
use meshopt::{SimplifyOptions, SimplifyVertex};

use super::measure::{Pair, mean_ratio, race};
use super::model::{Mesh, Model};
use super::table;

/// A smaller mesh would have too few triangles left to be a surface.
const MIN_TRIANGLES: usize = 2000;
/// Of each model, so that none outweighs the others.
const MAX_MESHES: usize = 3;
const RATIOS: [f64; 3] = [0.5, 0.1, 0.01];
const SAMPLES: usize = 20_000;
const NORMAL_WEIGHT: f32 = 0.5;
/// Is added to both sides' distances as a share of the mesh, and to their deviations. Below it, a ratio is noise.
const FLOOR: f64 = 1e-5;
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
    /// The rms and the greatest distance, and the deviations of normals and UVs.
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
            rows.push(row(name, outcomes.iter().map(|all| &all[number][at..=at]).collect()));
        }
    }
    rows.push(row("All".to_owned(), outcomes.iter().map(|all| all.as_flattened()).collect()));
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

/// Takes the runs of each mesh. The worst mesh is judged by the mean of its runs. "Over 1.25" counts the runs in which
/// either distance is, and "Short" those that leave more triangles than the peer.
fn row(name: String, meshes: Vec<&[Outcome]>) -> [String; 10] {
    let all = || meshes.iter().copied().flatten();
    let [rms, max, normals, uvs] = [0, 1, 2, 3].map(|at| table::ratio(mean_ratio(all().map(|run| run.errors[at]))));
    let [worst_rms, worst_max] = [0, 1].map(|at| {
        let of_mesh = |runs: &&[Outcome]| mean_ratio(runs.iter().map(|run| run.errors[at]));
        table::ratio(meshes.iter().map(of_mesh).fold(0.0, f64::max))
    });
    let count = |test: fn(&Outcome) -> bool| all().filter(|run| test(run)).count().to_string();
    let worse = count(|run| run.errors[..2].iter().any(|error| error.ratio() > NOTABLY_WORSE));
    let time = table::ratio(all().map(|run| run.time).sum::<Pair>().ratio());
    [name, time, rms, max, normals, uvs, worst_rms, worst_max, worse, count(|run| run.triangles.ratio() > 1.0)]
}

/// What both sides are given.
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
            (mesh.normals, mesh.uvs) = Default::default();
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
        (mesh.normals, mesh.uvs) = (remap.apply_to_vertices(&mesh.normals), remap.apply_to_vertices(&mesh.uvs));
        weld::remove_degenerate_triangles(&mut mesh.indices, &[VertexStream::new(&mesh.positions)]);

        let points = weld::by_position(&mesh.positions);
        let first_uvs = points.apply_to_vertices(&mesh.uvs);
        let on_uv_seam =
            mesh.uvs.iter().zip(points.table()).map(|(uv, &point)| *uv != first_uvs[point as usize]).collect();
        let attributes = mesh.normals.iter().zip(&mesh.uvs).flat_map(|(&[x, y, z], &[u, v])| [x, y, z, u, v]).collect();
        Self { mode, mesh, attributes, on_uv_seam }
    }

    /// Where the peer stops short of the target, its count is ours.
    fn compare(&self, source: &Surface, ratio: f64, repeat: usize) -> Outcome {
        let target = ((self.mesh.indices.len() / 3) as f64 * ratio) as usize;
        let weights = self.weights(target);
        let mut ours = Mesh::default();
        let mut peer = self.by_peer(&weights, target);
        let reached = (peer.indices.len() / 3).max(1);
        let time = race(repeat, || ours = self.by_us(&weights, reached), || peer = self.by_peer(&weights, target));
        let [own, other] = [&ours, &peer].map(|mesh| errors(source, mesh));
        Outcome {
            time,
            triangles: Pair { ours: (ours.indices.len() / 3) as f64, peer: reached.max(target) as f64 },
            errors: std::array::from_fn(|at| Pair { ours: own[at], peer: other[at] }),
        }
    }

    fn weights(&self, target: usize) -> [f32; 5] {
        let uv = simplify::uv_weight(&self.mesh.indices, &self.mesh.uvs, target) * NORMAL_WEIGHT;
        let normal = if self.mesh.normals[0] == [0.0; 3] { 0.0 } else { NORMAL_WEIGHT };
        [normal, normal, normal, uv, uv]
    }

    fn by_us(&self, weights: &[f32], target: usize) -> Mesh {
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

    fn by_peer(&self, weights: &[f32], target: usize) -> Mesh {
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
            let left = meshopt::simplify_with_update(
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
            indices.truncate(left);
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
    let [rms, max] = [deviation.rms, deviation.max].map(|distance| distance / source.extent() + FLOOR);
    let present = |deviation: f64| if deviation > 0.0 { deviation + FLOOR } else { f64::NAN };
    [rms, max, present(deviation.normal), present(deviation.uv)]
}

fn set_vertex(mesh: &mut Mesh, vertex: usize, position: [f32; 3], [x, y, z, u, v]: [f32; 5]) {
    mesh.positions[vertex] = position;
    mesh.normals[vertex] = [x, y, z];
    mesh.uvs[vertex] = [u, v];
}

fn surface(mesh: &Mesh) -> Surface {
    let spot = |vertex: u32| Spot {
        position: Vec3::from(mesh.positions[vertex as usize]).as_dvec3(),
        normal: Vec3::from(mesh.normals[vertex as usize]).as_dvec3(),
        uv: Vec2::from(mesh.uvs[vertex as usize]).as_dvec2(),
    };
    Surface::new(mesh.indices.as_chunks().0.iter().map(|triangle| triangle.map(spot)).collect(), SAMPLES)
}
