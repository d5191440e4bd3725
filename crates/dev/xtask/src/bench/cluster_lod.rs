//! Benchmarks cluster LOD and partitioning against the `meshopt` crate, with the same limits and each side's defaults.

use gltfpack_core::cluster_lod::{self, ClusterLod, Options};
use gltfpack_core::meshlet::Limits;
use gltfpack_core::simplify::{VertexFlags, Vertices};
use gltfpack_core::{VertexStream, partition, weld};
use meshopt::{ClodCluster, ClodGroup, ClodMesh, SimplifyVertex, VertexDataAdapter};
use rayon::ThreadPool;

use super::cuts::{self, Cluster, Cut};
use super::measure::{Pair, mean_ratio, time_both};
use super::model::{Mesh, Model};
use super::table;

/// Smaller meshes are skipped, since they have only a group or two.
const MIN_TRIANGLES: usize = 10_000;
/// A mesh with more triangles than this is only timed, and gets its own rows.
const MAX_MEASURED: usize = 2_000_000;
const NORMAL_WEIGHTS: [f32; 3] = [0.5; 3];
const GROUP_SIZE: usize = 16;
/// Each mode has a name, whether it is for ray tracing, and whether normals and UV seams count.
const MODES: [(&str, bool, bool); 4] = [
    ("Raster", false, false),
    ("Raster, attributes", false, true),
    ("Ray tracing", true, false),
    ("Ray tracing, attributes", true, true),
];

struct Outcome {
    one_thread: Pair,
    all_cores: Pair,
    /// Our cuts and the peer's.
    cuts: Option<[Vec<Cut>; 2]>,
}

pub(crate) fn run(models: &[Model], repeat: usize, one_thread: &ThreadPool) {
    let largest = models.iter().filter_map(|model| model.meshes.iter().max_by_key(|mesh| mesh.indices.len()));
    let meshes: Vec<&Mesh> = largest.filter(|mesh| mesh.indices.len() / 3 >= MIN_TRIANGLES).collect();
    let (huge, measured): (Vec<&Mesh>, _) = meshes.iter().partition(|mesh| mesh.indices.len() / 3 > MAX_MEASURED);
    let mut rows = Vec::new();
    for meshes in std::iter::once(&measured[..]).chain(huge.chunks(1)).filter(|meshes| !meshes.is_empty()) {
        let triangles: usize = meshes.iter().map(|mesh| mesh.indices.len() / 3).sum();
        for (name, ray_tracing, attributes) in MODES {
            let compare = |mesh: &&Mesh| Case::new(mesh, ray_tracing, attributes).compare(repeat, one_thread);
            let label = format!("{name}: {} with {triangles} triangles", meshes.len());
            rows.push(row(label, &Vec::from_iter(meshes.iter().map(compare))));
        }
    }
    let header = [
        "Meshes",
        "One thread",
        "All cores",
        "At equal rms",
        "At equal max",
        "At equal UVs",
        "Max / stated",
        "The peer's",
    ];
    table::print("Cluster LOD: time, triangles in a cut, and measured over stated error", header, rows);

    let (times, borders): (Vec<Pair>, Vec<Pair>) =
        meshes.iter().map(|mesh| one_thread.install(|| partitions(mesh, repeat))).unzip();
    let [time, border] = [times.into_iter().sum::<Pair>().ratio(), mean_ratio(borders)].map(table::ratio);
    let row = [meshes.len().to_string(), time, border];
    table::print("Partitioning the peer's meshlets", ["Meshes", "Time", "Vertices in several groups"], [row]);
}

