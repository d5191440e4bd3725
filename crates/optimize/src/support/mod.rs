//! Data structures and helpers that several passes use.

mod bounds;
mod bvh;
mod decimal;
pub(crate) mod deform;
mod geometries;
mod groups;
mod influences;
mod names;
mod position_key;
mod union_find;

pub(crate) use bounds::Bounds;
pub(crate) use bvh::{Aabb, Bvh};
pub(crate) use decimal::{shortest_relative, shortest_within};
pub(crate) use geometries::{for_each_geometry, identity};
pub(crate) use groups::group_by;
pub(crate) use influences::Influences;
pub(crate) use names::UniqueNames;
pub(crate) use position_key::{PositionKey, position_key};
pub(crate) use union_find::UnionFind;
