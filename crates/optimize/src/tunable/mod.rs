//! The passes in steps, for a search that tries many settings and repeats only the steps that they change.

mod groups;
mod sizes;

use gltfpack_document::{Document, Hierarchy, Result, Texture, Warnings};
use gltfpack_texture::{Codec, Header};

use crate::analysis;
use crate::passes::mesh::{GeometryTuning, MeshOverrides};
use crate::passes::textures::{EncodedImage, Plan, TunableImage};
use crate::{Context, Level, Options, OutputFormat, Progress, ReadableImages, Report, SearchedFormats, passes};
pub use groups::{Freedom, MeshGroups};

/// A model that has been through every pass before simplification, with its images planned but not encoded.
pub struct Tunable<'a> {
    reference: Document,
    options: Options,
    overrides: MeshOverrides,
    plan: Plan<'a>,
    report: Report,
}

/// The simplified and quantized geometry of a [`Tunable`], which still has the source's images.
pub struct TunedGeometry {
    document: Document,
    report: Report,
}

impl<'a> Tunable<'a> {
    /// Runs the passes that no choice of a search affects. `report` holds what is known of the model so far.
    ///
    /// # Errors
    /// It fails in the same cases as [`optimize`](crate::optimize).
    pub fn new(
        mut document: Document,
        options: &Options,
        format: OutputFormat,
        context: &'a Context,
        mut report: Report,
    ) -> Result<Self> {
        let options = options.resolve(format, &mut Warnings::default())?;
        let options = for_search(&options, format, &document, &mut report);
        let options = passes::prepare(&mut document, &options, &mut report)?;
        let mut plan = Plan::new(&mut document, &options, context, &mut report)?;
        let overrides = MeshOverrides::settle(&mut document, &options, &mut report);
        passes::clean_up(&mut document, &options, &overrides, context, &mut report, &())?;
        plan.update(&mut document, &options, &mut report)?;
        Ok(Self { reference: document, options, overrides, plan, report })
    }

    /// Returns the model before any loss. It looks like the source, and every tuning has its meshes and textures.
    pub fn reference(&self) -> &Document {
        &self.reference
    }

    /// Returns the options that the output has to be exported with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Groups the meshes into at most `max_count` sets. Meshes that share vertices must be tuned alike.
    pub fn mesh_groups(&self, max_count: usize) -> MeshGroups {
        MeshGroups::new(&self.reference, max_count)
    }

    /// Returns which choices about geometry the options and the model leave open.
    pub fn freedom(&self) -> Freedom {
        Freedom::of(&self.reference, &self.options)
    }

    /// Returns whether an animation enlarges a node so much that the rest pose says little about its size on the screen.
    pub fn has_growing_nodes(&self) -> bool {
        const MAX_GROWTH: f64 = 2.0;
        let document = &self.reference;
        let hierarchy = Hierarchy::new(&document.nodes);
        let at_rest = hierarchy.world_matrices(&document.nodes);
        let grown = analysis::grown_matrices(document, &hierarchy, &analysis::extremes(document));
        (grown.iter().zip(&at_rest))
            .any(|(grown, at_rest)| analysis::largest_scale(grown) > MAX_GROWTH * analysis::largest_scale(at_rest))
    }

    /// Returns the images that have to be encoded.
    pub fn images(&self) -> Vec<TunableImage<'_>> {
        self.plan.tunable_images(&self.reference)
    }

    /// Returns the index in [`Self::images`] of the image that a texture of the reference, or of a tuning, shows.
    pub fn image_of(&self, texture: &Texture) -> Option<usize> {
        self.plan.shown_job(texture)
    }

    /// Runs `work` on each task in parallel, as far as the memory limit allows. A task is paired with its peak memory.
    pub fn run_image_tasks<T: Send, R: Send>(&self, tasks: Vec<(u64, T)>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        self.plan.run_tasks(tasks, work)
    }

    /// Simplifies, quantizes and orders the geometry. Options and rules win over `tuning`.
    ///
    /// # Errors
    /// If a triangle budget cannot be met.
    pub fn geometry(&self, tuning: &GeometryTuning) -> Result<TunedGeometry> {
        let mut document = self.reference.clone();
        let mut report = self.report.clone();
        let mut options = self.options.clone();
        if tuning.meshes.iter().any(|mesh| mesh.error.is_some()) {
            options.simplify.permissive = true;
            // Levels of detail could no longer share their vertices.
            options.simplify.update |= options.simplify.levels.is_empty();
        }
        let tuning = groups::restricted(tuning, &document, &options, |texture| self.plan.is_searched(texture));
        let overrides = self.overrides.with_tuning(&mut document, &tuning);
        passes::apply_tuning(&mut document, &options, &tuning, &mut report);
        passes::simplify(&mut document, &options, &overrides, &mut report, &())?;
        passes::quantize_and_order(&mut document, &options, &overrides, &mut report, &());
        // These would be about flags that the user did not give.
        report.notes.remove(&["positions-refined", "uvs-refined"]);
        Ok(TunedGeometry { document, report })
    }

    /// Installs a result for each of [`Self::images`], and returns the documents and the report as
    /// [`optimize`](crate::optimize) does.
    ///
    /// # Errors
    /// If data that is derived from the final meshes or images cannot be built.
    pub fn finish(
        &self,
        TunedGeometry { document, mut report }: TunedGeometry,
        images: Vec<EncodedImage>,
        progress: &dyn Progress,
    ) -> Result<(Vec<Document>, Report)> {
        let levels = passes::finish(document, self.plan.results(images), &self.options, &mut report, progress)?;
        Ok((levels, report))
    }
}

/// Returns the options with which the passes run under a search.
fn for_search(requested: &Options, format: OutputFormat, document: &Document, report: &mut Report) -> Options {
    let mut options = requested.clone();
    if options.compression.level == Level::Basic && options.quantization.enabled {
        options.compression.level = Level::High;
    }
    let textures = &mut options.textures;
    textures.describe = true;
    // Format flags, a fallback, unpacking and VRM importers all call for no extension that was not asked for.
    let is_open = !textures.any_class(|class| class.codec.is_some())
        && !textures.fallback
        && !textures.unpack
        && format != OutputFormat::Vrm;
    let readable = textures.readable;
    let allowed = ReadableImages { webp: readable.webp && is_open, ktx2: readable.ktx2 && is_open, ..readable };
    let headers = document.images.iter().filter_map(|image| Header::read(image.bytes()?).ok());
    let gpu_memory: u64 = headers.map(|header| header.gpu_memory(true)).sum();
    let fits_gpu = options.look.gpu_memory_budget.is_none_or(|budget| gpu_memory <= budget);
    if textures.folder.is_some() && options.size_budget.is_none() && fits_gpu {
        // Models go on sharing an image in a folder only if they all encode it alike.
        if !document.images.is_empty() {
            report.notes.add("shared-images", "images in a --texture-dir are not searched; -tq sets their quality");
        }
        for class in [&mut textures.color, &mut textures.normal, &mut textures.attrib] {
            class.codec = class.codec.or(allowed.webp.then_some(Codec::Webp));
        }
    } else {
        textures.search = Some(SearchedFormats { allowed });
    }
    options
}

impl TunedGeometry {
    /// Returns the model with this geometry.
    pub fn document(&self) -> &Document {
        &self.document
    }
}
