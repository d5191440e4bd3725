//! The passes, on small scenes. Each output is read back by code that is not the product's.

mod animation;
mod comparing;
mod draco;
mod extensions;
mod extras;
mod images;
mod keeping;
mod meshes;
mod meshlet_spec;
mod meshlets;
mod metadata;
mod obj;
mod palette;
mod positions;
mod reading;
mod remeshing;
mod repairs;
mod scenes;
mod simplifying;
mod size_budget;
mod skins_and_morphs;
mod support;
mod textures;
mod uvs;
mod vrm;
mod writing;
