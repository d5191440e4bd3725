//! A reader of `GPRS_meshlets` and `GPRS_cluster_lod` that follows only `docs/extensions`, and asserts each rule there.

use std::ops::Range;

use glam::DVec3;

use crate::support::*;

const NONE: u32 = u32::MAX;

pub(crate) type Triangle = [u32; 3];

pub(crate) struct Meshlet {
    pub(crate) vertex_count: usize,
    pub(crate) triangles: Vec<Triangle>,
    pub(crate) axis: DVec3,
    pub(crate) cutoff: f64,
    pub(crate) apex: DVec3,
}

/// The bounding sphere and the error of a cluster group or a hierarchy node.
pub(crate) struct Bound {
    pub(crate) centre: DVec3,
    pub(crate) radius: f64,
    error: f32,
    number: u32,
    children: Range<usize>,
}

pub(crate) struct Clustered {
    pub(crate) positions: Vec<DVec3>,
    /// These are the meshlets of all levels.
    pub(crate) meshlets: Vec<Meshlet>,
    pub(crate) finest_count: usize,
    pub(crate) level_count: usize,
    clusters: Vec<[u32; 2]>,
    groups: Vec<Bound>,
    nodes: Vec<Bound>,
}

fn records<const N: usize>(bytes: &[u8]) -> Vec<[u32; N]> {
    assert_eq!(bytes.len() % (4 * N), 0);
    let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    words.as_chunks().0.to_vec()
}

fn float(word: u32) -> f64 {
    f32::from_bits(word).into()
}

fn vector(words: [u32; 3]) -> DVec3 {
    words.map(float).into()
}

fn assert_follows_schema(json: &Value, name: &str) {
    let path = format!("{}/../../docs/extensions/{name}", env!("CARGO_MANIFEST_DIR"));
    let schema: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(list(&schema["required"]).iter().all(|key| json.get(key.as_str().unwrap()).is_some()), "{json}");
    for (key, value) in json.as_object().unwrap() {
        let rule = &schema["properties"][key];
        match rule["$ref"].as_str() {
            Some(name) => assert_follows_schema(value, name),
            None if key == "extras" => assert!(rule.is_object()),
            None => assert!(rule["type"] == "integer" && value.as_u64() >= rule["minimum"].as_u64(), "{key}"),
        }
    }
}

/// Returns the triangles sorted, each in its smallest rotation.
pub(crate) fn canonical(triangles: impl IntoIterator<Item = Triangle>) -> Vec<Triangle> {
    let mut sorted = Vec::from_iter(triangles.into_iter().map(least_rotation));
    sorted.sort_unstable();
    sorted
}

pub(crate) fn least_rotation([a, b, c]: Triangle) -> Triangle {
    [a, b, c].min([b, c, a]).min([c, a, b])
}

impl Clustered {
    pub(crate) fn read(model: &Model, primitive: &Value) -> Self {
        let finest = &primitive["extensions"]["GPRS_meshlets"];
        let lod = primitive["extensions"].get("GPRS_cluster_lod");
        for (name, json) in [("GPRS_meshlets", Some(finest)), ("GPRS_cluster_lod", lod)] {
            let Some(json) = json else { continue };
            assert_follows_schema(json, &format!("{name}.schema.json"));
            assert!(model.uses(name) && !list(&model["extensionsRequired"]).contains(&json!(name)));
        }
        let view = |link: &Value| {
            let json = model.follow("bufferViews", link);
            assert!(json.get("byteStride").is_none() && json.get("target").is_none());
            model.view(link)
        };
        let sets = Vec::from_iter([finest].into_iter().chain(lod.and_then(|lod| lod.get("coarse"))));
        assert!(
            sets.iter()
                .all(|set| ["meshlets", "cones"].map(|key| view(&set[key]).len()) == [32 * index(&set["count"]); 2])
        );
        let joined = |key: &str| sets.iter().flat_map(|set| view(&set[key])).copied().collect::<Vec<u8>>();
        let positions = model.values(&primitive["attributes"]["POSITION"]);
        let positions = Vec::from_iter(positions.iter().map(|position| DVec3::from_slice(position)));

        let vertices = records::<1>(&joined("vertices"));
        let bytes = joined("triangles");
        let mut ends = [0; 2];
        let meshlet = |([first, vertex_count, start, count, x, y, z, radius], cone): ([u32; 8], [u32; 8])| {
            assert!([first, start] == ends && vertex_count <= 256 && (1..=512).contains(&count) && cone[7] == 0);
            ends = [first + vertex_count, start + (3 * count).next_multiple_of(4)];
            let meshlet_vertices = vertices[first as usize..ends[0] as usize].as_flattened();
            let (corners, padding) = bytes[start as usize..ends[1] as usize].split_at(3 * count as usize);
            assert!(padding.iter().all(|&byte| byte == 0));
            assert!(
                meshlet_vertices
                    .iter()
                    .all(|&vertex| positions[vertex as usize].distance(vector([x, y, z])) <= float(radius))
            );
            let triangle = |corners: &[u8; 3]| corners.map(|corner| meshlet_vertices[usize::from(corner)]);
            let [axis, apex] = [0, 4].map(|i| vector([cone[i], cone[i + 1], cone[i + 2]]));
            assert!((axis.length() - 1.0).abs() < 1e-6);
            let triangles = corners.as_chunks().0.iter().map(triangle).collect();
            Meshlet { vertex_count: meshlet_vertices.len(), triangles, axis, cutoff: float(cone[3]), apex }
        };
        let meshlets = records(&joined("meshlets")).into_iter().zip(records(&joined("cones"))).map(meshlet).collect();
        assert_eq!(ends, [vertices.len() as u32, bytes.len() as u32]);

        let of_graph = |key: &str| lod.map_or(&[][..], |lod| view(&lod[key]));
        let bound = |[x, y, z, radius, error, number, first, count]: [u32; 8]| Bound {
            centre: vector([x, y, z]),
            radius: float(radius),
            error: f32::from_bits(error),
            number,
            children: first as usize..(first + count) as usize,
        };
        let [groups, nodes] = ["groups", "nodes"].map(|key| records(of_graph(key)).into_iter().map(bound).collect());
        let finest_count = index(&finest["count"]);
        let level_count = lod.map_or(0, |lod| index(&lod["levelCount"]));
        let clusters = records(of_graph("clusters"));
        let clustered = Self { positions, meshlets, finest_count, level_count, clusters, groups, nodes };
        if lod.is_some() {
            clustered.assert_bounds_are_monotonic();
        }
        clustered
    }

