//! The passes, on small scenes. Each output is read back by code that is not the product's.

mod extensions;
mod meshes;
mod positions;
mod reading;
mod repairs;
mod skins_and_morphs;
mod support;
mod uvs;
mod writing;
