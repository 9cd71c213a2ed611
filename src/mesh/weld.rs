//! Finds the vertices that share a position.

use glam::Vec3;
use std::hash::BuildHasher;

/// For each vertex, the first vertex at exactly its position.
pub fn weld(positions: &[Vec3]) -> Vec<u32> {
    const FREE: u32 = u32::MAX;
    // The table holds vertex numbers alone: a quarter of a map's memory, so it stays in cache longer.
    let mask = (positions.len() * 3 / 2 + 1).next_power_of_two() - 1;
    let mut table = vec![FREE; mask + 1];
    let hasher = foldhash::quality::RandomState::default();
    let first_at = |(position, vertex): (&Vec3, u32)| {
        // Adding zero turns -0 into +0.
        let [x, y, z] = (*position + Vec3::ZERO).to_array().map(f32::to_bits);
        let mut slot = hasher.hash_one((x, y, z)) as usize & mask;
        while table[slot] != FREE && positions[table[slot] as usize] != *position {
            slot = (slot + 1) & mask;
        }
        if table[slot] == FREE {
            table[slot] = vertex;
        }
        table[slot]
    };
    positions.iter().zip(0..).map(first_at).collect()
}

#[test]
fn signed_zeros_are_one_position() {
    assert_eq!(weld(&[Vec3::ZERO, Vec3::X, -Vec3::ZERO, Vec3::X]), [0, 1, 0, 1]);
}
