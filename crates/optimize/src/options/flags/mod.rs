//! The names by which a command line, a config file or a language binding sets [`Options`](super::Options).
//!
//! Each option is one row of [`TOPICS`], which gives its spellings, its help, and how it is set and read back. The
//! command's parser, the serde form of the options and the check of their ranges all follow from that row. A program
//! that sets the fields of the options itself does not need this module.
//!
//! Errors here are plain messages, so that the caller can add the file and the line.

mod builder;
mod flag;
mod keys;
mod layer;
mod preset;
mod table;
mod value;

pub use builder::Builder;
pub use flag::{Command, Flag, Given, Row, Scope, Takes, closest};
pub(super) use keys::check_ranges;
pub use keys::{texts_of_key, unknown_key};
pub use layer::{Layer, merge};
pub use preset::Preset;
pub use table::{Access, TOPICS};
pub use value::Value;
