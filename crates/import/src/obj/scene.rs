//! Each object and each group of an OBJ becomes a node, with a primitive for each material and mode.

use foldhash::HashMap;
use gltfpack_document::{Document, Id, Material, Mesh, Meta, Mode, Node, Primitive, Result, Warnings};
use rayon::prelude::*;

use super::definitions::Vertices;
use super::elements::{Elements, Statement};
use super::geometry::Batch;
use super::materials::Materials;
use super::smoothing::GeneratedNormals;
use crate::files::has_invalid_characters;
use crate::geometry::{Welder, named, origin, scene, translated};

pub(super) struct SceneBuilder<'a> {
    vertices: &'a Vertices,
    materials: Materials<'a>,
    document: Document,
    /// These are the names of the current object, group and material.
    object: String,
    group: String,
    material: String,
    nodes: HashMap<(String, String), Id<Node>>,
    batches: Vec<(Id<Node>, Batch)>,
    batch_numbers: HashMap<(Id<Node>, Id<Material>, Mode), usize>,
    welder: Welder,
    normals: GeneratedNormals,
}

impl<'a> SceneBuilder<'a> {
    pub(super) fn new(vertices: &'a Vertices, materials: Materials<'a>) -> Self {
        Self {
            vertices,
            materials,
            document: Document::default(),
            object: String::new(),
            group: String::new(),
            material: String::new(),
            nodes: HashMap::default(),
            batches: Vec::new(),
            batch_numbers: HashMap::default(),
            welder: Welder::new(vertices.positions.len()),
            normals: GeneratedNormals::new(vertices.positions.len(), vertices.normals.len()),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub(super) fn add(&mut self, statement: Statement, warnings: &mut Warnings) -> Result<()> {
        match statement {
            Statement::Object(name) => (self.object, self.group) = (name, String::new()),
            Statement::Group(name) if name == "default" || name == self.object => self.group.clear(),
            Statement::Group(name) => self.group = name,
            Statement::Material(name) => self.material = name,
            Statement::Elements(mode, run) => self.add_elements(mode, run, warnings)?,
        }
        Ok(())
    }

    fn add_elements(&mut self, mode: Mode, mut run: Elements, warnings: &mut Warnings) -> Result<()> {
        let node = self.node(self.object.clone(), self.group.clone());
        let converted = self.materials.convert(&self.material, &mut self.document, warnings)?;
        let number = *self.batch_numbers.entry((node, converted.material, mode)).or_insert_with(|| {
            let needs_normals = !self.vertices.normals.is_empty();
            self.batches.push((node, Batch { converted, mode, welded: self.welder.add_primitive(), needs_normals }));
            self.batches.len() - 1
        });
        let (_, batch) = &mut self.batches[number];
        batch.needs_normals |= self.normals.add(&mut run);
        run.list.iter().for_each(|&corner| self.welder.push(&mut batch.welded, run.corners[corner as usize]));
        Ok(())
    }

    /// Returns the node for a group of an object, and creates it on first use. Either name may be empty.
    fn node(&mut self, object: String, group: String) -> Id<Node> {
        let names = (object, group);
        if let Some(&node) = self.nodes.get(&names) {
            return node;
        }
        let (object, group) = &names;
        let parent = (!object.is_empty() && !group.is_empty()).then(|| self.node(object.clone(), String::new()));
        let meta = named(if group.is_empty() { object } else { group });
        let node = self.document.nodes.add(Node { meta, ..Node::default() });
        match parent {
            Some(parent) => self.document.nodes[parent].children.push(node),
            None => scene(&mut self.document).nodes.push(node),
        }
        self.nodes.insert(names, node);
        node
    }

    pub(super) fn finish(self, warnings: &mut Warnings) -> Document {
        let Self { vertices, materials, mut document, nodes, batches, normals, welder, .. } = self;
        drop(welder);
        let names = nodes.keys().flat_map(|(object, group)| [object.as_str(), group]);
        if names.chain(materials.names()).any(has_invalid_characters) {
            warnings.add("text-encoding", "some names are in no known encoding; the bad characters became U+FFFD");
        }
        let origin = origin(&vertices.positions);
        let build = |(node, batch): (Id<Node>, Batch)| {
            let material = Some(batch.converted.material);
            (node, Primitive { geometry: batch.build(vertices, &normals, origin), material, meta: Meta::default() })
        };
        for (node, primitive) in batches.into_par_iter().map(build).collect::<Vec<_>>() {
            let node = &mut document.nodes[node];
            let mesh = || document.meshes.add(Mesh { meta: node.meta.clone(), ..Mesh::default() });
            let mesh = *node.mesh.get_or_insert_with(mesh);
            document.meshes[mesh].primitives.push(primitive);
        }
        for root in scene(&mut document).nodes.clone() {
            document.nodes[root].transform = translated(origin);
        }
        document
    }
}
