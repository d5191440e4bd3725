//! Converts maps to glTF images. A file is used unchanged if glTF can sample it that way.

use std::io::Cursor;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use gltfpack_document::importer::{PixelBudget, SourceKey, convert_to_png, path_to_uri};
use gltfpack_document::{AlphaMode, Document, Error, Id, Image, ImageData, Limits, Resolver, Result, Source, Warnings};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ImageReader, RgbaImage};

use super::map::{Map, MapTransform};
use super::pixels::{self, Channel, Layer};
use crate::files::{cannot_read, find, is_refusal, refusal};
use crate::text::without_comment;

/// This is an index into [`Images::files`].
type FileId = usize;

/// This is a map whose file has been read.
#[derive(Clone, Copy)]
pub(super) struct LoadedMap<'m> {
    pub(super) map: &'m Map,
    pub(super) file: FileId,
}

/// This pairs an image of the document with the map whose options say how it is sampled.
#[derive(Clone, Copy)]
pub(super) struct MapImage<'m> {
    pub(super) image: Id<Image>,
    pub(super) map: &'m Map,
}

/// A part is a map, and the source channel that it provides for each channel of a packed image.
pub(super) type Part<'m> = (LoadedMap<'m>, [Option<Channel>; 4]);

/// The key holds everything that an image depends on, so that materials with the same maps share it.
#[derive(PartialEq, Eq, Hash)]
enum ImageKey {
    File(FileId),
    Bump { file: FileId, channel: Option<Channel>, clamps: [bool; 2] },
    Packed { layers: Vec<LayerKey>, fills_rest: bool },
}

/// The key of a layer is its file, its channels, the bits of its transform, and whether it is clamped.
type LayerKey = (FileId, [Option<Channel>; 4], [u32; 4], [bool; 2]);

/// This loads the images of one model, each only once.
pub(crate) struct Images<'a> {
    resolver: &'a dyn Resolver,
    limits: Limits,
    converted: PixelBudget,
    files: Vec<Image>,
    /// The key is the folder and the path of a map.
    by_name: HashMap<(String, String), Result<FileId, String>>,
    /// Any number of paths may lead to one file. Holding its source keeps its key unique.
    by_source: HashMap<SourceKey, (Source, FileId)>,
    generated: HashMap<ImageKey, Id<Image>>,
    decoded: HashSet<FileId>,
    alpha_modes: HashMap<Id<Image>, AlphaMode>,
    /// This counts the bytes of generated images, and of pixels that were decoded more than once.
    growth: u64,
}

impl<'a> Images<'a> {
    pub(crate) fn new(resolver: &'a dyn Resolver, limits: Limits) -> Self {
        Self {
            resolver,
            limits,
            converted: PixelBudget::new(limits),
            files: Vec::new(),
            by_name: HashMap::default(),
            by_source: HashMap::default(),
            generated: HashMap::default(),
            decoded: HashSet::default(),
            alpha_modes: HashMap::default(),
            growth: 0,
        }
    }

