//! Planning which images to encode, from which sources and for which textures.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Document, Id, Kind, PerObject, Result, Texture};
use gltfpack_texture::{Alpha, BasisEncoder, Class, Codec, Recipe};

use super::inspect::SourceImages;
use super::install::Results;
use super::job::{EncodedImage, Job};
use super::schedule::Scheduler;
use super::tunable::TunableImage;
use super::uses::{self, SlotUse};
use super::weights::{self, Sensitivities};
use super::{TextureOptions, TextureSettings, fold, inspect, repair};
use crate::analysis::{describe_image, image_name};
use crate::context::Claim;
use crate::passes::scene;
use crate::{Context, Effort, Options, Report};

/// Returns the tag for a texture whose PNG a pass has made, and which gets `codec` unless an option chooses another.
/// [`Plan::update`] plans those.
pub(crate) fn unplanned_tag(codec: Codec) -> u32 {
    u32::MAX - codec as u32
}

/// The images that are to be encoded.
pub(crate) struct Plan<'a> {
    jobs: Vec<Job>,
    /// For each tag, these are the jobs whose images its textures get. A fallback comes first.
    tags: Vec<Vec<usize>>,
    scheduler: Scheduler<'a>,
}

impl<'a> Plan<'a> {
    /// Repairs and checks the images that materials use, folds those of one colour into factors, and plans the rest.
    pub(crate) fn new(
        document: &mut Document,
        options: &Options,
        context: &'a Context,
        report: &mut Report,
    ) -> Result<Self> {
        repair::containers(document, &options.textures, report);
        let mut plan = Self { jobs: Vec::new(), tags: Vec::new(), scheduler: Scheduler::new(document, context) };
        if options.textures.may_change_images()
            || document.images.iter().any(|image| inspect::header_defect(image).is_some())
        {
            let reachable = scene::reached(document);
            let uses = uses::collect(document, &reachable, &options.textures, &options.keep, report);
            plan.add(document, &reachable, uses, options, report)?;
        }
        Ok(plan)
    }

    /// Brings the plan up to date after passes that made, changed or dropped textures.
    ///
    /// The images of dropped textures are not encoded, and textures with an [`unplanned_tag`] are planned like those
    /// of the source.
    pub(crate) fn update(&mut self, document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
        let unplanned = Codec::ALL.map(|codec| {
            let take_tag =
                |(id, texture): (_, &mut Texture)| texture.tag.take_if(|tag| *tag == unplanned_tag(codec)).map(|_| id);
            (codec, HashSet::from_iter(document.textures.entries_mut().filter_map(take_tag)))
        });
        self.drop_unused_jobs(document);
        for (codec, textures) in unplanned.into_iter().filter(|(_, textures)| !textures.is_empty()) {
            let mut with_codec = options.textures.clone();
            if codec != Codec::Png && with_codec.search.is_none() {
                let TextureOptions { color, normal, attrib, .. } = &mut with_codec;
                [color, normal, attrib].into_iter().for_each(|class| _ = class.codec.get_or_insert(codec));
            }
            let reachable = scene::reached(document);
            // The rules that match nothing have been reported already.
            let mut uses = uses::collect(document, &reachable, &with_codec, &options.keep, &mut Report::default());
            uses.retain(|slot_use| textures.contains(&slot_use.texture));
            self.add(document, &reachable, uses, options, report)?;
        }
        Ok(())
    }

