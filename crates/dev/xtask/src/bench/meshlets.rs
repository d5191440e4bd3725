//! Benchmarks the meshlet builders and their bounds against the `meshopt` crate.

use glam::Vec3;
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::meshlet::{self, DEFAULT_CONE_WEIGHT, Flexible, Limits, Meshlet, Meshlets, Spatial};
use gltfpack_core::order;
use rayon::ThreadPool;

use super::measure::{Pair, mean_ratio, time_both};
use super::model::{Mesh, Model};
use super::table;

/// Smaller meshes are skipped, since they have too few meshlets for a ratio to mean much.
const MIN_TRIANGLES: usize = 1000;
const CAMERAS: usize = 64;
/// The cameras are this many bounding radii from the mesh's centre.
const CAMERA_DISTANCE: f32 = 3.0;
/// This is added to both sides' ratios of culled triangles, since ratios of smaller values are noise.
const CULLING_FLOOR: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Builder {
    Greedy,
    Flexible,
    Spatial,
    Scan,
}

struct Outcome {
    /// The values that [`metrics`] returns, for both sides.
    metrics: [Pair; 5],
    /// The time on one thread, and the time when we use all cores.
    times: [Pair; 2],
}

pub(crate) fn run(models: &[Model], repeat: usize, one_thread: &ThreadPool) {
    let large = |mesh: &&Mesh| mesh.indices.len() / 3 >= MIN_TRIANGLES;
    let largest =
        |model: &Model| model.meshes.iter().filter(large).max_by_key(|mesh| mesh.indices.len()).map(Mesh::welded);
    let meshes: Vec<Mesh> = models.iter().filter_map(largest).collect();
    let mut rows = Vec::new();
    for builder in [Builder::Greedy, Builder::Flexible, Builder::Spatial, Builder::Scan] {
        let outcomes: Vec<Outcome> = meshes.iter().map(|mesh| builder.compare(mesh, repeat, one_thread)).collect();
        rows.extend([row(&format!("{builder:?}"), &outcomes), worst_row(&outcomes)]);
    }
    rows.push(row("Bounds", &meshes.iter().map(|mesh| compare_bounds(mesh, repeat)).collect::<Vec<_>>()));
    let header = ["Builder", "Meshlets", "Vertices", "Culled", "Area cost", "Radius", "Time", "On all cores"];
    table::print(&format!("Meshlets, over the largest mesh of {} models", meshes.len()), header, rows);
}

/// Formats the geometric means of the metrics, and the ratios of the total times.
fn row(name: &str, outcomes: &[Outcome]) -> [String; 8] {
    std::array::from_fn(|column| match column {
        0 => name.to_owned(),
        1..=5 => table::ratio(mean_ratio(outcomes.iter().map(|outcome| outcome.metrics[column - 1]))),
        _ => table::ratio(outcomes.iter().map(|outcome| outcome.times[column - 6]).sum::<Pair>().ratio()),
    })
}

fn worst_row(outcomes: &[Outcome]) -> [String; 8] {
    let ratios = |at: usize| outcomes.iter().map(move |outcome| outcome.metrics[at].ratio());
    std::array::from_fn(|column| match column {
        0 => "  worst mesh".to_owned(),
        3 => table::ratio(ratios(2).fold(f64::NAN, f64::min)),
        1..=5 => table::ratio(ratios(column - 1).fold(f64::NAN, f64::max)),
        _ => String::new(),
    })
}

impl Builder {
    fn compare(self, mesh: &Mesh, repeat: usize, one_thread: &ThreadPool) -> Outcome {
        let mut mesh = mesh.clone();
        if self == Self::Scan {
            order::for_vertex_cache(&mut mesh.indices, mesh.positions.len());
        }
        let mut ours = Meshlets::default();
        let mut peer = None;
        let mut time = || time_both(repeat, || ours = self.ours(&mesh), || peer = Some(self.peer(&mesh)));
        let times = [one_thread.install(&mut time), time()];
        let peer = peer.iter().flat_map(meshopt::Meshlets::iter);
        let peer =
            peer.map(|meshlet| Meshlet { vertices: meshlet.vertices, triangles: meshlet.triangles.as_chunks().0 });
        Outcome { metrics: pairs(&mesh, ours.iter(), peer), times }
    }

    /// Builds our meshlets. The peer's functions also reorder each meshlet, so our time includes that too.
    fn ours(self, Mesh { indices, positions, .. }: &Mesh) -> Meshlets {
        let mut meshlets = match self {
            Self::Greedy => meshlet::greedy(indices, positions, Limits::default(), DEFAULT_CONE_WEIGHT),
            Self::Flexible => meshlet::flexible(indices, positions, &Flexible::default()),
            Self::Spatial => meshlet::spatial(indices, positions, &Spatial::default()),
            Self::Scan => meshlet::scan(indices, Limits::default()),
        };
        meshlets.reorder(0);
        meshlets
    }

