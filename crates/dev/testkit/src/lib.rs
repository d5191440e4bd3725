//! Builds small glTF scenes, and evaluates them as a viewer would.
//!
//! It shares no reader, writer or scene code with the product, so a bug there cannot hide itself.

mod build;
mod compare;
mod draw;
pub mod formats;
mod json;
mod ktx;
mod model;
pub mod pictures;
mod pose;
pub mod shapes;
mod surface;

pub use build::{accessor, floats, glb, gltf, indices, join, normalized, png, scalars};
pub use compare::{assert_same_pose, assert_same_scene};
pub use draw::{Corner, Element};
pub use json::{index, list};
pub use ktx::{Ktx, check_ktx, without_key_value_data};
pub use model::Model;
pub use pose::Pose;
pub use surface::{Deviation, Surface, SurfacePoint, deviation};
