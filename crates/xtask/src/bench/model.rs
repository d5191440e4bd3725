//! The meshes that the benchmarks work on.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gltf::buffer::Source;
use gltf::{Gltf, Semantic};
use gltfpack_core::{Remap, VertexStream, weld};

/// The triangle meshes of one file.
pub(crate) struct Model {
    pub(crate) meshes: Vec<Mesh>,
}

/// A triangle list with at least one triangle. An attribute that it lacks is empty.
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
    pub(crate) fn quantized(&self) -> Quantized {
        let normals: Vec<_> = self.normals.iter().map(|&[x, y, z]| [x, y, z, 0.0]).collect();
        Quantized {
            indices: self.indices.clone(),
            positions: onto_grid(&self.positions, 14).map(|[x, y, z]| [x, y, z, 0]).collect(),
            normals: meshopt::encode_filter_oct(&normals, 8),
            uvs: onto_grid(&self.uvs, 12).collect(),
        }
    }
}

fn onto_grid<const N: usize>(points: &[[f32; N]], bits: u32) -> impl Iterator<Item = [u16; N]> {
    let along = |axis: usize| points.iter().map(move |point| point[axis]);
    let low: [f32; N] = std::array::from_fn(|axis| along(axis).fold(f32::MAX, f32::min));
    let extent = (0..N).map(|axis| along(axis).fold(f32::MIN, f32::max) - low[axis]).fold(0.0, f32::max);
    let scale = ((1 << bits) - 1) as f32 / extent;
    points.iter().map(move |point| std::array::from_fn(|axis| ((point[axis] - low[axis]) * scale + 0.5) as u16))
}

impl Quantized {
    pub(crate) fn streams(&self) -> Vec<VertexStream<'_>> {
        let all = [VertexStream::new(&self.positions), VertexStream::new(&self.normals), VertexStream::new(&self.uvs)];
        all.into_iter().filter(|stream| !stream.is_empty()).collect()
    }

    /// The mesh as the triangle orders get it: without equal vertices or useless triangles.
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

/// The given files, and the glTF files anywhere in the given folders.
pub(crate) fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_gltf = |path: &Path| {
        path.extension().is_some_and(|end| ["gltf", "glb", "vrm"].iter().any(|known| end.eq_ignore_ascii_case(known)))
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

/// Loads the files that have triangles, and lists those that cannot be read.
pub(crate) fn load_all(files: &[PathBuf]) -> Vec<Model> {
    let load =
        |file: &PathBuf| load(file).inspect_err(|error| eprintln!("Left out {}: {error:#}", file.display())).ok();
    files.iter().filter_map(load).filter(|model| !model.meshes.is_empty()).collect()
}

pub(crate) fn load(file: &Path) -> Result<Model> {
    let gltf = Gltf::from_slice_without_validation(&fs::read(file)?)?;
    let packed = ["meshopt", "draco", "quantization"];
    ensure!(!gltf.extensions_used().any(|name| packed.iter().any(|part| name.contains(part))), "it is compressed");
    let read = |buffer: gltf::Buffer| match buffer.source() {
        Source::Bin => gltf.blob.clone().context("it has no binary chunk"),
        Source::Uri(uri) => fs::read(file.with_file_name(uri)).context("a buffer is not a plain file"),
    };
    let buffers = gltf.buffers().map(read).collect::<Result<Vec<_>>>()?;
    let mesh = |primitive: gltf::Primitive| {
        primitive.get(&Semantic::Positions).filter(|_| primitive.mode() == gltf::mesh::Mode::Triangles)?;
        let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
        let positions: Vec<_> = reader.read_positions()?.collect();
        let in_order = || (0..positions.len() as u32).collect();
        let mut indices: Vec<u32> = reader.read_indices().map_or_else(in_order, |indices| indices.into_u32().collect());
        indices.truncate(indices.len() / 3 * 3);
        let normals = reader.read_normals().into_iter().flatten().collect();
        let uvs = reader.read_tex_coords(0).into_iter().flat_map(|uvs| uvs.into_f32()).collect();
        (!indices.is_empty()).then_some(Mesh { indices, positions, normals, uvs })
    };
    Ok(Model { meshes: gltf.meshes().flat_map(|mesh| mesh.primitives()).filter_map(mesh).collect() })
}