    fn peer(self, mesh: &Mesh) -> meshopt::Meshlets {
        let indices = &mesh.indices;
        let view = &mesh.peer_view();
        let Limits { vertices, triangles } = Limits::default();
        match self {
            Self::Greedy => meshopt::build_meshlets(indices, view, vertices, triangles, DEFAULT_CONE_WEIGHT),
            Self::Flexible => {
                let Flexible { limits, min_triangles: min, cone_weight: cone, split_factor } = Flexible::default();
                meshopt::build_meshlets_flex(indices, view, limits.vertices, min, limits.triangles, cone, split_factor)
            }
            Self::Spatial => {
                let Spatial { limits, min_triangles: min, fill_weight } = Spatial::default();
                meshopt::build_meshlets_spatial(indices, view, limits.vertices, min, limits.triangles, fill_weight)
            }
            Self::Scan => meshopt::build_meshlets_scan(indices, mesh.positions.len(), vertices, triangles),
        }
    }
}

/// Compares both sides' spheres and cones for the same meshlets.
fn compare_bounds(mesh: &Mesh, repeat: usize) -> Outcome {
    let meshlets = Builder::Greedy.ours(mesh);
    let bound_all =
        |bound: fn(Meshlet, &Mesh) -> Bounds| meshlets.iter().map(|meshlet| bound(meshlet, mesh)).collect::<Vec<_>>();
    let time = time_both(repeat, || bound_all(our_bounds), || bound_all(peer_bounds));
    let [.., culled, _, radius] = pairs(mesh, meshlets.iter(), meshlets.iter());
    let none = Pair::default();
    Outcome { metrics: [none, none, culled, none, radius], times: [time, none] }
}

type Bounds = (Sphere, Cone);

fn our_bounds(meshlet: Meshlet, mesh: &Mesh) -> Bounds {
    let sphere = meshlet.sphere(&mesh.positions);
    (sphere, meshlet.cone(&mesh.positions, sphere))
}

fn peer_bounds(Meshlet { vertices, triangles }: Meshlet, mesh: &Mesh) -> Bounds {
    let meshlet = meshopt::Meshlet { vertices, triangles: triangles.as_flattened() };
    let bounds = meshopt::compute_meshlet_bounds(meshlet, &mesh.peer_view());
    let cosine = (1.0 - bounds.cone_cutoff * bounds.cone_cutoff).max(0.0).sqrt();
    let cone = Cone { axis: bounds.cone_axis, cosine, apex: bounds.cone_apex };
    (Sphere { centre: bounds.center, radius: bounds.radius }, cone)
}

fn pairs<'a>(
    mesh: &Mesh,
    ours: impl Iterator<Item = Meshlet<'a>>,
    peer: impl Iterator<Item = Meshlet<'a>>,
) -> [Pair; 5] {
    let ours = metrics(mesh, ours, our_bounds);
    let peer = metrics(mesh, peer, peer_bounds);
    std::array::from_fn(|at| Pair { ours: ours[at], peer: peer[at] })
}

/// Returns the number of meshlets, the number of their vertices, the ratio of triangles that cones cull, the surface
/// area heuristic cost of their boxes, and their mean radius.
fn metrics<'a>(
    mesh: &Mesh,
    meshlets: impl Iterator<Item = Meshlet<'a>>,
    bound: fn(Meshlet, &Mesh) -> Bounds,
) -> [f64; 5] {
    let cameras = cameras(Sphere::around_points(&mesh.positions));
    let [mut count, mut vertices, mut culled, mut cost, mut radii] = [0.0; 5];
    for meshlet in meshlets {
        let (sphere, cone) = bound(meshlet, mesh);
        let points = meshlet.vertices.iter().map(|&vertex| Vec3::from(mesh.positions[vertex as usize]));
        let size = (points.clone().fold(Vec3::MIN, Vec3::max) - points.fold(Vec3::MAX, Vec3::min)).as_dvec3();
        count += 1.0;
        vertices += meshlet.vertices.len() as f64;
        culled += (cameras.iter().filter(|&&camera| cone.culls(camera)).count() * meshlet.triangles.len()) as f64;
        cost += (size.x * size.y + size.y * size.z + size.z * size.x) * meshlet.triangles.len() as f64;
        radii += f64::from(sphere.radius);
    }
    [count, vertices, culled / (CAMERAS * mesh.indices.len() / 3) as f64 + CULLING_FLOOR, cost, radii / count]
}

/// Spreads cameras evenly around a sphere, on a Fibonacci spiral.
fn cameras(around: Sphere) -> [[f32; 3]; CAMERAS] {
    let golden_angle = std::f32::consts::PI * (3.0 - 5f32.sqrt());
    std::array::from_fn(|at| {
        let z = 1.0 - (2 * at + 1) as f32 / CAMERAS as f32;
        let (sine, cosine) = (at as f32 * golden_angle).sin_cos();
        let direction = (Vec3::new(cosine, sine, 0.0) * (1.0 - z * z).sqrt()).with_z(z);
        (Vec3::from(around.centre) + direction * around.radius * CAMERA_DISTANCE).into()
    })
}
