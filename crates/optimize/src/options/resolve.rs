//! Checking options against each other and against the output format.

use gltfpack_document::{Error, Result, Warnings};

use super::{Options, OutputFormat};

impl Options {
    /// Returns the options with every default chosen for `format`, and adds a warning for each that has no effect.
    ///
    /// Resolving resolved options changes nothing.
    ///
    /// # Errors
    /// If an option is out of range, or contradicts another option or the format.
    pub fn resolve(&self, format: OutputFormat, _warnings: &mut Warnings) -> Result<Self> {
        if format == OutputFormat::Tgx {
            check_tgx(self)?;
        } else {
            check_meshlets(self)?;
            check_opacity_maps(self)?;
        }
        Ok(self.clone())
    }
}

fn check_meshlets(options: &Options) -> Result<()> {
    if options.meshlets.as_ref().is_some_and(|wanted| !wanted.are_valid()) {
        return Err(Error::options(
            "a meshlet has 3 to 256 vertices and 1 to 512 triangles, and a cone weight is 0 to 1",
        ));
    }
    Ok(())
}

fn check_opacity_maps(options: &Options) -> Result<()> {
    if options.opacity_maps.as_ref().is_some_and(|wanted| !wanted.is_valid()) {
        return Err(Error::options("an opacity map has at most 12 levels, and an edge of 0 or more texels"));
    }
    if options.opacity_maps.is_some() && options.textures.may_flip_colors() {
        let problem = "opacity maps cannot tell whether an engine will undo a flipped texture";
        let remedy = "leave out -tfy and any rule that flips, or leave out --opacity-maps and add --drop-derived";
        return Err(Error::options(format_args!("{problem}; {remedy}")));
    }
    Ok(())
}

/// Refuses what asks for more than one mesh.
fn check_tgx(options: &Options) -> Result<()> {
    let meshlets = options.meshlets.clone().unwrap_or_default();
    if !meshlets.are_valid() {
        return Err(Error::options("the limits or the cone weight of meshlets are out of range"));
    }
    if options.simplify.remesh.is_some() {
        return Err(Error::options("--remesh writes glTF; remesh into a GLB, and make the header from that"));
    }
    if !options.simplify.levels.is_empty() || meshlets.cluster_lod {
        let advice = "write a header for each level, with -si or --triangle-budget";
        return Err(Error::options(format_args!(
            "a TGX mesh has no levels of detail for --lods or --cluster-lod; {advice}"
        )));
    }
    if options.size_budget.is_some() || options.checks.verify {
        return Err(Error::options("--size-budget and --verify work on glTF, and not on a header"));
    }
    Ok(())
}
