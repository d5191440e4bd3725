//! Which images are made from which, and for which textures.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Document, Id, Kind, PerObject, Result, Texture};
use gltfpack_texture::{Alpha, BasisEncoder, Class, Codec, Quality, Recipe};

use super::inspect::Contents;
use super::install::Results;
use super::job::{Job, Made};
use super::schedule::Scheduler;
use super::uses::{self, Use};
use super::{TextureOptions, TextureSettings, fold, inspect, repair};
use crate::analysis::{label, subject};
use crate::context::Claim;
use crate::passes::scene;
use crate::{Context, Effort, Options, Report};

/// Images lag behind a loss by up to this, so that they do not all jump in size at the same one.
const STAGGER: f32 = 0.06;

/// A pass that makes an image, or changes how one is sampled, gives its texture this tag. [`Plan::update`] looks for it.
pub(crate) const UNPLANNED: u32 = u32::MAX;

/// The images that are to be encoded.
pub(crate) struct Plan<'a> {
    jobs: Vec<Job>,
    /// For each tag, the jobs whose images its textures get. A fallback comes first.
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
        if options.textures.may_change_images() || document.images.iter().any(|image| inspect::flaw(image).is_some()) {
            let reached = scene::reached(document);
            let uses = uses::survey(document, &reached, &options.textures, report);
            plan.add(document, &reached, uses, options, report)?;
        }
        Ok(plan)
    }

    /// Brings the plan up to date after passes that made, changed or dropped textures.
    ///
    /// The images of dropped textures are not encoded, and textures with the tag [`UNPLANNED`] are planned like those
    /// of the source.
    pub(crate) fn update(&mut self, document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
        let mut unplanned = HashSet::default();
        for (id, texture) in document.textures.entries_mut() {
            unplanned.extend(texture.tag.take_if(|tag| *tag == UNPLANNED).map(|_| id));
        }
        self.drop_unused_jobs(document);
        if unplanned.is_empty() {
            return Ok(());
        }
        let reached = scene::reached(document);
        // The first survey has already reported the rules that match nothing.
        let mut uses = uses::survey(document, &reached, &options.textures, &mut Report::default());
        uses.retain(|found| unplanned.contains(&found.texture));
        self.add(document, &reached, uses, options, report)
    }

    /// Returns whether no image has to be encoded.
    pub(crate) fn is_empty(&self) -> bool {
        self.tags.is_empty()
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

    /// Tags the textures that are to change, and splits those whose uses disagree.
    fn add(
        &mut self,
        document: &mut Document,
        reached: &PerObject<bool>,
        mut uses: Vec<Use>,
        options: &Options,
        report: &mut Report,
    ) -> Result<()> {
        let contents = &inspect::images(document, reached, &mut uses, &mut self.scheduler, &options.textures, report)?;
        fold::single_colors(document, &mut uses, contents, &options.keep, report);
        let encoder = match (options.textures.basis_encoder, options.effort) {
            (BasisEncoder::Native, Effort::Max) => BasisEncoder::Thorough,
            (encoder, _) => encoder,
        };
        let options = &options.textures;
        let mut planner =
            Planner { document, contents, options, encoder, jobs: Vec::new(), by_source: HashMap::default() };
        let jobs_for = |found: &Use| {
            let settings = planner.allowed(found, found.settings?, report);
            Some(planner.jobs_for(found, settings))
        };
        let wanted: Vec<_> = uses.iter().map(jobs_for).collect();
        let mut jobs = planner.jobs;
        for job in &mut jobs {
            job.settle_alpha(report);
            self.scheduler.admit(job.memory(), &job.subject, "; -tl N makes it smaller", report)?;
        }

        let mut numbers = HashMap::default();
        let tag_of = |(found, own): (&Use, Option<Vec<usize>>)| {
            let own = own.filter(|own| options.unpack || own.iter().any(|&job| jobs[job].has_work()))?;
            if !options.unpack && own.len() < document.textures[found.texture].images().len() {
                let (texture, advice) = (found.texture, "--texture-fallback keeps a PNG or a JPEG");
                report.notes.add("sources-dropped", format_args!("{texture} lost an alternative image; {advice}"));
            }
            Some(*numbers.entry(own).or_insert_with_key(|own| {
                self.tags.push(own.iter().map(|job| self.jobs.len() + job).collect());
                self.tags.len() as u32 - 1
            }))
        };
        let tagged: Vec<Option<u32>> = uses.iter().zip(wanted).map(tag_of).collect();
        tag_textures(document, &uses, &tagged);
        self.jobs.append(&mut jobs);
        Ok(())
    }

    /// Tells `progress` the share that is done.
    pub(crate) fn encode(self, progress: &(dyn Fn(f32) + Sync)) -> Result<Results> {
        // Memory is in proportion to pixels, and so is time.
        let done = AtomicU64::new(0);
        let total = self.jobs.iter().map(Job::memory).sum::<u64>().max(1);
        let context = self.scheduler.context;
        let cache = context.image_cache.as_deref();
        let run = |jobs: Vec<(usize, Job, Option<Claim>)>| {
            let size = |(_, made): &(usize, Result<Made>)| made.as_ref().map_or(0, |made| made.bytes.len() as u64);
            self.scheduler.run(
                jobs.into_iter().map(|task| (task.1.memory(), task)).collect(),
                size,
                |(at, job, _claim)| {
                    let memory = job.memory();
                    let made = job.run(cache);
                    progress((done.fetch_add(memory, Ordering::Relaxed) + memory) as f32 / total as f32);
                    (at, made)
                },
            )
        };
        // What another run is encoding just now comes last, and is in the cache by then.
        let mut ours = Vec::new();
        let mut theirs = Vec::new();
        for (at, job) in self.jobs.into_iter().enumerate() {
            match cache.filter(|_| job.has_work()).map(|_| context.claims.claim(job.cache_key())) {
                Some(Err(pending)) => theirs.push((at, job, pending)),
                claim => ours.push((at, job, claim.and_then(Result::ok))),
            }
        }
        let mut images = run(ours);
        theirs.iter().for_each(|(.., pending)| pending.wait());
        images.extend(run(theirs.into_iter().map(|(at, job, _)| (at, job, None)).collect()));
        images.sort_by_key(|(at, _)| *at);
        Ok(Results { images: images.into_iter().map(|(_, made)| made).collect::<Result<_>>()?, tags: self.tags })
    }
}

