//! Seeded property tests of the public functions.

mod analyze;
mod atlas;
mod bounds;
mod cluster_lod;
mod conventions;
mod decoders;
mod filters;
mod graphs;
mod index_codecs;
mod indices;
mod meshlet_builders;
mod meshlet_codec;
mod micromap;
mod order;
mod partition;
mod quantize;
mod raycast;
mod remesh;
mod samples;
mod shading;
mod shapes;
mod simplify;
mod simplify_limit;
mod vertex_codec;
mod weld;
