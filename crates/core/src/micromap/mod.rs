//! Builds opacity micromaps, which let ray tracing hardware skip most alpha tests, in the layout of Vulkan and DirectX.
//!
//! A map of level `n` divides a triangle into `4^n` microtriangles and holds a [`State`] for each. It depends on the
//! order of the triangles and of their corners, so build it last, and do not let a codec rotate the triangles.
//!
//! [`build`] does all the work for one mesh. [`plan`] and [`rasterize`] are its two steps, for an engine with its own
//! scheduler.
//!
//! ```
//! use gltfpack_core::micromap::{self, AlphaTexture, Options, State, Wrap};
//!
//! let alphas: Vec<u8> = (0..64 * 64).map(|texel| if texel % 64 < 32 { 255 } else { 0 }).collect();
//! let texture = AlphaTexture::new(&alphas, [64, 64], 0.5).with_wrap([Wrap::Clamp; 2]);
//! let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.25, 0.5]];
//!
//! let mut maps = micromap::build(&[0u16, 1, 2, 0, 3, 2], &uvs, &texture, &Options::default());
//! maps.compact();
//! assert_eq!(maps.indices, [0, State::Opaque.special_index()]);
//! assert_eq!(maps.state(0, [0.1, 0.1]), State::Opaque);
//! assert_eq!(maps.state(0, [0.8, 0.1]), State::Transparent);
//! ```

mod compact;
mod coverage;
mod layout;
mod plan;
mod raster;
mod texture;
mod threshold;

pub use layout::{Format, MAX_LEVEL, Map, Micromaps, State};
pub use plan::{Options, Plan, Request, plan};
pub use raster::rasterize;
pub use texture::{AlphaTexture, Wrap};

use crate::parallel::*;
use crate::{Index, Vectors, index, mesh};

/// Plans and rasterizes the maps of a mesh. Call [`compact`](Micromaps::compact) afterwards, on them alone or together
/// with the maps of other meshes.
///
/// ```
/// use gltfpack_core::micromap::{self, AlphaTexture, Options, State};
///
/// let texture = AlphaTexture::from_rgba(&[[9, 9, 9, 0]], [1, 1], 0.5);
/// let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
/// let mut maps = micromap::build(&[0u32, 1, 2], &uvs, &texture, &Options::default());
/// maps.append(&micromap::build(&[2u32, 1, 0], &uvs, &texture, &Options::default()));
/// maps.compact();
/// assert_eq!(maps.indices, [State::Transparent.special_index(); 2]);
/// ```
///
/// # Panics
/// Panics in the same cases as [`plan`], and if the maps would take over 4 GiB, which their offsets cannot address.
pub fn build<'a>(
    indices: &[impl Index],
    uvs: impl Into<Vectors<'a, 2>>,
    texture: &AlphaTexture,
    options: &Options,
) -> Micromaps {
    build_all(&index::widen(indices), uvs.into(), texture, options)
}

fn build_all(indices: &[u32], uvs: Vectors<2>, texture: &AlphaTexture, options: &Options) -> Micromaps {
    let Plan { requests, indices: of_triangle } = plan(indices, uvs, texture.size(), options);
    let format = options.format;
    let mut len = 0;
    let allocate = |request: &Request| {
        let map = Map::new(len, request.level, format);
        len = map.range().end;
        map
    };
    let maps: Vec<Map> = requests.iter().map(allocate).collect();
    let mut data = vec![0; len];
    let mut rest = &mut data[..];
    let parts: Vec<&mut [u8]> = maps.iter().filter_map(|map| rest.split_off_mut(..map.range().len())).collect();
    let triangles = mesh::triangles(indices);
    parts.into_par_iter().zip(&requests).for_each(|(part, request)| {
        let corners = triangles[request.triangle as usize].map(|vertex| uvs.get(vertex));
        rasterize(part, request.level, format, corners, texture);
    });
    Micromaps { data, maps, indices: of_triangle }
}