    /// Loads a map that the material can do without. One that cannot be read is left out, with a warning.
    pub(super) fn load<'m>(&mut self, map: Option<&'m Map>, warnings: &mut Warnings) -> Result<Option<LoadedMap<'m>>> {
        let Some(map) = map else { return Ok(None) };
        let file = self.file(map, warnings)?.map_err(|problem| warn_of_missing_map(&problem, warnings));
        Ok(file.ok().map(|file| LoadedMap { map, file }))
    }

    /// Loads a map. One that cannot be read becomes an unreadable image, which the caller's options decide on.
    pub(super) fn load_essential<'m>(&mut self, map: &'m Map, warnings: &mut Warnings) -> Result<LoadedMap<'m>> {
        let file = self.file(map, warnings)?.unwrap_or_else(|problem| {
            let uri = path_to_uri(&format!("{}{}", map.folder, without_comment(&map.path)));
            self.files.push(Image::new(ImageData::Unreadable { uri, problem }));
            self.by_name.insert(name_of(map), Ok(self.files.len() - 1));
            self.files.len() - 1
        });
        Ok(LoadedMap { map, file })
    }

    /// Returns the file of a map, or the reason why it cannot be read. A forbidden file is an error, unless the map is optional.
    fn file(&mut self, map: &Map, warnings: &mut Warnings) -> Result<Result<FileId, String>> {
        if let Some(known) = self.by_name.get(&name_of(map)).filter(|_| map.embedded.is_none()) {
            return Ok(known.clone());
        }
        let found = match &map.embedded {
            Some(source) => Ok((map.path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(), source.clone())),
            None => find(self.resolver, &map.folder, &map.path, &map.place, warnings),
        };
        let outcome = match found {
            Ok((path, source)) => self.read(path, source, map.embedded.is_none()),
            Err(error) if is_refusal(&error) && !map.is_optional => {
                return Err(refusal(&map.path, error).with_place(&map.place));
            }
            Err(error) => Err(error.into()),
        };
        let outcome = outcome.map_err(|error| format!("{}: {}", map.place, cannot_read(&map.path, &error)));
        self.by_name.insert(name_of(map), outcome.clone());
        Ok(outcome)
    }

    fn read(&mut self, path: String, source: Source, is_on_disk: bool) -> Result<FileId> {
        if let Some(&(_, known)) = self.by_source.get(&source.key()) {
            return Ok(known);
        }
        let data = ImageData::Bytes(source.read_shared()?);
        let mut image = Image { path: Some(path.clone()), is_on_disk, ..Image::new(data) };
        if image.format().is_none() {
            self.converted.admit(&image, &path)?;
            convert_to_png(&mut image).map_err(Error::input)?;
        }
        self.by_source.insert(source.key(), (source, self.files.len()));
        self.files.push(image);
        Ok(self.files.len() - 1)
    }

    /// Adds the file of a map to the document unchanged.
    pub(super) fn plain<'m>(
        &mut self,
        LoadedMap { map, file }: LoadedMap<'m>,
        document: &mut Document,
    ) -> MapImage<'m> {
        let image =
            self.generated.entry(ImageKey::File(file)).or_insert_with(|| document.images.add(self.files[file].clone()));
        MapImage { image: *image, map }
    }

    /// Returns the normal map for a bump map. Blender writes normal maps under that name, and others write height maps.
    pub(super) fn bump<'m>(&mut self, loaded: LoadedMap<'m>, document: &mut Document) -> Result<MapImage<'m>> {
        let LoadedMap { map, file } = loaded;
        let image_key = ImageKey::Bump { file, channel: map.channel, clamps: map.clamps };
        let image = match self.generated.get(&image_key) {
            Some(&known) => known,
            None => match self.decode(loaded)?.ok().filter(pixels::is_grey) {
                Some(heights) => {
                    let channel = map.channel.unwrap_or(Channel::Luminance);
                    let normals = pixels::normals_from_heights(heights, channel, map.clamps);
                    self.encode(normals, false, loaded, "normal", document)?
                }
                None => self.plain(loaded, document).image,
            },
        };
        self.generated.insert(image_key, image);
        Ok(MapImage { image, map })
    }

    /// Packs the channels of one or more `parts` into an image. If `fills_rest` is set, its other colour channels are
    /// 255. Warns and returns `None` if a map cannot be decoded.
    pub(super) fn packed<'m>(
        &mut self,
        parts: &[Part<'m>],
        fills_rest: bool,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Option<MapImage<'m>>> {
        // The map with the largest tile defines the image's UV transform, and the others repeat within it.
        let repeats = |(loaded, _): &&Part| loaded.map.transform.scale.element_product().abs();
        let Some(&(host, _)) = parts.iter().min_by(|a, b| repeats(a).total_cmp(&repeats(b))) else { return Ok(None) };
        let transform_of = |loaded: LoadedMap| relative_transform(host.map.transform, loaded.map.transform);
        let key = |&(loaded, channels): &Part| {
            let MapTransform { scale, offset, .. } = transform_of(loaded);
            (loaded.file, channels, [scale.x, scale.y, offset.x, offset.y].map(f32::to_bits), loaded.map.clamps)
        };
        let image_key = ImageKey::Packed { layers: parts.iter().map(key).collect(), fills_rest };
        if let Some(&image) = self.generated.get(&image_key) {
            return Ok(Some(MapImage { image, map: host.map }));
        }

        let mut layers = Vec::new();
        for &(loaded, channels) in parts {
            let transform = transform_of(loaded);
            if transform.scale != transform.scale.round() {
                let message = format_args!(
                    "{}: its scale is not a multiple of that of the map it is packed with, so it is correct only within one tile",
                    loaded.map.place
                );
                warnings.add("map-scale", message);
            }
            if (loaded.map.uv_set, loaded.map.transform.rotation) != (host.map.uv_set, host.map.transform.rotation) {
                let message = format_args!(
                    "{}: it takes the UV set and the rotation of the map it is packed with",
                    loaded.map.place
                );
                warnings.add("map-scale", message);
            }
            match self.decode(loaded)? {
                Ok(image) => layers.push(Layer { image, channels, transform, clamps: loaded.map.clamps }),
                Err(problem) => {
                    warn_of_missing_map(&problem, warnings);
                    return Ok(None);
                }
            }
        }
        let is_one_file = parts.iter().all(|(loaded, _)| loaded.file == host.file);
        let image = if is_one_file && !fills_rest && layers.iter().all(is_in_place) {
            self.plain(host, document).image
        } else {
            let has_alpha = layers.iter().any(|layer| layer.channels[3].is_some());
            let suffix = if has_alpha { "alpha" } else { "metallic-roughness" };
            self.encode(pixels::pack(&layers), has_alpha, parts[0].0, suffix, document)?
        };
        self.generated.insert(image_key, image);
        Ok(Some(MapImage { image, map: host.map }))
    }

    /// Returns the alpha mode that an image of the document needs. One that cannot be decoded is blended.
    pub(super) fn alpha_mode(&mut self, MapImage { image, map }: MapImage, document: &Document) -> Result<AlphaMode> {
        if let Some(&known) = self.alpha_modes.get(&image) {
            return Ok(known);
        }
        let texels = decode(&document.images[image], map, self.limits)?;
        let mode = texels.map_or(AlphaMode::Blend, |texels| pixels::alpha_mode(&texels));
        self.alpha_modes.insert(image, mode);
        Ok(mode)
    }

    /// Decodes the file of a map, and counts it as growth if it was decoded before.
    fn decode(&mut self, LoadedMap { map, file }: LoadedMap) -> Result<Result<RgbaImage, String>> {
        let texels = decode(&self.files[file], map, self.limits)?;
        if !self.decoded.insert(file) {
            self.grow(texels.as_ref().map_or(0, |texels| texels.len()), map)?;
        }
        Ok(texels)
    }

    /// Adds a PNG that is named after the file of `origin`.
    fn encode(
        &mut self,
        texels: RgbaImage,
        has_alpha: bool,
        origin: LoadedMap,
        suffix: &str,
        document: &mut Document,
    ) -> Result<Id<Image>> {
        let texels = DynamicImage::from(texels);
        let texels = if has_alpha { texels } else { texels.into_rgb8().into() };
        let mut png = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Default, FilterType::Adaptive);
        texels
            .write_with_encoder(encoder)
            .map_err(|error| Error::invalid("cannot encode a PNG", error).with_place(&origin.map.place))?;
        self.grow(png.len(), origin.map)?;
        let stem = self.files[origin.file].path.as_ref().and_then(|path| Path::new(path).file_stem());
        let path = stem.map(|stem| format!("{}-{suffix}.png", stem.to_string_lossy()));
        Ok(document.images.add(Image { path, ..Image::new(ImageData::Bytes(png[..].into())) }))
    }

    fn grow(&mut self, bytes: usize, map: &Map) -> Result<()> {
        self.growth += bytes as u64;
        self.limits.check_growth(&map.place, self.growth, 0)
    }
}

