//! Checks the rules of KTX 2.0 and `KHR_texture_basisu`, which the Khronos validator does not.

/// The properties that may differ between valid KTX2 files.
#[derive(Debug, PartialEq, Eq)]
pub struct Ktx {
    /// The colour model and the channels, such as `ETC1S RGB AAA`.
    pub format: String,
    /// Whether the transfer function is sRGB, as for colour, and not linear, as for data.
    pub is_srgb: bool,
    /// The width and the height in texels.
    pub size: [usize; 2],
    /// The number of mip levels, which is either one or the full chain.
    pub levels: usize,
}

/// Asserts every rule that holds for all our KTX2 files, and returns the properties of this one.
#[track_caller]
pub fn check_ktx(file: &[u8]) -> Ktx {
    let number =
        |at: usize, width: usize| file[at..][..width].iter().rev().fold(0, |sum, &byte| sum << 8 | byte as usize);
    let word = |at: usize| number(at, 4);
    assert_eq!(&file[..12], b"\xabKTX 20\xbb\r\n\x1a\n");
    assert_eq!([12, 16].map(word), [0, 1], "no Vulkan format, and a type of one byte");
    assert_eq!([28, 32, 36].map(word), [0, 0, 1], "2D: no depth, no layers, one face");
    let size = [20, 24].map(word);
    let levels = word(40);
    let scheme = word(44);
    assert!(size.iter().all(|&side| side > 0 && side % 4 == 0), "sides {size:?}");
    assert!([1, size[0].max(size[1]).ilog2() as usize + 1].contains(&levels), "{levels} levels for {size:?}");

    let descriptor = word(48);
    let length = word(52);
    assert_eq!((descriptor, word(descriptor)), (80 + 24 * levels, length));
    assert_eq!([4, 8].map(|at| word(descriptor + at)), [0, (length - 4) << 16 | 2], "one basic block");
    let [model, primaries, transfer, flags] = [12, 13, 14, 15].map(|at| file[descriptor + at]);
    assert!([(1, 2), (0, 1)].contains(&(primaries, transfer)), "BT.709 and sRGB, or unspecified and linear");
    assert_eq!((flags, word(descriptor + 16)), (0, 0x0303), "straight alpha, and blocks of 4 by 4");
    let samples: Vec<usize> = (descriptor + 28..descriptor + length).step_by(16).collect();
    let channels: Vec<u8> = samples.iter().map(|sample| file[sample + 3] & 0xf).collect();
    let is_linear_alpha = |sample: &usize| file[sample + 3] & 0xf == 15 && transfer == 2;
    assert!(samples.iter().all(|sample| file[sample + 3] >> 4 == u8::from(is_linear_alpha(sample))), "qualifiers");
    let (format, block_bytes) = match (model, scheme, &channels[..]) {
        (163, 1, [0]) => ("ETC1S RGB", 8),
        (163, 1, [0, 15]) => ("ETC1S RGB AAA", 8),
        (163, 1, [3]) => ("ETC1S RRR", 8),
        (166, 2, [0]) => ("UASTC RGB", 16),
        (166, 2, [3]) => ("UASTC RGBA", 16),
        (166, 2, [4]) => ("UASTC RRR", 16),
        other => panic!("model, supercompression and channels are {other:?}"),
    };
    assert!(!format.ends_with("RRR") || transfer == 1, "red alone is never sRGB");
    assert_eq!(number(descriptor + 20, 8), [block_bytes, block_bytes * 0x101][samples.len() - 1], "bytes of planes");
    for (plane, &sample) in samples.iter().enumerate() {
        assert_eq!(number(sample, 3), (block_bytes * 8 - 1) << 16 | (plane * 64), "the bits of a sample");
        assert_eq!([4, 8, 12].map(|at| word(sample + at)), [0, 0, u32::MAX as usize], "its position and range");
    }

    let global = number(64, 8);
    let global_length = number(72, 8);
    assert_eq!(word(56), descriptor + length, "the key/value data follows the descriptor");
    let mut end = word(56) + word(60);
    assert_eq!(&file[word(56)..end], b"\x16\0\0\0KTXwriter\0gltfpack-rs\0\0\0", "no swizzle and no orientation");
    if scheme == 1 {
        assert_eq!(global, end.next_multiple_of(8));
        assert_eq!(global_length, 20 + 20 * levels + [4, 8, 12].map(|at| word(global + at)).iter().sum::<usize>());
        end = global + global_length;
    } else {
        assert_eq!((global, global_length), (0, 0));
    }
    for level in (0..levels).rev() {
        let [offset, stored, inflated] = [0, 8, 16].map(|at| number(80 + 24 * level + at, 8));
        let blocks: usize = size.iter().map(|side| (side >> level).max(1).div_ceil(4)).product();
        assert_eq!((offset, inflated), (end, if scheme == 1 { 0 } else { blocks * 16 }), "level {level}");
        end += stored;
    }
    assert_eq!(end, file.len());
    Ktx { format: format.to_owned(), is_srgb: transfer == 2, size, levels }
}

/// Removes the key/value data from a file that passes [`check_ktx`].
pub fn without_key_value_data(file: &[u8]) -> Vec<u8> {
    let word = |at: usize| u32::from_le_bytes(file[at..][..4].try_into().unwrap()) as usize;
    let start = word(56);
    let global = word(64);
    let mut stripped = file[..start].to_vec();
    stripped[56..64].fill(0);
    if global > 0 {
        stripped.resize(start.next_multiple_of(8), 0);
    }
    let rest = global.max(start + word(60));
    let shift = rest - stripped.len();
    for offset in (0..word(40)).map(|level| 80 + 24 * level).chain((global > 0).then_some(64)) {
        stripped[offset..][..4].copy_from_slice(&((word(offset) - shift) as u32).to_le_bytes());
    }
    [&stripped, &file[rest..]].concat()
}
