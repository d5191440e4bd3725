//! Checking an output before it is written.

mod limits;
mod schema;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::io;
use std::path::Path;

use gltfpack_compare::{Asset, Comparison, Picture, Plan};
use gltfpack_document::extensions::{
    CLUSTER_LOD, EMISSIVE_STRENGTH, EXTRA_INDICES, INSTANCE_FEATURES, INSTANCING, MESHLETS, OPACITY_MAPS, VARIANTS,
};
use gltfpack_document::{Document, Error, Limits as InputLimits, Resolver, Result, Source, brotli_size, extensions};
use gltfpack_optimize::edit::{self, Part};
use gltfpack_optimize::export::{ImageLink, ModelFiles};
use gltfpack_optimize::options::Role;
use gltfpack_optimize::{MemoryBudget, MemoryUse, Options};

use crate::output::Output;
use limits::Run;
pub(crate) use limits::override_limits;

/// The model that an output was made from.
pub(crate) struct Original {
    pub(crate) document: Document,
    pub(crate) file: Source,
}

/// One model file of an output with its sidecars, as a viewer would find them.
struct OutputFiles<'a> {
    files: &'a ModelFiles,
    links: &'a [ImageLink],
    source_resolver: &'a dyn Resolver,
}

impl OutputFiles<'_> {
    fn read(&self) -> Result<(Document, Source)> {
        let file = Source::from(self.files.main.clone());
        Ok((gltfpack_document::read(file.clone(), self, &InputLimits::NONE)?.document, file))
    }
}

impl Resolver for OutputFiles<'_> {
    fn open(&self, path: &str) -> io::Result<Source> {
        match self.files.sidecars.iter().find(|sidecar| sidecar.path == path) {
            Some(sidecar) => Ok(sidecar.bytes.clone().into()),
            None if self.links.iter().any(|link| link.path == path) => self.source_resolver.open(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Takes the measurements that `options.checks` asks for, and fails if the output does not pass verification.
///
/// The output is compared with `source` if there is one. `resolver` opens the source's files, and `destination` is the
/// path that the output will be written to.
pub(crate) fn run(
    Output { report, models, links }: &mut Output,
    source: Option<&Original>,
    resolver: &dyn Resolver,
    destination: Option<&Path>,
    options: &Options,
    memory: &MemoryBudget,
) -> Result<()> {
    let checks = &options.checks;
    report.brotli_size = checks.brotli.then(|| models[0].contents().map(brotli_size).sum());
    let Some(Original { document: source, file }) = source else { return Ok(()) };

    let failure = |reason: &dyn Display| Error::check(format_args!("its output fails --verify: {reason}"));
    let unreadable = |error: Error| failure(&error).with_source(error);
    let models = Vec::from_iter(models.iter().map(|files| OutputFiles { files, links, source_resolver: resolver }));
    let (mut output, output_file) = models[0].read().map_err(unreadable)?;
    for model in &models[1..] {
        let (document, _) = model.read().map_err(unreadable)?;
        // A clip has to find its nodes by their names, as it does in an engine.
        if let role @ Role::Clip(_) = &model.files.role {
            let mut binding = gltfpack_optimize::Report::default();
            edit::join_animations(&mut output, Part { name: role.to_string(), document }, &mut binding)
                .map_err(unreadable)?;
            binding.warnings.first().map_or(Ok(()), |warning| Err(failure(warning)))?;
        }
    }
    if checks.verify {
        models.iter().try_for_each(|model| schema::validate(&model.files.main)).map_err(unreadable)?;
    }

    // An extension may keep a reference to one of the source's files, which works if that file is beside the output.
    let is_beside = |path: &str| destination.is_some_and(|main| main.with_file_name(path).is_file());
    let output_resolver = |path: &str| match models[0].open(path) {
        Err(_) if is_beside(path) => resolver.open(path),
        opened => opened,
    };
    let assets = [
        Asset { document: source, file, resolver },
        Asset { document: &output, file: &output_file, resolver: &output_resolver },
    ];
    match measure(assets, memory, checks.pictures.then_some(&mut report.pictures)) {
        Ok(comparison) => report.comparison = Some(comparison),
        Err(error) if checks.verify => return Err(error),
        Err(error) => report.notes.add("no-pictures", error),
    }
    let Some(comparison) = report.comparison.as_ref().filter(|_| checks.verify) else { return Ok(()) };
    let failures = failures(comparison, &Run { source, output: &output, options, report });
    if failures.is_empty() { Ok(()) } else { Err(failure(&failures.join("; "))) }
}

/// Compares two models, once the memory that this needs is available.
pub(crate) fn measure(
    assets: [Asset; 2],
    memory: &MemoryBudget,
    pictures: Option<&mut Vec<Picture>>,
) -> Result<Comparison> {
    let plan = Plan::new(assets.map(|asset| asset.document), memory.limit())?;
    let _reservation = memory.reserve(MemoryUse::Comparison, plan.bytes);
    gltfpack_compare::compare_assets(assets, plan, pictures)
}

/// Describes each difference that is larger than the options allow.
fn failures(comparison: &Comparison, run: &Run) -> Vec<String> {
    let options = run.options;
    let lost = &comparison.lost;
    let folds_factors = options.bake.maps || options.bake.atlas.is_some();
    let is_for_materials = |name: &str| extensions::find(name).is_some_and(|row| row.is_for_materials());
    let may_be_dropped = |name: &str| match name {
        MESHLETS | CLUSTER_LOD => options.drop_derived || options.drop_meshlets,
        EXTRA_INDICES | OPACITY_MAPS => options.drop_derived,
        // The maps of all variants may be equal, and an emission that is not seen needs no strength.
        VARIANTS | EMISSIVE_STRENGTH if folds_factors => true,
        _ if options.simplify.remove_hidden && is_for_materials(name) => true,
        INSTANCE_FEATURES => options.viewers.iter().any(|viewer| !viewer.loads(INSTANCING)),
        _ => options.drop_unknown && extensions::find(name).is_none(),
    };
    let mut failures = comparison.faults(override_limits(run.limits(comparison), &options.checks));
    if options.animation.clips.is_empty() {
        failures.extend(lost.animations.iter().map(|name| format!("animation {name:?} is lost")));
    }
    failures.extend(lost.extensions.iter().filter(|name| !may_be_dropped(name)).map(|name| format!("{name} is lost")));
    let changed = lost.values.iter().filter(|name| !(folds_factors && (is_for_materials(name) || *name == VARIANTS)));
    failures.extend(changed.map(|name| format!("the values of {name} have changed")));
    failures
}