/// Formats one row. The last two cells have the geometric mean, and the worst cut in brackets.
fn row(label: String, outcomes: &[Outcome]) -> [String; 8] {
    let time = |of: fn(&Outcome) -> Pair| table::ratio(outcomes.iter().map(of).sum::<Pair>().ratio());
    let cuts = || outcomes.iter().flat_map(|outcome| &outcome.cuts);
    let triangles = |distance: fn(&Cut) -> f64| {
        table::ratio(mean_ratio(cuts().flat_map(|[ours, peer]| cuts::at_equal(distance, ours, peer))))
    };
    let [ours, peer] = [0, 1].map(|side| {
        let pairs = || cuts().flat_map(|cuts| &cuts[side][1..]).map(|cut| Pair { ours: cut.max, peer: cut.stated });
        let worst = pairs().map(Pair::ratio).reduce(f64::max);
        worst.map(|worst| format!("{:.2} ({worst:.1})", mean_ratio(pairs()))).unwrap_or_default()
    });
    let one_thread = time(|outcome| outcome.one_thread);
    let all_cores = time(|outcome| outcome.all_cores);
    [
        label,
        one_thread,
        all_cores,
        triangles(|cut| cut.rms),
        triangles(|cut| cut.max),
        triangles(|cut| cut.uv),
        ours,
        peer,
    ]
}

/// The input that both sides get.
struct Case {
    ray_tracing: bool,
    limits: Limits,
    mesh: Mesh,
    on_uv_seam: Vec<bool>,
}

impl Case {
    fn new(source: &Mesh, ray_tracing: bool, attributes: bool) -> Self {
        let mut mesh = source.clone();
        if !attributes {
            mesh.normals.clear();
            mesh.uvs.clear();
        }
        mesh.uvs.resize(mesh.positions.len(), [0.0; 2]);
        let streams =
            [VertexStream::new(&mesh.positions), VertexStream::new(&mesh.normals), VertexStream::new(&mesh.uvs)];
        let remap = weld::exact(&Vec::from_iter(streams.into_iter().filter(|stream| !stream.is_empty())));
        remap.apply_to_indices(&mut mesh.indices);
        mesh.positions = remap.apply_to_vertices(&mesh.positions);
        mesh.uvs = remap.apply_to_vertices(&mesh.uvs);
        if !mesh.normals.is_empty() {
            mesh.normals = remap.apply_to_vertices(&mesh.normals);
        }
        weld::remove_degenerate_triangles(&mut mesh.indices, &[VertexStream::new(&mesh.positions)]);

        let points = weld::by_position(&mesh.positions);
        let first_uvs = points.apply_to_vertices(&mesh.uvs);
        let on_uv_seam = mesh.uvs.iter().zip(points.table()).map(|(uv, &at)| *uv != first_uvs[at as usize]).collect();
        let limits = Limits { vertices: 64, triangles: if ray_tracing { 64 } else { 124 } };
        Self { ray_tracing, limits, mesh, on_uv_seam }
    }

    fn compare(&self, repeat: usize, one_thread: &ThreadPool) -> Outcome {
        let single_threaded = time_both(repeat, || one_thread.install(|| self.run_ours()), || self.run_peer(|_, _| {}));
        let mesh = &self.mesh;
        let indices = &self.mesh.indices;
        let measure = || {
            let source = cuts::surface(indices.as_chunks().0.iter(), mesh);
            [self.our_clusters(), self.peer_clusters()].map(|clusters| cuts::measure(&clusters, mesh, &source))
        };
        Outcome {
            one_thread: single_threaded,
            all_cores: Pair { ours: time_both(repeat, || self.run_ours(), || {}).ours, ..single_threaded },
            cuts: (indices.len() / 3 <= MAX_MEASURED).then(measure),
        }
    }

    fn weights(&self) -> &[f32] {
        if self.mesh.normals.is_empty() { &[] } else { &NORMAL_WEIGHTS }
    }

    fn run_ours(&self) -> ClusterLod {
        let flag = |&on_seam: &bool| if on_seam { VertexFlags::PROTECT } else { VertexFlags::NONE };
        let flags: Vec<VertexFlags> = self.on_uv_seam.iter().map(flag).collect();
        let vertices = Vertices::new(&self.mesh.positions).with_flags(&flags);
        let vertices = vertices.with_attributes(self.mesh.normals.as_flattened(), self.weights());
        let options = if self.ray_tracing { Options::ray_tracing } else { Options::raster };
        cluster_lod::build(&self.mesh.indices, &vertices, &options(self.limits))
    }

