//! Tests conversion from file to file. The test kit reads each output back with a transcoder that shares no code with
//! the encoders.

mod basis;
mod encoding;
mod filtering;
mod reading;
mod transcoder;

use gltfpack_testkit::pictures::*;
use gltfpack_texture::*;

fn usage(class: Class, change: impl FnOnce(&mut Usage)) -> Usage {
    let mut usage = Usage::new(class);
    change(&mut usage);
    usage
}

fn color() -> Usage {
    Usage::new(Class::Color)
}

fn convert_with(source: &[u8], usage: &Usage, codec: Codec, change: impl FnOnce(&mut Recipe)) -> Converted {
    let mut recipe = Recipe::new(codec, Resize::default().apply(Header::read(source).unwrap().size, codec));
    change(&mut recipe);
    convert(source, None, usage, &Importance::default(), &recipe).unwrap()
}

fn encode(source: &Picture, usage: &Usage, codec: Codec) -> Vec<u8> {
    let source = png_file(source);
    convert_with(&source, usage, codec, |_| {}).file.unwrap_or(source)
}
