//! From the model's objects to JSON ones.

use std::collections::BTreeMap;

use super::accessors::Accessors;
use super::views::Usage;
use super::{Container, Sidecar, WriteOptions, clusters, draco, triangle_data};
use crate::extensions::INSTANCING;
use crate::schema::{self, HasMeta, Real, Uint};
use crate::uri::path_to_uri;
use crate::*;

/// Converts everything except accessors, buffer views and buffers. Also returns the images that become separate files.
pub(super) fn convert(
    document: Document,
    draco_streams: &draco::Streams,
    accessors: &mut Accessors,
    options: &WriteOptions,
) -> (schema::Root, Vec<Sidecar>) {
    fn list<T, J>(objects: Arena<T>, convert: impl FnMut(T) -> J) -> Vec<J> {
        objects.0.into_iter().map(convert).collect()
    }
    let Asset { generator, copyright, meta } = document.asset;
    let mut sidecars = BTreeMap::new();
    let separate_images = options.separate_images || options.container == Container::Gltf;
    let root = schema::Root {
        asset: schema::Asset { version: "2.0".to_owned(), generator, copyright, ..Default::default() }.with_meta(meta),
        scene: document.scene.map(Uint::from),
        scenes: list(document.scenes, |scene| {
            schema::Scene { nodes: indices(scene.nodes), ..Default::default() }.with_meta(scene.meta)
        }),
        meshes: (document.meshes.0.into_iter().enumerate())
            .map(|(index, object)| mesh(object, |primitive| draco_streams.get(index, primitive), accessors))
            .collect(),
        nodes: schema::Nodes(list(document.nodes, |object| node(object, accessors))),
        skins: list(document.skins, |object| skin(object, accessors)),
        animations: list(document.animations, |object| animation(object, accessors)),
        cameras: list(document.cameras, |camera| camera.meta.merged_with(camera.fields)),
        materials: list(document.materials, |material| material.meta.merged_with(material.fields)),
        samplers: list(document.samplers, |sampler| sampler.meta.merged_with(sampler.fields)),
        textures: list(document.textures, |texture| {
            let source = texture.source.map(Uint::from);
            let sampler = texture.sampler.map(Uint::from);
            schema::Texture { source, sampler, ..Default::default() }.with_meta(texture.meta)
        }),
        images: list(document.images, |object| image(object, accessors, separate_images, &mut sidecars)),
        ..Default::default()
    };
    (root.with_meta(document.meta), sidecars.into_iter().map(|(path, bytes)| Sidecar { path, bytes }).collect())
}

fn indices<T>(ids: Vec<Id<T>>) -> Vec<Uint> {
    ids.into_iter().map(Uint::from).collect()
}

fn reals(values: Vec<f64>) -> Vec<Real> {
    values.into_iter().map(Real).collect()
}

fn node(mut node: Node, accessors: &mut Accessors) -> Node {
    if let Some(instances) = node.instances.take() {
        let add =
            |(name, stream): (&String, &Stream)| (name.clone(), accessors.add(stream, Usage::Instances(name.clone())));
        let instancing =
            schema::Instancing { attributes: instances.attributes.iter().map(add).collect(), ..Default::default() };
        let instancing = serde_json::to_value(instancing.with_meta(instances.meta)).unwrap_or_default();
        node.meta.extensions.insert(INSTANCING.to_owned(), instancing);
    }
    node
}

fn mesh<'a>(
    mut mesh: Mesh,
    draco_stream: impl Fn(usize) -> Option<&'a DracoStream>,
    accessors: &mut Accessors,
) -> schema::Mesh {
    let primitive = |(index, Primitive { geometry, material, mut meta }): (usize, Primitive)| {
        let mut json = match draco_stream(index) {
            Some(stream) => draco::primitive(&geometry, stream, &mut meta, accessors),
            None => schema::Primitive {
                attributes: accessors.add_attributes(&geometry.attributes, false),
                indices: accessors.add_indices(&geometry),
                mode: (geometry.mode != Mode::Triangles).then_some(Uint(geometry.mode as u64)),
                targets: geometry.targets.iter().map(|target| accessors.add_attributes(target, true)).collect(),
                ..Default::default()
            },
        };
        json.material = material.map(Uint::from);
        if let Some(all) = &geometry.clusters {
            clusters::attach(all, &mut meta, &mut accessors.views);
        }
        triangle_data::attach(&geometry, &mut meta, accessors);
        json.with_meta(meta)
    };
    let primitives: Vec<schema::Primitive> = mesh.primitives.into_iter().enumerate().map(primitive).collect();
    if let Some(positions) = primitives.first().and_then(|first| first.attributes.get("POSITION")) {
        extensions::manifold::link_positions(&mut mesh.meta, positions.get());
    }
    schema::Mesh { primitives, weights: reals(mesh.weights), ..Default::default() }.with_meta(mesh.meta)
}

fn skin(skin: Skin, accessors: &mut Accessors) -> schema::Skin {
    let json = schema::Skin {
        joints: indices(skin.joints),
        inverse_bind_matrices: skin
            .inverse_bind_matrices
            .map(|stream| accessors.add(&stream, Usage::InverseBindMatrices)),
        skeleton: skin.skeleton.map(Uint::from),
        ..Default::default()
    };
    json.with_meta(skin.meta)
}

fn animation(animation: Animation, accessors: &mut Accessors) -> schema::Animation {
    let mut properties = vec!["other"; animation.samplers.len()];
    animation.channels.iter().for_each(|channel| properties[channel.sampler] = channel.property.kind());
    let sampler = |(sampler, property): (AnimationSampler, _)| {
        let input = accessors.add(&sampler.times, Usage::Times);
        let output = accessors.add(&sampler.values, Usage::Keys(property));
        schema::Sampler { input, output, interpolation: sampler.interpolation, ..Default::default() }
            .with_meta(sampler.meta)
    };
    let channel = |channel: Channel| {
        let path = channel.property.name().to_owned();
        let node = channel.node.map(Uint::from);
        let target = schema::Target { path, node, ..Default::default() }.with_meta(channel.target);
        schema::Channel { sampler: channel.sampler.into(), target, ..Default::default() }.with_meta(channel.meta)
    };
    let samplers = animation.samplers.into_iter().zip(properties).map(sampler).collect();
    let channels = animation.channels.into_iter().map(channel).collect();
    schema::Animation { samplers, channels, ..Default::default() }.with_meta(animation.meta)
}

fn image(
    image: Image,
    accessors: &mut Accessors,
    is_separate: bool,
    sidecars: &mut BTreeMap<String, Bytes>,
) -> schema::Image {
    let mime_type = image.format().map(|format| format.mime_type().to_owned()).or(image.mime_type);
    let mut json = schema::Image { mime_type, ..Default::default() };
    match (image.data, image.path) {
        (ImageData::Remote(uri) | ImageData::Unreadable { uri, .. }, _) => json.uri = Some(uri),
        (ImageData::Bytes(bytes), Some(path)) if is_separate => {
            json.uri = Some(path_to_uri(&path));
            sidecars.insert(path, bytes);
        }
        (ImageData::Bytes(bytes), _) => {
            let origin = accessors.reserved(image.view);
            json.buffer_view = Some(accessors.views.add_image(bytes, origin).into());
            json.mime_type.get_or_insert_with(|| "application/octet-stream".to_owned());
        }
    }
    json.with_meta(image.meta)
}
