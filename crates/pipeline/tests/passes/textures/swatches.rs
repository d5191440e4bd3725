//! Palettes and pixel art, and ordinary images that resemble them.

use gltfpack_pipeline::{ComparisonLimits, Origin, Quality, compare};

use crate::support::pictures::*;
use crate::support::*;

const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;

/// Returns an image of unrelated colours, in cells of `cell` by `cell` texels.
fn swatches(columns: u32, rows: u32, cell: u32) -> Picture {
    paint(columns * cell, rows * cell, |x, y| {
        let [red, green, blue, _] = (1 + x / cell + y / cell * columns).pow(2).wrapping_mul(0x9e37_79b9).to_be_bytes();
        [red, green, blue, u8::MAX]
    })
}

/// Returns a row of separate quads. Each maps to one cell of a grid, and covers the ratio `fill` of it around its
/// centre.
fn tiles(columns: u32, rows: u32, fill: f32) -> Value {
    let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let vertices = || (0..(columns * rows).min(64)).flat_map(|cell| corners.map(|corner| (cell, corner)));
    let uv = |cell: u32, corner: f32, count: u32| (cell as f32 + 0.5 + (corner - 0.5) * fill) / count as f32;
    let positions = Vec::from_iter(vertices().map(|(cell, [x, y])| [2.0 * cell as f32 + x, y, 0.0]));
    let uvs =
        Vec::from_iter(vertices().map(|(cell, [x, y])| [uv(cell % columns, x, columns), uv(cell / columns, y, rows)]));
    json!({ "attributes": { "POSITION": floats(&positions), "TEXCOORD_0": floats(&uvs) } })
}

fn scene(primitives: &[Value], file: &[u8], filter: u32) -> Value {
    let primitives = Vec::from_iter(primitives.iter().map(|primitive| painted(primitive.clone(), 0)));
    let changes = json!({
        "meshes": [{ "primitives": primitives }],
        "samplers": [{ "magFilter": filter }],
        "textures": [{ "source": 0, "sampler": 0 }],
    });
    with(gallery(&[textured(json!({}))], &[embedded(file)]), changes)
}

fn stored(model: &Model) -> (&[u8], &str) {
    file_of(model, base_color(&model["materials"][0]))
}

const LOSSY_VARIANTS: [fn(&mut Options); 8] = [
    |options| encode_as(options, Codec::Etc1s),
    |options| encode_as(options, Codec::Uastc),
    |options| encode_as(options, Codec::Webp),
    |options| encode_as(options, Codec::Jpeg),
    |options| options.textures.color.resize.limit = Some(4),
    |options| options.textures.color.resize.power_of_two = true,
    |options| options.textures.color.quality = Some(Quality::Level(2)),
    |options| options.textures.rules.push("*=etc1s,psnr=20,scale=0.5".parse().unwrap()),
];

#[test]
fn palettes_and_pixel_art_keep_every_texel_with_any_flag() {
    let cases = [
        ("a palette", vec![tiles(8, 8, 0.0)], swatches(8, 8, 1), LINEAR),
        ("a strip", vec![tiles(13, 1, 0.5)], swatches(13, 1, 1), LINEAR),
        ("a large palette", vec![tiles(160, 160, 0.0)], swatches(160, 160, 1), LINEAR),
        ("wide swatches", vec![tiles(5, 5, 0.8)], swatches(5, 5, 30), LINEAR),
        ("swatches beside a picture", vec![bump(16), tiles(2, 2, 0.0)], swatches(20, 20, 1), LINEAR),
        ("a sprite", vec![square()], swatches(24, 24, 1), NEAREST),
        ("an enlarged sprite", vec![square()], swatches(24, 24, 7), NEAREST),
        ("an atlas of tiles", vec![tiles(10, 10, 1.0)], swatches(160, 160, 1), NEAREST),
    ];
    for (name, primitives, source, filter) in cases {
        let gltf = scene(&primitives, &png_file(&source), filter);
        for (number, variant) in LOSSY_VARIANTS.into_iter().enumerate() {
            assert!(picture(stored(&run(&gltf, variant).0).0) == source, "{name}, variant {number}");
        }
    }
}

/// Returns the number of palette faults that a comparison finds when a scene's image is replaced.
fn palette_faults(primitives: &[Value], before: &Picture, after: &Picture) -> usize {
    let origin = |image: &Picture| {
        let bytes = glb(&scene(primitives, &png_file(image), LINEAR));
        Origin::Memory { bytes, name: "test.glb", resolver: None }
    };
    let comparison = compare(origin(before), origin(after), &Default::default()).unwrap().comparison.unwrap();
    comparison.faults(ComparisonLimits::default()).iter().filter(|fault| fault.contains("palette")).count()
}

fn with_other_red(mut image: Picture) -> Picture {
    image.pixels_mut().for_each(|texel| texel[0] ^= 16);
    image
}

