//! Positions as the keys of sets and maps.

/// The bits of a position.
pub(crate) type PositionKey = [u32; 3];

/// Returns the key of a position. Adding zero turns -0 into 0.
pub(crate) fn position_key(position: [f32; 3]) -> PositionKey {
    position.map(|value| (value + 0.0).to_bits())
}