    /// Returns whether no image has to be encoded.
    pub(crate) fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    /// Returns each job as an image for a search, with the textures of `document` that get it.
    pub(crate) fn tunable_images(&self, document: &Document) -> Vec<TunableImage<'_>> {
        let image = |job| TunableImage { job, textures: Vec::new(), is_fallback: true };
        let mut images = Vec::from_iter(self.jobs.iter().map(image));
        for (id, texture) in document.textures.entries() {
            texture.tag.iter().flat_map(|&tag| &self.tags[tag as usize]).for_each(|&job| images[job].textures.push(id));
            self.shown_job(texture).inspect(|&job| images[job].is_fallback = false);
        }
        images
    }

    /// Returns the job whose image a viewer with every extension shows for `texture`.
    pub(crate) fn shown_job(&self, texture: &Texture) -> Option<usize> {
        self.tags[texture.tag? as usize].last().copied()
    }

    /// Returns whether a search chooses the image of `texture`.
    pub(crate) fn is_searched(&self, texture: &Texture) -> bool {
        self.shown_job(texture).is_some_and(|job| self.jobs[job].search.is_some())
    }

    /// Runs the tasks of a search within the memory limit.
    pub(crate) fn run_tasks<T: Send, R: Send>(&self, tasks: Vec<(u64, T)>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        self.scheduler.run(tasks, |_| 0, work)
    }

    /// Returns the results for one image from each job.
    pub(crate) fn results(&self, images: Vec<EncodedImage>) -> Results {
        Results { images, tags: self.tags.clone() }
    }

    fn drop_unused_jobs(&mut self, document: &Document) {
        let live_tags: HashSet<u32> = document.textures.iter().filter_map(|texture| texture.tag).collect();
        let mut old_jobs = Vec::from_iter(self.jobs.drain(..).map(Some));
        let mut remap = vec![0; old_jobs.len()];
        for (tag, jobs) in (0..).zip(&mut self.tags) {
            jobs.retain(|_| live_tags.contains(&tag));
            for index in jobs {
                if let Some(job) = old_jobs[*index].take() {
                    remap[*index] = self.jobs.len();
                    self.jobs.push(job);
                }
                *index = remap[*index];
            }
        }
    }

    /// Adds the jobs for `uses` and tags their textures. A texture whose uses need different images is duplicated.
    fn add(
        &mut self,
        document: &mut Document,
        reachable: &PerObject<bool>,
        mut uses: Vec<SlotUse>,
        options: &Options,
        report: &mut Report,
    ) -> Result<()> {
        let source_images =
            &inspect::images(document, reachable, &mut uses, &mut self.scheduler, &options.textures, report)?;
        fold::single_colors(document, &mut uses, source_images, &options.keep, report);
        fold::zero_channels(document, &mut uses, source_images, &options.keep);
        let sensitivities = Sensitivities::of(document, &uses, source_images);
        let encoder = match (options.textures.basis_encoder, options.effort) {
            (BasisEncoder::Native, Effort::Max) => BasisEncoder::Thorough,
            (encoder, _) => encoder,
        };
        let options = &options.textures;
        let mut planner = Planner {
            document,
            source_images,
            sensitivities,
            options,
            encoder,
            jobs: Vec::new(),
            by_source: HashMap::default(),
        };
        let jobs_for = |slot_use: &SlotUse| {
            let settings = planner.restrict(slot_use, slot_use.settings?, report);
            Some(planner.jobs_for(slot_use, settings))
        };
        let jobs_by_use: Vec<_> = uses.iter().map(jobs_for).collect();
        let mut jobs = planner.jobs;
        for job in &mut jobs {
            job.resolve_alpha(report);
            self.scheduler.context.memory.check(job.memory(), &job.description, "; -tl N makes it smaller", report)?;
        }

        weights::weigh(&mut jobs);

        let mut tags_by_jobs = HashMap::default();
        let tag_of = |(slot_use, job_indices): (&SlotUse, Option<Vec<usize>>)| {
            let job_indices = job_indices
                .filter(|job_indices| options.may_unpack() || job_indices.iter().any(|&job| jobs[job].has_work()))?;
            if !options.may_unpack() && job_indices.len() < document.textures[slot_use.texture].images().len() {
                let texture = slot_use.texture;
                let advice = "--texture-fallback keeps a PNG or a JPEG";
                report.notes.add("sources-dropped", format_args!("{texture} lost an alternative image; {advice}"));
            }
            Some(*tags_by_jobs.entry(job_indices).or_insert_with_key(|job_indices| {
                self.tags.push(job_indices.iter().map(|job| self.jobs.len() + job).collect());
                self.tags.len() as u32 - 1
            }))
        };
        let tagged: Vec<Option<u32>> = uses.iter().zip(jobs_by_use).map(tag_of).collect();
        tag_textures(document, &uses, &tagged);
        self.jobs.append(&mut jobs);
        Ok(())
    }

    /// Runs all jobs, and passes the completed ratio of the work to `progress`.
    pub(crate) fn encode(self, progress: &(dyn Fn(f32) + Sync)) -> Result<Results> {
        // A job's memory measures its work, since both are proportional to its pixels.
        let done = AtomicU64::new(0);
        let total = self.jobs.iter().map(Job::memory).sum::<u64>().max(1);
        let context = self.scheduler.context;
        let cache = context.image_cache.as_deref();
        let run = |jobs: Vec<(usize, Job, Option<Claim>)>| {
            let size = |(_, encoded): &(usize, Result<EncodedImage>)| {
                encoded.as_ref().map_or(0, |encoded| encoded.bytes.len() as u64)
            };
            self.scheduler.run(
                jobs.into_iter().map(|task| (task.1.memory(), task)).collect(),
                size,
                |(index, job, _claim)| {
                    let memory = job.memory();
                    let encoded = job.run(cache);
                    progress((done.fetch_add(memory, Ordering::Relaxed) + memory) as f32 / total as f32);
                    (index, encoded)
                },
            )
        };
        // Images that another run is encoding right now come last, by which time they are in the cache.
        let mut claimed = Vec::new();
        let mut deferred = Vec::new();
        for (index, job) in self.jobs.into_iter().enumerate() {
            match cache.filter(|_| job.has_work()).map(|_| context.claims.claim(job.cache_key())) {
                Some(Err(pending)) => deferred.push((index, job, pending)),
                claim => claimed.push((index, job, claim.and_then(Result::ok))),
            }
        }
        let mut images = run(claimed);
        deferred.iter().for_each(|(.., pending)| pending.wait());
        images.extend(run(deferred.into_iter().map(|(index, job, _)| (index, job, None)).collect()));
        images.sort_by_key(|(index, _)| *index);
        Ok(Results { images: images.into_iter().map(|(_, encoded)| encoded).collect::<Result<_>>()?, tags: self.tags })
    }
}

