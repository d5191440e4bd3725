//! Measures how a model looks in a physically based viewer, precisely enough to steer an optimizer.
//!
//! A [`Studio`] renders a reference model from all sides, and then measures other models against those pictures. Only a
//! regular subset of each picture's pixels is rendered, so any picture size costs the same.
//!
//! The studio also keeps probes: points of the surface with all that their shading depends on. An [`ImageProbe`] shades
//! them again with one image replaced, which is far cheaper than rendering, and reaches the surfaces that no camera sees.

mod brdf;
mod display;
mod distortion;
mod environment;
mod image_probe;
mod material;
mod pictures;
mod point;
mod probes;
mod raster;
mod reference;
mod scene;
mod studio;
mod textures;
mod views;

pub use distortion::Distortion;
pub use image_probe::{ErrorMap, ImageProbe, Sensitivity};
pub use studio::{Look, Studio};
pub use textures::ImageFile;
