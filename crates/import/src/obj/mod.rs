//! Wavefront OBJ, with its MTL libraries.

mod colors;
mod geometry;
mod libraries;
mod maps;
mod materials;
mod mtl;
mod pixels;
mod polygon;
mod smoothing;
mod statements;
mod text;

use encoding_rs::Encoding;
use foldhash::HashMap;
use gltfpack_document::importer::decode_text;
use gltfpack_document::{
    Document, Error, Id, Input, Limits, Mesh, Meta, Mode, Node, Primitive, Resolver, Result, Scene, Source, Transform,
    Trs, Warnings,
};
use rayon::prelude::*;

use libraries::Libraries;
use materials::{ConvertedMaterial, Materials};
use statements::{Elements, Statement};

/// A batch holds the elements that become one primitive.
struct Batch {
    node: Id<Node>,
    converted: ConvertedMaterial,
    mode: Mode,
    runs: Vec<Elements>,
}

/// Reads a file that no other format has claimed.
pub(crate) fn read(source: Source, resolver: &dyn Resolver, limits: &Limits) -> Result<Input> {
    let bytes = source.read_shared()?;
    drop(source);
    let (text, legacy_encoding) = decode_text(&bytes, None);
    // OBJ has no signature, but every OBJ file has a vertex.
    if !text::lines(&text).any(|line| text::split_keyword(line).0 == "v") {
        let is_empty = text.trim_end_matches(['\0', '\x1a', ' ', '\t', '\r', '\n']).is_empty();
        return Err(Error::input(if is_empty { "the file is empty" } else { "this is not a glTF, GLB or OBJ file" }));
    }
    let mut warnings = Warnings::default();
    let document = build_document(&text, legacy_encoding, resolver, limits, &mut warnings)?;
    Ok(Input::new(document, warnings))
}

/// Each object and each group becomes a node, with a primitive for each material and mode.
fn build_document(
    text: &str,
    encoding: Option<&'static Encoding>,
    resolver: &dyn Resolver,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<Document> {
    let text = text::join_continued_lines(text);
    let (mut vertices, mut statements) = statements::parse(&text, limits.max_face_corners, warnings)?;
    let has_normals = !vertices.normals.is_empty();
    smoothing::add_normals(&mut vertices, &mut statements);
    let mut libraries = Libraries::new(resolver, encoding);
    for statement in &statements {
        if let Statement::Library(names, line) = *statement {
            libraries.load(names, line, warnings)?;
        }
    }

    let mut materials = Materials::new(libraries, resolver, *limits);
    let mut builder = SceneBuilder::default();
    let mut object = "";
    let mut group = "";
    let mut material = "";
    let mut batches = Vec::new();
    let mut numbers = HashMap::default();
    for statement in statements {
        match statement {
            Statement::Object(name) => {
                object = name;
                group = "";
            }
            Statement::Group(name) => group = if name == "default" || name == object { "" } else { name },
            Statement::Material(name) => material = name,
            Statement::Library(..) => {}
            Statement::Elements(mode, elements) => {
                let node = builder.node(object, group);
                let converted = materials.convert(material, &mut builder.document, warnings)?;
                let number = *numbers.entry((node, converted.material, mode)).or_insert_with(|| {
                    batches.push(Batch { node, converted, mode, runs: Vec::new() });
                    batches.len() - 1
                });
                batches[number].runs.push(elements);
            }
        }
    }

    let names = builder.by_names.keys().flat_map(|&(object, group)| [object, group]);
    if names.chain(materials.names()).any(libraries::has_invalid_characters) {
        warnings.add("text-encoding", "some names are in no known encoding; the bad characters became U+FFFD");
    }

    let origin = vertices.origin();
    let build = |Batch { node, converted, mode, runs }: Batch| {
        let needs_normals = has_normals || runs.iter().any(|run| !run.smoothing.is_empty());
        let geometry = geometry::build(&vertices, origin, mode, runs, &converted, needs_normals);
        (node, Primitive { geometry, material: Some(converted.material), meta: Meta::default() })
    };
    let SceneBuilder { mut document, roots, .. } = builder;
    for (node, primitive) in batches.into_par_iter().map(build).collect::<Vec<_>>() {
        let node = &mut document.nodes[node];
        let mesh = || document.meshes.add(Mesh { meta: node.meta.clone(), ..Mesh::default() });
        let mesh = *node.mesh.get_or_insert_with(mesh);
        document.meshes[mesh].primitives.push(primitive);
    }
    for &root in &roots {
        document.nodes[root].transform = Transform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
    }
    document.scene = Some(document.scenes.add(Scene { nodes: roots, meta: Meta::default() }));
    Ok(document)
}

#[derive(Default)]
struct SceneBuilder<'a> {
    document: Document,
    roots: Vec<Id<Node>>,
    by_names: HashMap<(&'a str, &'a str), Id<Node>>,
}

impl<'a> SceneBuilder<'a> {
    /// Returns the node for a group of an object, and creates it on first use. Either name may be empty.
    fn node(&mut self, object: &'a str, group: &'a str) -> Id<Node> {
        if let Some(&node) = self.by_names.get(&(object, group)) {
            return node;
        }
        let parent = (!object.is_empty() && !group.is_empty()).then(|| self.node(object, ""));
        let name = [group, object].into_iter().find(|name| !name.is_empty()).map(str::to_owned);
        let node = self.document.nodes.add(Node { meta: Meta { name, ..Meta::default() }, ..Node::default() });
        parent.map_or(&mut self.roots, |parent| &mut self.document.nodes[parent].children).push(node);
        self.by_names.insert((object, group), node);
        node
    }
}