    fn run_peer(&self, mut on_group: impl FnMut(ClodGroup, &[ClodCluster])) {
        let flag = |&on_seam: &bool| if on_seam { SimplifyVertex::Protect } else { SimplifyVertex::None };
        let flags = Vec::from_iter(self.on_uv_seam.iter().map(flag));
        let view = view(&self.mesh);
        let mesh = ClodMesh {
            vertex_attributes: self.mesh.normals.as_flattened(),
            vertex_attributes_stride: size_of_val(self.weights()),
            attribute_weights: self.weights(),
            vertex_lock: Some(&flags),
            ..ClodMesh::new(&self.mesh.indices, &view)
        };
        let config = if self.ray_tracing { meshopt::clod_default_config_rt } else { meshopt::clod_default_config };
        let mut config = config(self.limits.triangles);
        config.max_vertices = self.limits.vertices;
        // We leave the order within a cluster to a later step, so the peer skips it too.
        config.optimize_clusters = false;
        let mut number = -1;
        meshopt::clod_build(config, &mesh, |group, clusters| {
            on_group(group, clusters);
            number += 1;
            number
        });
    }

    fn our_clusters(&self) -> Vec<Cluster> {
        let lod = self.run_ours();
        let error = |group: u32| lod.groups[group as usize].error;
        let errors = lod.clusters.iter().map(|cluster| cluster.refined.map_or(-1.0, error)..error(cluster.group));
        lod.meshlets
            .iter()
            .zip(errors)
            .map(|(meshlet, errors)| Cluster { triangles: meshlet.corners().collect(), errors })
            .collect()
    }

    fn peer_clusters(&self) -> Vec<Cluster> {
        let mut errors = vec![-1.0];
        let mut output = Vec::new();
        self.run_peer(|group, clusters| {
            errors.push(group.simplified.error);
            output.extend(clusters.iter().map(|cluster| Cluster {
                triangles: cluster.indices.as_chunks().0.to_vec(),
                errors: errors[(cluster.refined + 1) as usize]..group.simplified.error,
            }));
        });
        output
    }
}

fn view(mesh: &Mesh) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(&mesh.positions), 12, 0).unwrap()
}

/// Returns the time to partition, and the number of vertices that are in more than one group.
fn partitions(mesh: &Mesh, repeat: usize) -> (Pair, Pair) {
    let Case { mesh, limits, .. } = Case::new(mesh, false, false);
    let meshlets = meshopt::build_meshlets(&mesh.indices, &view(&mesh), limits.vertices, limits.triangles, 0.0);
    let clusters: Vec<&[u32]> = meshlets.iter().map(|meshlet| meshlet.vertices).collect();
    let vertices = clusters.concat();
    let counts = Vec::from_iter(clusters.iter().map(|cluster| cluster.len() as u32));
    let mut ours = Vec::new();
    let mut peer = vec![0; clusters.len()];
    let time = time_both(
        repeat,
        || ours = partition::clusters(&clusters, Some((&mesh.positions).into()), GROUP_SIZE).groups,
        || meshopt::partition_clusters_with_positions(&mut peer, &vertices, &counts, &view(&mesh), GROUP_SIZE),
    );
    let [ours, peer] = [ours, peer].map(|groups| {
        let mut owners = vec![None; mesh.positions.len()];
        let mut is_shared = vec![false; mesh.positions.len()];
        for (cluster, group) in clusters.iter().zip(groups) {
            cluster.iter().for_each(|&at| is_shared[at as usize] |= *owners[at as usize].get_or_insert(group) != group);
        }
        is_shared.into_iter().filter(|&is_shared| is_shared).count() as f64
    });
    (time, Pair { ours, peer })
}
