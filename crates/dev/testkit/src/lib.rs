//! Builds small glTF scenes and looks at them as a viewer would.
//!
//! It shares no reader, writer or scene code with the product, so a fault there cannot hide behind itself.

mod build;
mod compare;
mod draw;
mod ktx;
mod model;
pub mod pictures;
mod pose;
pub mod shapes;
mod surface;

pub use build::{accessor, floats, glb, gltf, indices, join, normalized, png, scalars};
pub use compare::{assert_same_pose, assert_same_scene};
pub use draw::{Corner, Element};
pub use ktx::{Ktx, check_ktx, without_key_value_data};
pub use model::{Model, index, list};
pub use pose::Pose;
pub use surface::{Deviation, Spot, Surface, deviation};
