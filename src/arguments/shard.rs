//! One machine's part of a batch.

use std::str::FromStr;

#[derive(Clone, Copy)]
pub(crate) struct Shard {
    /// From 1.
    number: u64,
    count: u64,
}

impl Shard {
    /// It goes by the path inside the output folder alone, so no other file and no system can move a model.
    pub(crate) fn has(self, output: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(output.as_bytes()) % self.count + 1 == self.number
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard =
            text.split_once('/').and_then(|(k, n)| Some(Self { number: k.parse().ok()?, count: n.parse().ok()? }));
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected K/N with K from 1 to N, such as 2/4")
    }
}