struct Planner<'a> {
    document: &'a Document,
    contents: &'a Contents,
    options: &'a TextureOptions,
    encoder: BasisEncoder,
    jobs: Vec<Job>,
    by_source: HashMap<usize, Vec<usize>>,
}

impl Planner<'_> {
    fn is_exact(&self, found: &Use) -> bool {
        found.sources.iter().any(|image| self.contents[image].is_exact)
    }

    /// What is left of the settings that were `asked` for, if the texels must stay as they are.
    fn allowed(&self, found: &Use, asked: TextureSettings, report: &mut Report) -> TextureSettings {
        if !self.is_exact(found) {
            return asked;
        }
        let has = |test: &dyn Fn(Codec) -> bool| found.sources.iter().any(|id| test(self.contents[id].header.codec));
        // A source that is lossy already stays as it is, unless a viewer of the asked format might not read it.
        let is_readable = |own: Codec, codec: Codec| own.is_plain() || own.file_extension() == codec.file_extension();
        let codec = match asked.codec {
            Some(Codec::Webp | Codec::LosslessWebp) if has(&Codec::is_lossless) => Some(Codec::LosslessWebp),
            Some(codec) if codec.is_lossless() => Some(codec),
            Some(_) if has(&Codec::is_lossless) => Some(Codec::Png),
            Some(codec) if !has(&|own| is_readable(own, codec)) => Some(Codec::Png),
            _ => None,
        };
        let size = self.contents[&found.sources[0]].header.size;
        if asked.codec.is_some_and(|codec| !codec.is_lossless()) || asked.resize.apply(size, Codec::Png) != size {
            let subject = subject(self.document, found.sources[0], found.slot);
            let text = format_args!("{subject} is a palette or pixel art, so it keeps its size and loses nothing");
            report.notes.add("texture-exact", text);
        }
        TextureSettings { codec, flip: asked.flip, ..TextureSettings::default() }
    }

    fn jobs_for(&mut self, found: &Use, settings: TextureSettings) -> Vec<usize> {
        let codecs = || found.sources.iter().map(|image| self.contents[image].header.codec);
        let plain = codecs().find(|codec| codec.is_plain());
        let packed = codecs().find(|codec| !codec.is_plain()).filter(|_| !self.options.unpack);
        let codec = settings.codec.or(packed).or(plain).unwrap_or(Codec::Png);

        let had_fallback = settings.codec.is_none() && plain.is_some();
        let fallback = (!codec.is_plain() && (self.options.fallback || had_fallback)).then(|| {
            self.job(found, plain.unwrap_or(Codec::Png), TextureSettings { codec: None, quality: None, ..settings })
        });
        fallback.into_iter().chain([self.job(found, codec, settings)]).collect()
    }

    fn job(&mut self, found: &Use, codec: Codec, settings: TextureSettings) -> usize {
        // The largest source, and of equals one that may need no work, or else the plain one, which the rest came from.
        let merit = |image: &Id<_>| {
            let header = self.contents[image].header;
            (header.size.into_iter().product::<u32>(), header.codec == codec, header.codec.is_plain())
        };
        let image = found.sources.iter().copied().max_by_key(merit).expect("it has settings");
        let source = &self.contents[&image];
        let mut recipe = Recipe::new(codec, settings.resize.apply(source.header.size, codec));
        if self.is_exact(found) && !codec.is_lossless() {
            // A lossy source can stay, but cannot be encoded again.
            let stays = codec == source.header.codec && !settings.flip;
            recipe = Recipe::new(if stays { codec } else { Codec::Png }, source.header.size);
        }
        recipe.quality = settings.quality;
        recipe.flips = settings.flip;
        recipe.measures = self.options.describe;
        // It is part of the key in the cache, which other images need not miss.
        recipe.basis_encoder = if codec.is_ktx2() { self.encoder } else { BasisEncoder::default() };
        if let Some(Quality::Loss(loss)) = settings.quality.filter(|_| settings.codec.is_none()) {
            let own = loss - STAGGER * (source.number as f32 * std::f32::consts::GOLDEN_RATIO).fract();
            recipe.quality = (own > 0.0).then_some(Quality::Loss(own));
            recipe.may_become_jpeg = true;
        }

        // Slots of different classes can share an image only while nothing filters it or says its colour space.
        let is_classless = !codec.is_ktx2() && recipe.size == source.header.size;
        let serves = |job: &Job| job.recipe == recipe && (is_classless || job.usage.class == found.usage.class);
        let known = self.by_source.entry(source.number).or_default();
        let number = known.iter().copied().find(|&number| serves(&self.jobs[number])).unwrap_or_else(|| {
            self.jobs.push(Job {
                source: source.clone(),
                usage: found.usage,
                recipe,
                plain_size: settings.resize.apply(source.header.size, Codec::Png),
                insists: false,
                name: label(&self.document.images[image]).map(str::to_owned),
                subject: subject(self.document, image, found.slot),
            });
            known.push(self.jobs.len() - 1);
            self.jobs.len() - 1
        });
        let job = &mut self.jobs[number];
        // A remark about its alpha should name a slot that reads it.
        if job.usage.alpha == Alpha::Unused && found.usage.alpha != Alpha::Unused {
            job.subject = subject(self.document, image, found.slot);
        }
        (job.usage, job.insists) = (job.usage.union(found.usage), job.insists || settings.codec.is_some());
        number
    }
}