struct Planner<'a> {
    document: &'a Document,
    source_images: &'a SourceImages,
    sensitivities: Sensitivities,
    options: &'a TextureOptions,
    encoder: BasisEncoder,
    jobs: Vec<Job>,
    by_source: HashMap<usize, Vec<usize>>,
}

impl Planner<'_> {
    fn needs_exact_texels(&self, slot_use: &SlotUse) -> bool {
        slot_use.sources.iter().any(|image| self.source_images[image].needs_exact_texels)
    }

    /// Restricts the `requested` settings to those that keep every texel, if the image needs that.
    fn restrict(&self, slot_use: &SlotUse, requested: TextureSettings, report: &mut Report) -> TextureSettings {
        if !self.needs_exact_texels(slot_use) {
            return requested;
        }
        let has =
            |test: &dyn Fn(Codec) -> bool| slot_use.sources.iter().any(|id| test(self.source_images[id].header.codec));
        // A source that is already lossy is kept, unless a viewer of the requested format might not read it.
        let is_readable = |source_codec: Codec, codec: Codec| {
            source_codec.is_plain() || source_codec.file_extension() == codec.file_extension()
        };
        let codec = match requested.codec {
            Some(Codec::Webp | Codec::LosslessWebp) if has(&Codec::is_lossless) => Some(Codec::LosslessWebp),
            Some(codec) if codec.is_lossless() => Some(codec),
            Some(_) if has(&Codec::is_lossless) => Some(Codec::Png),
            Some(codec) if !has(&|source_codec| is_readable(source_codec, codec)) => Some(Codec::Png),
            None if requested.search.is_some() && has(&|codec| codec == Codec::Png) => Some(Codec::Png),
            _ => None,
        };
        let size = self.source_images[&slot_use.sources[0]].header.size;
        if requested.codec.is_some_and(|codec| !codec.is_lossless()) || requested.resize.apply(size, Codec::Png) != size
        {
            let description = describe_image(self.document, slot_use.sources[0], slot_use.slot);
            let text = format_args!(
                "{description} is a palette or pixel art, so it keeps its size and is stored without loss"
            );
            report.notes.add("texture-exact", text);
        }
        TextureSettings { codec, flip: requested.flip, ..TextureSettings::default() }
    }

    fn jobs_for(&mut self, slot_use: &SlotUse, settings: TextureSettings) -> Vec<usize> {
        let codecs = || slot_use.sources.iter().map(|image| self.source_images[image].header.codec);
        let codecs = || codecs().filter(|&codec| !self.options.unpacks(codec));
        let plain = codecs().find(|codec| codec.is_plain());
        let extension_codec = codecs().find(|codec| !codec.is_plain());
        let codec = settings.codec.or(extension_codec).or(plain).unwrap_or(self.options.unpacked_codec());

        let had_fallback = settings.codec.is_none() && settings.search.is_none() && plain.is_some();
        let fallback = (!codec.is_plain() && (self.options.fallback || had_fallback)).then(|| {
            self.job(slot_use, plain.unwrap_or(Codec::Png), TextureSettings { codec: None, quality: None, ..settings })
        });
        fallback.into_iter().chain([self.job(slot_use, codec, settings)]).collect()
    }

    fn job(&mut self, slot_use: &SlotUse, codec: Codec, settings: TextureSettings) -> usize {
        // Prefer the largest source, then one that already has the codec, then the PNG or JPEG that the others came
        // from.
        let preference = |image: &Id<_>| {
            let header = self.source_images[image].header;
            (header.size.into_iter().product::<u32>(), header.codec == codec, header.codec.is_plain())
        };
        let image = slot_use.sources.iter().copied().max_by_key(preference).expect("a use with settings has a source");
        let source = &self.source_images[&image];
        let mut recipe = Recipe::new(codec, settings.resize.apply(source.header.size, codec));
        if self.needs_exact_texels(slot_use) && !codec.is_lossless() {
            // A lossy source can be kept, but must not be encoded again.
            let keeps_source = codec == source.header.codec && !settings.flip;
            recipe = Recipe::new(if keeps_source { codec } else { Codec::Png }, source.header.size);
        }
        recipe.quality = settings.quality;
        recipe.flips = settings.flip;
        recipe.measures = self.options.describe;
        // The encoder is part of the cache key, so images of other formats use the default to avoid needless misses.
        recipe.basis_encoder =
            if codec.is_ktx2() || settings.search.is_some() { self.encoder } else { BasisEncoder::default() };
        recipe.may_shrink = slot_use.is_optimized() && !self.options.keep_texels && !codec.is_lossless();

        // Slots of different classes can share an image only if it is not resampled and its format stores no colour
        // space.
        let search = settings.search.map(|_| settings);
        let is_classless = !codec.is_ktx2() && recipe.size == source.header.size && search.is_none();
        let is_compatible = |job: &Job| {
            job.recipe == recipe && job.search == search && (is_classless || job.usage.class == slot_use.usage.class)
        };
        let candidates = self.by_source.entry(source.index).or_default();
        let index = candidates.iter().copied().find(|&index| is_compatible(&self.jobs[index])).unwrap_or_else(|| {
            self.jobs.push(Job {
                source: source.clone(),
                usage: slot_use.usage,
                sensitivities: [0.0; 4],
                importance: source.coverage.importance.clone(),
                recipe,
                unpadded_size: settings.resize.apply(source.header.size, Codec::Png),
                forces_encoding: false,
                search,
                name: image_name(&self.document.images[image]).map(str::to_owned),
                description: describe_image(self.document, image, slot_use.slot),
            });
            candidates.push(self.jobs.len() - 1);
            self.jobs.len() - 1
        });
        let job = &mut self.jobs[index];
        // A note about the alpha channel should name a slot that reads it.
        if job.usage.alpha == Alpha::Unused && slot_use.usage.alpha != Alpha::Unused {
            job.description = describe_image(self.document, image, slot_use.slot);
        }
        job.usage = job.usage.union(slot_use.usage);
        let sensitivities = self.sensitivities.of_use(self.document, slot_use);
        job.sensitivities = std::array::from_fn(|channel| job.sensitivities[channel].max(sensitivities[channel]));
        job.forces_encoding |= settings.codec.is_some();
        index
    }
}

