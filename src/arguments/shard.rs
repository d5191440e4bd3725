//! `--shard` selects one machine's part of a batch.

use std::str::FromStr;

#[derive(Clone, Copy)]
pub(crate) struct Shard {
    /// Shards are numbered from 1.
    number: u64,
    count: u64,
}

impl Shard {
    /// Returns whether an output belongs to this shard. Only its path inside the output folder counts, so the answer
    /// depends neither on the other models nor on the system.
    pub(crate) fn contains(self, output: &str) -> bool {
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