/// A texture keeps its place for the uses that leave it alone, or else for its first. Other uses get copies.
fn tag_textures(document: &mut Document, uses: &[Use], wanted: &[Option<u32>]) {
    let mut untouched: HashSet<Id<Texture>> =
        uses.iter().zip(wanted).filter(|(_, tag)| tag.is_none()).map(|(found, _)| found.texture).collect();
    document.visit_links(|owner, link| {
        if owner.handle().is_none_or(|owner| owner.kind != Kind::Material) {
            untouched.extend(link.target().of());
        }
    });
    // Most textures of unknown extensions are colours, which a data slot's encoding would misdeclare.
    let mentioned = document.unknown_texture_infos();
    let as_data = uses
        .iter()
        .filter(|found| found.is_optimized() && found.usage.class != Class::Color)
        .map(|found| found.texture);
    untouched.extend(as_data.filter(|texture| mentioned.contains(texture)));

    let mut tagged = HashMap::default();
    for (found, &tag) in uses.iter().zip(wanted).filter(|(_, tag)| tag.is_some()) {
        let textures = &mut document.textures;
        let Some((material, slot)) = found.slot else {
            textures[found.texture].tag = tag;
            continue;
        };
        let own = *tagged.entry((found.texture, tag)).or_insert_with(|| {
            let is_free = textures[found.texture].tag.is_none() && !untouched.contains(&found.texture);
            let own = if is_free { found.texture } else { textures.add(textures[found.texture].clone()) };
            textures[own].tag = tag;
            own
        });
        document.materials[material].edit_textures(|other| {
            if other.slot == slot {
                other.texture = own;
            }
        });
    }
}
