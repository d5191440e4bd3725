use crate::*;

fn resized(source: &Picture, usage: &Usage, size: [u32; 2]) -> Picture {
    picture(&convert_with(&png_file(source), usage, Codec::Png, |to| to.size = size).file.unwrap())
}

fn chequered(even: [u8; 4], odd: [u8; 4]) -> Picture {
    paint(16, 16, |x, y| if (x + y) % 2 == 0 { even } else { odd })
}

fn alpha(alpha: Alpha) -> Usage {
    usage(Class::Color, |to| to.alpha = alpha)
}

#[test]
fn colour_is_filtered_in_linear_light_and_data_without_conversion() {
    let source = chequered([0, 0, 0, 255], [254, 254, 254, 255]);
    assert_eq!(resized(&source, &color(), [8, 8])[(3, 3)].0, [187, 187, 187, 255]);
    assert_eq!(resized(&source, &Usage::new(Class::Data), [8, 8])[(3, 3)].0, [127, 127, 127, 255]);
    for level in &levels(&encode(&source, &color(), Codec::Uastc))[1..] {
        assert!(level.pixels().all(|texel| texel[0].abs_diff(187) <= 1));
    }
}

#[test]
fn the_wrap_mode_decides_what_lies_past_an_edge() {
    let source = paint(16, 16, |x, _| if x < 8 { [0, 0, 0, 255] } else { [255; 4] });
    let edge = |wrap| resized(&source, &usage(Class::Data, |to| to.wrap = [wrap, Wrap::Clamp]), [8, 8])[(0, 4)][0];
    assert_eq!([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp].map(edge), [17, 0, 0]);
}

#[test]
fn a_bright_edge_gets_no_dark_halo() {
    let source = paint(30, 4, |x, _| if x < 15 { [40, 40, 40, 255] } else { [200, 200, 200, 255] });
    for width in [9, 15, 32] {
        assert!(resized(&source, &color(), [width, 4]).pixels().all(|texel| (40..=200).contains(&texel[0])));
    }
}

#[test]
fn normals_keep_their_length() {
    let source = chequered([37, 128, 218, 255], [218, 128, 218, 255]);
    let texel = resized(&source, &Usage::new(Class::Normal), [8, 8])[(3, 3)];
    assert!(texel[0].abs_diff(128) <= 1 && texel[2] == 255, "{texel:?}");
    let levels = levels(&encode(&source, &Usage::new(Class::Normal), Codec::Uastc));
    assert!(levels[1..].iter().all(|level| level[(0, 0)][2] >= 254));
}

#[test]
fn an_alpha_mask_keeps_its_coverage_in_every_mip_level() {
    let mut random = fastrand::Rng::with_seed(1);
    let leaves: Vec<bool> = (0..64 * 64).map(|_| random.f32() < 0.3).collect();
    let source = paint(128, 128, |x, y| [30, 160, 40, if leaves[(y / 2 * 64 + x / 2) as usize] { 255 } else { 0 }]);
    let coverage =
        |level: &Picture| level.pixels().filter(|texel| texel[3] >= 128).count() as f32 / level.pixels().len() as f32;
    let coverages =
        |mode| Vec::from_iter(levels(&encode(&source, &alpha(mode), Codec::Uastc))[..6].iter().map(coverage));
    let masked = coverages(Alpha::Mask(0.5));
    let blended = coverages(Alpha::Blend);
    assert!(masked.iter().all(|ratio| (ratio - 0.3).abs() < 0.07), "{masked:?}");
    assert_eq!(blended[5], 0.0);
}

#[test]
fn transparent_colour_does_not_tint_an_edge_and_is_preserved() {
    let source = paint(32, 32, |x, _| if x < 15 { [0, 200, 0, 255] } else { [255, 0, 255, 0] });
    let blended = resized(&source, &alpha(Alpha::Blend), [16, 16]);
    assert_eq!([blended[(7, 0)].0, blended[(12, 0)].0], [[0, 200, 0, 128], [255, 0, 255, 0]]);
    let packed = resized(&source, &alpha(Alpha::Data), [16, 16]);
    assert_eq!([packed[(7, 0)][0], packed[(12, 0)][0]], [188, 255]);
}

#[test]
fn pixel_art_is_enlarged_without_blur() {
    let source = paint(2, 1, |x, _| [255 * x as u8, 0, 0, 255]);
    let large = resized(&source, &usage(Class::Color, |to| to.is_pixelated = true), [4, 4]);
    assert_eq!([0, 1, 2, 3].map(|x| large[(x, 3)][0]), [0, 0, 255, 255]);
}

#[test]
fn flipping_reverses_the_rows() {
    let source = photo(5, 3);
    let flipped = picture(&convert_with(&png_file(&source), &color(), Codec::Png, |to| to.flips = true).file.unwrap());
    assert_eq!(flipped, paint(5, 3, |x, y| source[(x, 2 - y)].0));
}