/// Tags the textures. The original texture goes to the uses that leave it unchanged, or else to its first use. Other
/// uses get copies.
fn tag_textures(document: &mut Document, uses: &[SlotUse], tags: &[Option<u32>]) {
    let mut untouched: HashSet<Id<Texture>> =
        uses.iter().zip(tags).filter(|(_, tag)| tag.is_none()).map(|(slot_use, _)| slot_use.texture).collect();
    document.visit_links(|owner, link| {
        if owner.handle().is_none_or(|owner| owner.kind != Kind::Material) {
            untouched.extend(link.target().of());
        }
    });
    // Most textures of unknown extensions hold colours, which an encoding for a data slot would declare as linear.
    let mentioned = document.unknown_texture_infos();
    let as_data = uses
        .iter()
        .filter(|slot_use| slot_use.is_optimized() && slot_use.usage.class != Class::Color)
        .map(|slot_use| slot_use.texture);
    untouched.extend(as_data.filter(|texture| mentioned.contains(texture)));

    let mut tagged = HashMap::default();
    for (slot_use, &tag) in uses.iter().zip(tags).filter(|(_, tag)| tag.is_some()) {
        let textures = &mut document.textures;
        let Some((material, slot)) = slot_use.slot else {
            textures[slot_use.texture].tag = tag;
            continue;
        };
        let texture_id = *tagged.entry((slot_use.texture, tag)).or_insert_with(|| {
            let is_free = textures[slot_use.texture].tag.is_none() && !untouched.contains(&slot_use.texture);
            let texture_id = if is_free { slot_use.texture } else { textures.add(textures[slot_use.texture].clone()) };
            textures[texture_id].tag = tag;
            texture_id
        });
        document.materials[material].edit_textures(|other| {
            if other.slot == slot {
                other.texture = texture_id;
            }
        });
    }
}
