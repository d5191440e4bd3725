//! Small tools that several passes use.

mod bounds;
mod bvh;
mod decimal;
mod groups;
mod shared;
mod union_find;

pub(crate) use bounds::Bounds;
pub(crate) use bvh::{Aabb, Bvh};
pub(crate) use decimal::{shortest_relative, shortest_within};
pub(crate) use groups::group_by;
pub(crate) use shared::{for_each_geometry, identity};
pub(crate) use union_find::UnionFind;
