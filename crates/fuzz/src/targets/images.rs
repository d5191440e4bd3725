//! Image files, most of all KTX2.

use gltfpack_testkit::pictures::{photo, png_file, with_alpha};
use gltfpack_texture::{Alpha, Class, Codec, Header, Recipe, Usage, convert, decode};

use crate::trial::limits;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (picture, alpha) in [(photo(8, 4), Alpha::Unused), (with_alpha(photo(8, 4), |x, _| 30 * x as u8), Alpha::Data)]
    {
        let (source, mut usage) = (png_file(&picture), Usage::new(Class::Color));
        usage.alpha = alpha;
        let encode = |codec: Codec| convert(&source, None, &usage, &Recipe::new(codec, [8, 4])).expect("a sound image");
        seeds.extend(Codec::ALL.into_iter().map(|codec| encode(codec).file.unwrap_or(source.clone())));
    }
    seeds
}

pub(super) fn run(input: &[u8]) {
    let Ok(header) = Header::read(input) else { return };
    std::hint::black_box(header.gpu_memory(true));
    if header.size.iter().all(|&side| side <= limits().max_image_side)
        && let Ok(pixels) = decode(input)
    {
        assert_eq!(pixels.size(), header.size);
    }
}