    fn assert_bounds_are_monotonic(&self) {
        assert_eq!(self.clusters.len(), self.meshlets.len());
        assert!(self.groups.is_sorted_by_key(|group| group.number));
        assert_eq!(self.groups.last().unwrap().number as usize + 1, self.level_count);
        for (number, &[group, refined]) in self.clusters.iter().enumerate() {
            let bounds = &self.groups[group as usize];
            assert!(bounds.children.contains(&number) && (refined == NONE) == (number < self.finest_count));
            assert!(refined == NONE || refined < group && bounds.encloses(&self.groups[refined as usize]));
            let mut vertices = self.meshlets[number].triangles.iter().flatten();
            assert!(vertices.all(|&vertex| self.positions[vertex as usize].distance(bounds.centre) <= bounds.radius));
        }
        for (number, node) in self.nodes.iter().enumerate() {
            assert!(node.children.clone().all(|child| child > number && node.encloses(&self.nodes[child])));
            assert!(
                node.number == NONE || node.children == (0..0) && node.encloses(&self.groups[node.number as usize])
            );
        }
    }

    pub(crate) fn finest_triangles(&self) -> impl Iterator<Item = Triangle> {
        self.meshlets[..self.finest_count].iter().flat_map(|meshlet| meshlet.triangles.clone())
    }

    pub(crate) fn top(&self) -> &Bound {
        self.groups.last().unwrap()
    }

    /// Returns the clusters to draw in an image that is 1000 pixels and about 53 degrees high. Asserts that traversing
    /// the hierarchy and testing every cluster agree.
    pub(crate) fn cut(&self, camera: DVec3, near: f64, threshold: f64) -> Vec<usize> {
        let is_precise_enough = |bound: &Bound| {
            let distance = (bound.centre.distance(camera) - bound.radius).max(near);
            bound.error < f32::MAX && f64::from(bound.error) * 1000.0 / distance <= threshold
        };
        let is_drawn = |&cluster: &usize| {
            let [group, refined] = self.clusters[cluster];
            !is_precise_enough(&self.groups[group as usize])
                && (refined == NONE || is_precise_enough(&self.groups[refined as usize]))
        };
        let mut stack = Vec::from_iter(0..self.level_count);
        let mut cut = Vec::new();
        while let Some(node) = stack.pop().map(|number| &self.nodes[number]) {
            match node.number {
                _ if is_precise_enough(node) => {}
                NONE => stack.extend(node.children.clone()),
                group => cut.extend(self.groups[group as usize].children.clone().filter(is_drawn)),
            }
        }
        cut.sort_unstable();
        assert_eq!(cut, Vec::from_iter((0..self.clusters.len()).filter(is_drawn)));
        cut
    }
}

impl Bound {
    fn encloses(&self, other: &Self) -> bool {
        self.error >= other.error && self.centre.distance(other.centre) + other.radius <= self.radius
    }
}

impl Meshlet {
    pub(crate) fn faces_away(&self, camera: DVec3) -> bool {
        let view = self.apex - camera;
        self.cutoff > 0.0 && view.dot(self.axis) > (1.0 - self.cutoff * self.cutoff).sqrt() * view.length()
    }
}