/// Returns the texels of a map, or the reason why it cannot be decoded. An image beyond the limits is an error.
fn decode(image: &Image, map: &Map, limits: Limits) -> Result<Result<RgbaImage, String>> {
    PixelBudget::new(limits).admit(image, &map.place)?;
    let decode = || {
        let bytes = image.bytes().map_or(&[][..], |bytes| bytes);
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
        reader.no_limits();
        reader.decode().map(DynamicImage::into_rgba8)
    };
    Ok(decode().map_err(|error| format!("{}: {}", map.place, cannot_read(&map.path, &error))))
}

fn warn_of_missing_map(problem: &str, warnings: &mut Warnings) {
    warnings.add("missing-map", format_args!("{problem}; the map was left out"));
}

fn name_of(map: &Map) -> (String, String) {
    (map.folder.clone(), map.path.clone())
}

/// Returns the transform from the UVs of the `host` map to those of another, with `v` running down.
fn relative_transform(host: MapTransform, other: MapTransform) -> MapTransform {
    let scale = other.scale / host.scale;
    let offset = other.flipped().offset - host.flipped().offset * scale;
    if host != other && scale.is_finite() && offset.is_finite() {
        MapTransform { scale, offset, rotation: 0.0 }
    } else {
        MapTransform::IDENTITY
    }
}

/// Returns whether the layer's image already has each value in the channel that glTF reads it from.
fn is_in_place(layer: &Layer) -> bool {
    let is_own = |(channel, own): (&Option<Channel>, Channel)| match channel {
        None => true,
        Some(channel) if *channel == own => true,
        Some(Channel::Alpha | Channel::Opacity) => false,
        #[cfg(feature = "ufbx")]
        Some(Channel::InverseLuminance) => false,
        Some(_) => own != Channel::Alpha && pixels::is_grey(&layer.image),
    };
    layer.transform == MapTransform::IDENTITY && layer.channels.iter().zip(Channel::RGBA).all(is_own)
}
