//! Replaces `png.rs` in a build without the `oxipng` feature. The pixels are the same, but the files are larger.

pub(crate) use crate::encode_plain_png as encode;
