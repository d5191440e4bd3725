//! C++ headers for TGX. Each is read back from its text, by the rules of TGX's `Mesh3Dv2.h`.

mod culling;
mod decode;
mod geometry;
mod limits;
mod materials;
mod support;
mod text;
mod textures;
