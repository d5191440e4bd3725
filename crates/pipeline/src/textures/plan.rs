//! Which images are made from which, and for which textures.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Bytes, Document, Error, Id, Kind, Result, Texture};
use gltfpack_texture::{self as texture, Alpha, Codec, EXACT_PSNR, Recipe, Usage};

use super::inspect::{Content, Contents};
use super::install::{Made, Results};
use super::schedule::Scheduler;
use super::uses::{Use, label};
use super::{TextureOptions, TextureSettings};
use crate::Report;

/// The images that are to be made.
pub(crate) struct Plan {
    jobs: Vec<Job>,
    /// For each tag, the jobs whose images its textures get. A fallback comes first.
    tags: Vec<Vec<usize>>,
    scheduler: Scheduler,
}

struct Job {
    source: Content,
    usage: Usage,
    recipe: Recipe,
    /// The codec was asked for, so the image is encoded again even if the source has it.
    insists: bool,
    name: Option<String>,
    subject: String,
}

impl Plan {
    /// Tags the textures that are to change, and splits those whose uses disagree.
    pub(super) fn new(
        document: &mut Document,
        uses: &[Use],
        contents: &Contents,
        scheduler: Scheduler,
        options: &TextureOptions,
        report: &mut Report,
    ) -> Result<Option<Self>> {
        let mut planner = Planner { document, contents, options, jobs: Vec::new(), by_source: HashMap::default() };
        let (mut tags, mut numbers) = (Vec::new(), HashMap::default());
        let mut tag_of = |found: &Use| {
            let jobs = planner.jobs_for(found, found.settings?);
            Some(*numbers.entry(jobs).or_insert_with_key(|jobs| {
                tags.push(jobs.clone());
                tags.len() as u32 - 1
            }))
        };
        let wanted: Vec<Option<u32>> = uses.iter().map(&mut tag_of).collect();
        let mut jobs = planner.jobs;
        for job in &mut jobs {
            job.settle_alpha(report);
            scheduler.admit(job.memory(), &job.subject, report)?;
        }
        tag_textures(document, uses, &wanted);
        Ok((!jobs.is_empty()).then_some(Self { jobs, tags, scheduler }))
    }

    /// Tells `progress` the share that is done.
    pub(crate) fn encode(self, progress: &(dyn Fn(f32) + Sync)) -> Result<Results> {
        // Memory is in proportion to pixels, and so is time.
        let (done, total) = (AtomicU64::new(0), self.jobs.iter().map(Job::memory).sum::<u64>().max(1));
        let tasks = self.jobs.into_iter().map(|job| (job.memory(), job)).collect();
        let size = |made: &Result<Made>| made.as_ref().map_or(0, |made| made.bytes.len() as u64);
        let images = self.scheduler.run(tasks, size, |job| {
            let (memory, made) = (job.memory(), job.run());
            progress((done.fetch_add(memory, Ordering::Relaxed) + memory) as f32 / total as f32);
            made
        });
        Ok(Results { images: images.into_iter().collect::<Result<_>>()?, tags: self.tags })
    }
}

struct Planner<'a> {
    document: &'a Document,
    contents: &'a Contents,
    options: &'a TextureOptions,
    jobs: Vec<Job>,
    by_source: HashMap<usize, Vec<usize>>,
}

impl Planner<'_> {
    fn jobs_for(&mut self, found: &Use, settings: TextureSettings) -> Vec<usize> {
        let sources = found.sources(self.document);
        let codecs = || sources.iter().map(|image| self.contents[image].header.codec);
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
        let image = found.sources(self.document).into_iter().max_by_key(merit).expect("it has settings");
        let source = &self.contents[&image];
        let mut recipe = Recipe::new(codec, settings.resize.apply(source.header.size, codec));
        (recipe.quality, recipe.flips, recipe.measures) = (settings.quality, settings.flip, self.options.describe);

        // Slots of different classes can share an image only while nothing filters it or says its colour space.
        let is_classless = !codec.is_ktx2() && recipe.size == source.header.size;
        let serves = |job: &Job| job.recipe == recipe && (is_classless || job.usage.class == found.usage.class);
        let known = self.by_source.entry(source.number).or_default();
        let number = known.iter().copied().find(|&number| serves(&self.jobs[number])).unwrap_or_else(|| {
            let name = label(&self.document.images[image]).map(str::to_owned);
            let subject = found.subject(self.document, image);
            self.jobs.push(Job { source: source.clone(), usage: found.usage, recipe, insists: false, name, subject });
            known.push(self.jobs.len() - 1);
            self.jobs.len() - 1
        });
        let job = &mut self.jobs[number];
        (job.usage, job.insists) = (job.usage.union(found.usage), job.insists || settings.codec.is_some());
        number
    }
}

impl Job {
    /// For when all of its uses are known.
    fn settle_alpha(&mut self, report: &mut Report) {
        if self.source.bounds[0][3] == u8::MAX {
            self.usage.alpha = Alpha::Unused;
        } else if self.usage.alpha != Alpha::Unused && self.recipe.codec == Codec::Jpeg {
            self.recipe.codec = Codec::Png;
            report.notes.add("jpeg-alpha", format_args!("{} needs its alpha, so it is a PNG", self.subject));
        }
    }

    fn has_work(&self) -> bool {
        let (header, Recipe { codec, size, quality, flips, .. }) = (self.source.header, self.recipe);
        let drops_alpha = codec == Codec::Png && header.has_alpha && self.usage.alpha == Alpha::Unused;
        self.insists || drops_alpha || flips || quality.is_some() || (codec, size) != (header.codec, header.size)
    }

    fn memory(&self) -> u64 {
        if self.has_work() { self.recipe.working_memory(&self.source.header, &self.usage) } else { 0 }
    }

    fn run(self) -> Result<Made> {
        let converted = self.has_work().then(|| texture::convert(&self.source.bytes, &self.usage, &self.recipe));
        let converted = converted.transpose().map_err(|error| Error::new(format_args!("{} {error}", self.subject)))?;
        let Self { source: Content { bytes: source, header, .. }, recipe, name, subject, .. } = self;
        let (file, codec, psnr) =
            converted.map_or((None, header.codec, Some(EXACT_PSNR)), |new| (new.file, new.codec, new.psnr));
        let shortfall = (codec.extension() != recipe.codec.extension()).then(|| {
            format!("{subject} does not reach its PSNR as {}, so it is stored without loss", recipe.codec.name())
        });
        let bytes = file.map_or_else(|| source.clone(), |file| Bytes::from(&file[..]));
        Ok(Made { source, bytes, codec, psnr, name, shortfall })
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
    let mut tagged = HashMap::default();
    for (found, &tag) in uses.iter().zip(wanted).filter(|(_, tag)| tag.is_some()) {
        let textures = &mut document.textures;
        let own = *tagged.entry((found.texture, tag)).or_insert_with(|| {
            let is_free = textures[found.texture].tag.is_none() && !untouched.contains(&found.texture);
            let own = if is_free { found.texture } else { textures.add(textures[found.texture].clone()) };
            textures[own].tag = tag;
            own
        });
        document.materials[found.material].edit_textures(|slot| {
            if slot.slot.path == found.slot.path {
                slot.texture = own;
            }
        });
    }
}
