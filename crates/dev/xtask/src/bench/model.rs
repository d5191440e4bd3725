//! Loads the meshes that the benchmarks work on.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gltfpack_core::{Remap, VertexStream, weld};
use gltfpack_document::{Attribute, Document, Folder, Geometry, Limits, Mode, Source};

/// The triangle meshes of one file.
pub(crate) struct Model {
    pub(crate) meshes: Vec<Mesh>,
}

impl Model {
    pub(crate) fn largest(&self) -> &Mesh {
        self.meshes.iter().max_by_key(|mesh| mesh.indices.len()).expect("a model has a mesh")
    }
}

/// A triangle list with at least one triangle. An attribute that the mesh lacks is empty.
#[derive(Clone, Default)]
pub(crate) struct Mesh {
    pub(crate) indices: Vec<u32>,
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) normals: Vec<[f32; 3]>,
    pub(crate) uvs: Vec<[f32; 2]>,
}

/// A mesh at gltfpack's default precision: 14-bit positions, 8-bit octahedral normals and 12-bit UVs.
#[derive(Clone)]
pub(crate) struct Quantized {
    pub(crate) indices: Vec<u32>,
    pub(crate) positions: Vec<[u16; 4]>,
    pub(crate) normals: Vec<[i8; 4]>,
    pub(crate) uvs: Vec<[u16; 2]>,
}

impl Mesh {
    /// Returns the mesh with identical vertices merged.
    pub(crate) fn welded(&self) -> Self {
        fn apply<T: bytemuck::Pod>(remap: &Remap, values: &[T]) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { remap.apply_to_vertices(values) }
        }
        let remap = weld::exact(&self.streams());
        let mut indices = self.indices.clone();
        remap.apply_to_indices(&mut indices);
        Self {
            indices,
            positions: apply(&remap, &self.positions),
            normals: apply(&remap, &self.normals),
            uvs: apply(&remap, &self.uvs),
        }
    }

    pub(crate) fn streams(&self) -> Vec<VertexStream<'_>> {
        let streams =
            [VertexStream::new(&self.positions), VertexStream::new(&self.normals), VertexStream::new(&self.uvs)];
        streams.into_iter().filter(|stream| !stream.is_empty()).collect()
    }

    pub(crate) fn peer_streams(&self) -> Vec<meshopt::VertexStream<'_>> {
        let normals = (!self.normals.is_empty()).then(|| meshopt::VertexStream::new(self.normals.as_ptr()));
        let uvs = (!self.uvs.is_empty()).then(|| meshopt::VertexStream::new(self.uvs.as_ptr()));
        [Some(meshopt::VertexStream::new(self.positions.as_ptr())), normals, uvs].into_iter().flatten().collect()
    }

    pub(crate) fn peer_view(&self) -> meshopt::VertexDataAdapter<'_> {
        meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), 12, 0).unwrap()
    }

    pub(crate) fn quantized(&self) -> Quantized {
        let normals: Vec<_> = self.normals.iter().map(|&[x, y, z]| [x, y, z, 0.0]).collect();
        Quantized {
            indices: self.indices.clone(),
            positions: quantize(&self.positions, 14).map(|[x, y, z]| [x, y, z, 0]).collect(),
            normals: meshopt::encode_filter_oct(&normals, 8),
            uvs: quantize(&self.uvs, 12).collect(),
        }
    }
}

fn quantize<const N: usize>(points: &[[f32; N]], bits: u32) -> impl Iterator<Item = [u16; N]> {
    let along = |axis: usize| points.iter().map(move |point| point[axis]);
    let low: [f32; N] = std::array::from_fn(|axis| along(axis).fold(f32::MAX, f32::min));
    let extent = (0..N).map(|axis| along(axis).fold(f32::MIN, f32::max) - low[axis]).fold(0.0, f32::max);
    let scale = ((1 << bits) - 1) as f32 / extent;
    points.iter().map(move |point| std::array::from_fn(|axis| ((point[axis] - low[axis]) * scale + 0.5) as u16))
}

impl Quantized {
    pub(crate) fn streams(&self) -> Vec<VertexStream<'_>> {
        let streams =
            [VertexStream::new(&self.positions), VertexStream::new(&self.normals), VertexStream::new(&self.uvs)];
        streams.into_iter().filter(|stream| !stream.is_empty()).collect()
    }

    /// Returns the mesh as the triangle orderings get it: welded, and without degenerate or duplicate triangles.
    pub(crate) fn welded(mut self) -> Self {
        let remap = weld::exact(&self.streams());
        remap.apply_to_indices(&mut self.indices);
        self.remap_vertices(&remap);
        weld::remove_degenerate_triangles(&mut self.indices, &[VertexStream::new(&self.positions)]);
        weld::remove_duplicate_triangles(&mut self.indices, self.positions.len());
        self
    }

    pub(crate) fn remap_vertices(&mut self, remap: &Remap) {
        fn apply<T: bytemuck::Pod>(remap: &Remap, values: &mut Vec<T>) {
            if !values.is_empty() {
                *values = remap.apply_to_vertices(values);
            }
        }
        apply(remap, &mut self.positions);
        apply(remap, &mut self.normals);
        apply(remap, &mut self.uvs);
    }
}

/// Returns the given files, and the glTF files anywhere below the given folders.
pub(crate) fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_gltf = |path: &Path| {
        path.extension()
            .is_some_and(|extension| ["gltf", "glb", "vrm"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
    };
    let mut files = Vec::new();
    for path in paths {
        if path.is_file() {
            files.push(path.clone());
            continue;
        }
        let entries = fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut children = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        children.retain(|child| child.is_dir() || is_gltf(child));
        children.sort();
        files.extend(find_files(&children)?);
    }
    Ok(files)
}

/// Loads the files that have triangles, and prints those that cannot be read.
pub(crate) fn load_all(files: &[PathBuf]) -> Vec<Model> {
    let load = |file: &PathBuf| load(file).inspect_err(|error| eprintln!("Left out {error:#}")).ok();
    files.iter().filter_map(load).filter(|model| !model.meshes.is_empty()).collect()
}

/// Reads a model in any input format.
pub(crate) fn read(file: &Path) -> Result<Document> {
    let source = Source::open(file).with_context(|| format!("cannot open {}", file.display()))?;
    let input = gltfpack_import::read(source, &Folder::beside(file), &Limits::default());
    Ok(input.map_err(|error| error.in_file(file.display()))?.document)
}

pub(crate) fn load(file: &Path) -> Result<Model> {
    let document = read(file)?;
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    Ok(Model { meshes: primitives.filter_map(|primitive| triangle_list(&primitive.geometry)).collect() })
}

pub(crate) fn triangle_list(geometry: &Geometry) -> Option<Mesh> {
    fn vectors<const N: usize>(geometry: &Geometry, attribute: &Attribute) -> Vec<[f32; N]> {
        geometry.attributes.get(attribute).map_or(Vec::new(), |stream| stream.vectors().into_owned())
    }
    let count = geometry.triangle_count() * 3;
    (geometry.mode == Mode::Triangles && count > 0 && geometry.positions().is_some()).then(|| Mesh {
        indices: match &geometry.indices {
            Some(stream) => stream.indices()[..count].to_vec(),
            None => (0..count as u32).collect(),
        },
        positions: vectors(geometry, &Attribute::Position),
        normals: vectors(geometry, &Attribute::Normal),
        uvs: vectors(geometry, &Attribute::TexCoord(0)),
    })
}
