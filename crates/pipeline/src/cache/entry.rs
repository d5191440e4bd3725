//! The format of a cache entry: a checksum, a line of JSON with a header and the lengths of some files, and those files.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

use super::Key;

/// The checksum covers the key, so an entry that was renamed counts as damaged too.
fn checksum<'a>(key: Key, parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 16] {
    let mut hasher = Xxh3Default::new();
    hasher.update(key.as_bytes());
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.digest128().to_le_bytes()
}

/// Returns the bytes of an entry that come before its files.
pub(super) fn encode_prefix(key: Key, header: &impl Serialize, files: &[&[u8]]) -> Vec<u8> {
    let lengths: Vec<usize> = files.iter().map(|file| file.len()).collect();
    let mut line = serde_json::to_vec(&(header, lengths)).unwrap_or_default();
    line.push(b'\n');
    [&checksum(key, [&line[..]].into_iter().chain(files.iter().copied())), &line[..]].concat()
}

pub(super) fn decode<T: DeserializeOwned>(key: Key, entry: &[u8]) -> Option<(T, Vec<Vec<u8>>)> {
    let (_, body) = entry.split_first_chunk().filter(|(stored, body)| **stored == checksum(key, [*body]))?;
    let (line, mut rest) = body.split_at(body.iter().position(|&byte| byte == b'\n')? + 1);
    let (header, lengths): (T, Vec<usize>) = serde_json::from_slice(line).ok()?;
    let files = lengths.into_iter().map(|length| rest.split_off(..length).map(<[u8]>::to_vec));
    Some((header, files.collect::<Option<_>>()?))
}
