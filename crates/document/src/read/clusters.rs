//! From `GPRS_meshlets` and `GPRS_cluster_lod` to [`Clusters`].

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::buffers::Views;
use super::{ensure, parse_extension};
use crate::extensions::{CLUSTER_LOD, MESHLETS};
use crate::schema::{self, Uint};
use crate::{Bytes, Clusters, Document, Error, LodBuffers, MeshletBuffers, Owner, Result, Warnings};

/// Moves both extensions into the geometry, and returns the buffer views that they used. Invalid meshlets are dropped
/// with a warning, since they can be rebuilt.
pub(super) fn load(document: &mut Document, views: &Views, warnings: &mut Warnings) -> Vec<usize> {
    let mut known = HashMap::default();
    let mut taken = Vec::new();
    for (id, mesh) in document.meshes.entries_mut() {
        let primitives = mesh.primitives.iter_mut().enumerate();
        for (index, primitive) in primitives.filter(|(_, primitive)| !primitive.meta.extensions.is_empty()) {
            let json = [MESHLETS, CLUSTER_LOD].map(|name| super::take_extension(&mut primitive.meta.extensions, name));
            if json == [None, None] {
                continue;
            }
            let read = |(json, vertex_count): &([Option<Value>; 2], usize)| {
                let mut reader = Reader { views, place: Owner::Primitive(id, index).to_string(), taken: Vec::new() };
                reader.clusters(json, *vertex_count).map(Arc::new).inspect(|_| taken.append(&mut reader.taken))
            };
            match known.entry((json, primitive.geometry.vertex_count())).or_insert_with_key(read) {
                Ok(clusters) => primitive.geometry.clusters = Some(Arc::clone(clusters)),
                Err(problem) => warnings.add("meshlets-broken", format_args!("{problem}; its meshlets were dropped")),
            }
        }
    }
    taken
}

struct Reader<'a> {
    views: &'a Views,
    place: String,
    taken: Vec<usize>,
}

impl Reader<'_> {
    fn clusters(&mut self, [finest, lod]: &[Option<Value>; 2], vertex_count: usize) -> Result<Clusters> {
        let finest =
            finest.as_ref().ok_or_else(|| Error::at(&self.place, format!("{CLUSTER_LOD} needs {MESHLETS}")))?;
        let mut finest: schema::Meshlets = parse_extension(finest, &self.place)?;
        let extras = finest.extras.take();
        let finest = self.meshlets(finest)?;
        let lod = lod.as_ref().map(|json| self.lod(parse_extension(json, &self.place)?)).transpose()?;
        let clusters = Clusters { finest, lod, extras };
        clusters.check(vertex_count).map_err(|problem| Error::at(&self.place, problem))?;
        Ok(clusters)
    }

    fn meshlets(&mut self, json: schema::Meshlets) -> Result<MeshletBuffers> {
        let buffers = MeshletBuffers {
            meshlets: self.view(json.meshlets)?,
            cones: self.view(json.cones)?,
            vertices: self.view(json.vertices)?,
            triangles: self.view(json.triangles)?,
        };
        ensure(buffers.count() == json.count.get(), &self.place, || "`count` is not the number of meshlets")?;
        Ok(buffers)
    }

    fn lod(&mut self, json: schema::ClusterLod) -> Result<LodBuffers> {
        Ok(LodBuffers {
            level_count: json.level_count.get(),
            coarse: json.coarse.map(|json| self.meshlets(json)).transpose()?,
            clusters: self.view(json.clusters)?,
            groups: self.view(json.groups)?,
            nodes: self.view(json.nodes)?,
        })
    }

    fn view(&mut self, index: Uint) -> Result<Bytes> {
        self.views.read_whole(index, &self.place).inspect(|_| self.taken.push(index.get()))
    }
}
