//! One atlas for the models of a batch.

use gltfpack_document::{Result, Warnings};
use gltfpack_optimize::{AtlasSources, Report};

use crate::inputs::Inputs;
use crate::panic::catch_panic;
use crate::{Atlas, Options, Origin, Packer};

impl Packer {
    /// Builds one atlas for the materials of several models, each with its options. Also returns its warnings.
    ///
    /// Give it to each run as [`BakeOptions::shared_atlas`](crate::BakeOptions::shared_atlas). With a folder for images,
    /// the outputs then refer to the same files. A model that cannot be read is left out, since its own run will say why.
    ///
    /// # Errors
    /// If an image cannot be decoded.
    pub fn shared_atlas<'a>(
        &self,
        models: impl IntoIterator<Item = (Origin<'a>, Options)>,
    ) -> Result<(Atlas, Warnings)> {
        let mut sources = AtlasSources::default();
        let mut first = None;
        for (origin, options) in models {
            _ = catch_panic(&origin.name(), || {
                let (model, options) = Inputs::open(origin, &options, false)?.read(&options)?;
                sources.add(model.document, &options, &self.context)
            });
            first.get_or_insert(options);
        }
        let mut report = Report::default();
        let atlas = catch_panic("the atlas", || sources.build(&first.unwrap_or_default(), &self.context, &mut report))?;

        Ok((atlas, report.warnings))
    }
}