#[test]
fn a_few_swatches_and_filtered_pixel_art_are_kept_and_their_loss_is_a_fault() {
    let colors = swatches(16, 16, 1);
    let gradients = paint(16, 16, |x, y| {
        let [red, green, blue, _] = colors[(x, 0)].0.map(|level| (u32::from(level) * (16 + y) / 32) as u8);
        [red, green, blue, u8::MAX]
    });
    let pixel_art = paint(16, 16, |x, y| colors[(u32::from(colors[(x, y)][0] % 8), 0)].0);
    let cases = [
        ("swatches of two texels", vec![bump(4), tiles(8, 8, 0.8)], swatches(8, 8, 2)),
        ("few faces on swatches", vec![bump(12), tiles(8, 8, 0.0)], swatches(8, 8, 2)),
        ("gradients of one texel's width", vec![tiles(16, 1, 0.8)], gradients),
        ("pixel art", vec![square()], pixel_art),
        ("swatches in a larger image", vec![bump(8), tiles(128, 128, 0.0)], swatches(128, 128, 1)),
    ];
    for (name, primitives, source) in cases {
        let gltf = scene(&primitives, &png_file(&source), LINEAR);
        for (number, variant) in LOSSY_VARIANTS.into_iter().enumerate() {
            assert!(picture(stored(&run(&gltf, variant).0).0) == source, "{name}, variant {number}");
        }
        assert_eq!(palette_faults(&primitives, &source, &source), 0, "{name}");
        assert_eq!(palette_faults(&primitives, &source, &with_other_red(source.clone())), 1, "{name}");
    }
}

#[test]
fn a_mesh_with_a_quad_for_each_texel_of_a_photograph_has_no_palette() {
    let source = photo(32, 32);
    assert_eq!(palette_faults(&[bump(32)], &source, &with_other_red(source.clone())), 0);
    let (output, _) = run(&scene(&[bump(32)], &png_file(&source), LINEAR), |options| encode_as(options, Codec::Etc1s));
    assert_eq!(stored(&output).1, "image/ktx2");
}

#[test]
fn ordinary_textures_are_still_compressed() {
    let checks = paint(64, 64, |x, y| [255 * ((x / 8 + y / 8) % 2) as u8, 0, 0, 255]);
    let logo = photo(16, 16);
    let mask = paint(512, 512, |x, y| if x.min(y) < 496 { [0, 0, 0, 255] } else { logo[(x - 496, y - 496)].0 });
    let cases = [
        ("a mask that is mostly black", vec![square(), tiles(16, 16, 0.8)], mask.clone(), LINEAR),
        ("a label with other faces on its background", vec![square(), tiles(16, 16, 0.0)], mask, LINEAR),
        ("a small photograph", vec![square()], photo(16, 16), LINEAR),
        ("a mesh that is finer than its texels", vec![bump(64)], photo(32, 32), LINEAR),
        ("two gradients", vec![square()], paint(24, 12, |x, y| [5 * x as u8, 90 * (y / 6) as u8, 0, 255]), LINEAR),
        ("a chequerboard", vec![bump(32)], checks, LINEAR),
        ("hidden faces on one point", vec![bump(4), tiles(4, 4, 0.0)], photo(160, 160), LINEAR),
        ("a photograph that is not filtered", vec![bump(20)], photo(160, 160), NEAREST),
    ];
    for (name, primitives, source, filter) in cases {
        let (output, _) =
            run(&scene(&primitives, &png_file(&source), filter), |options| encode_as(options, Codec::Etc1s));
        assert_eq!(stored(&output).1, "image/ktx2", "{name}");
    }
}

#[test]
fn a_texture_transform_can_put_a_whole_mesh_on_one_texel() {
    let mut gltf = scene(&[bump(4)], &png_file(&swatches(8, 8, 1)), LINEAR);
    let transform = json!({ "offset": [0.3, 0.3], "scale": [0.01, 0.01] });
    gltf["materials"][0] = textured(json!({ "extensions": { "KHR_texture_transform": transform } }));
    let (output, report) = run(&gltf, |options| encode_as(options, Codec::Etc1s));
    assert_eq!((stored(&output).1, codes(report.notes())), ("image/png", vec!["texture-exact"]));
}

#[test]
fn a_lossy_palette_is_not_encoded_again() {
    let ordinary = scene(&[square()], &png_file(&swatches(16, 16, 1)), LINEAR);
    for codec in [Codec::Jpeg, Codec::Etc1s] {
        let (first, _) = run(&ordinary, |options| encode_as(options, codec));
        let palette = scene(&[tiles(16, 16, 0.0)], stored(&first).0, LINEAR);
        for (number, variant) in LOSSY_VARIANTS.into_iter().enumerate() {
            assert!(
                picture(stored(&run(&palette, variant).0).0) == picture(stored(&first).0),
                "{codec:?}, variant {number}"
            );
        }
    }
}

#[test]
fn a_generated_palette_keeps_its_texels_in_the_same_run_and_in_the_next() {
    let gltf = gallery(&[0.1, 0.4, 0.9].map(red), &[]);
    let (first, _) = run(&gltf, |options| options.textures.palette = true);
    for variant in LOSSY_VARIANTS {
        let (same, _) = run(&gltf, |options| {
            variant(options);
            options.textures.palette = true;
        });
        let (next, _) = try_pack(&first.bytes, &options(variant)).unwrap();
        assert!([same, next].iter().all(|output| picture(stored(output).0) == picture(stored(&first).0)));
    }
}
