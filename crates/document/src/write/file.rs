//! The bytes of a `.gltf` or a GLB.

use rayon::prelude::*;

use super::parts::Parts;
use crate::{Bytes, Error, ErrorKind, Node, Result, schema};

const NODES_PER_TASK: usize = 1 << 11;

/// The nodes are most of the text of a large scene, so they come last and are printed on all cores.
pub(super) fn json(root: &mut schema::Root) -> Result<Parts> {
    let print = |(number, nodes): (usize, Vec<Node>)| {
        let list = serde_json::to_vec(&schema::Nodes(nodes)).map_err(internal_error)?;
        let opening: &[u8] = if number == 0 { br#","nodes":["# } else { b"," };
        Ok([opening, &list[1..list.len() - 1]].map(Bytes::from))
    };
    let nodes = std::mem::take(&mut root.nodes.0).into_par_iter().chunks(NODES_PER_TASK);
    let (rest, nodes) =
        rayon::join(|| serde_json::to_vec(root), || nodes.enumerate().map(print).collect::<Result<Vec<_>>>());
    let rest = rest.map_err(internal_error)?;
    let nodes = nodes?;
    let closing: &[u8] = if nodes.is_empty() { b"}" } else { b"]}" };
    let mut text = Parts::from(Bytes::from(&rest[..rest.len() - 1]));
    nodes.into_iter().flatten().chain([closing.into()]).for_each(|bytes| _ = text.append(bytes.into(), 1));
    Ok(text)
}

pub(super) fn gltf(parts: Parts) -> Vec<u8> {
    let mut file = vec![0; parts.len()];
    parts.move_to(&mut file);
    file
}

/// The content of the binary chunk starts at a multiple of `alignment` in the file, and of 4 in any case.
pub(super) fn glb(mut json: Parts, binary: Parts, alignment: usize) -> Result<Vec<u8>> {
    const FILE_HEADER: usize = 12;
    const CHUNK_HEADER: usize = 8;
    let binary_start = FILE_HEADER + CHUNK_HEADER + json.len() + CHUNK_HEADER;
    let padding = b" ".repeat(binary_start.next_multiple_of(alignment) - binary_start);
    json.append(Bytes::from(&padding[..]).into(), 1);
    let chunk_size = |parts: &Parts| if parts.len() > 0 { CHUNK_HEADER + parts.len().next_multiple_of(4) } else { 0 };
    let size = FILE_HEADER + chunk_size(&json) + chunk_size(&binary);
    let too_large =
        |_| Error::limit(format!("a GLB cannot hold {size} bytes, which is over 4 GiB; write a .gltf instead"));
    let length: u32 = size.try_into().map_err(too_large)?;

    // The `gltf` crate needs a contiguous binary chunk, which would copy almost the whole file again.
    let mut file = vec![0; size];
    let (start, rest) = file.split_at_mut(size - chunk_size(&binary));
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length };
    gltf::Glb { header, json: json.into_bytes()[..].into(), bin: None }
        .to_writer(&mut *start)
        .map_err(internal_error)?;
    start[FILE_HEADER - 4..FILE_HEADER].copy_from_slice(&length.to_le_bytes());
    if let Some((header, content)) = rest.split_at_mut_checked(CHUNK_HEADER) {
        header.copy_from_slice([(content.len() as u32).to_le_bytes(), *b"BIN\0"].as_flattened());
        binary.move_to(content);
    }
    Ok(file)
}

/// Serializing to memory cannot fail for any input, so an error is a bug.
fn internal_error(source: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::Internal, format_args!("cannot serialize the document: {source}")).with_source(source)
}
