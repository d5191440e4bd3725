//! Builds one atlas for several models.

use gltfpack_document::{Document, Result};

use super::atlas::{self, Member};
use super::textures::Plan;
use crate::options::{Atlas, BakeOptions};
use crate::{Context, Options, Report};

/// The materials of several models, for an [`Atlas`] that they share. It holds only their images and their UVs.
#[derive(Default)]
pub struct AtlasSources(Vec<Member>);

impl AtlasSources {
    /// Adds the materials of a model, as [`optimize`](crate::optimize) would find them with these options.
    ///
    /// # Errors
    /// If the options are invalid, or the model holds data that cannot be repaired.
    pub fn add(&mut self, mut document: Document, options: &Options, context: &Context) -> Result<()> {
        let report = &mut Report::default();
        let options = &super::prepare(&mut document, options, report)?;
        // Planning folds textures of one colour into factors.
        Plan::new(&mut document, options, context, report)?;
        super::repair(&mut document, options, report)?;
        self.0.extend(atlas::members(&document, options));
        Ok(())
    }

    /// Builds the atlas, for [`BakeOptions::shared_atlas`]. The notes of `report` say which materials stay apart.
    ///
    /// # Errors
    /// If an image cannot be decoded.
    pub fn build(self, options: &Options, context: &Context, report: &mut Report) -> Result<Atlas> {
        atlas::build(self.0, options.bake.atlas.unwrap_or(BakeOptions::DEFAULT_ATLAS_SIDE), options, context, report)
    }
}
