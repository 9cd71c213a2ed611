//! Making neighbouring triangles agree on which side is out.

use super::{flatten, unite};

/// Turns triangles over until those that share an edge are wound alike. Returns for each the piece in
/// which that holds, by the number of its first triangle. Whether a piece faces in or out stays open.
pub fn wind_alike(triangles: &mut [[u32; 3]]) -> Vec<u32> {
    // Each use of an edge: its ends in order, and twice the triangle's number, plus one if it runs backward there.
    let mut uses: Vec<(u64, u32)> = Vec::with_capacity(3 * triangles.len());
    for (&[a, b, c], triangle) in triangles.iter().zip(0..) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            uses.push((
                u64::from(from.min(to)) << 32 | u64::from(from.max(to)),
                2 * triangle + u32::from(from > to),
            ));
        }
    }
    uses.sort_unstable();
    // A triangle has two sides. Across an edge, the side on which it runs forward meets one on which it runs back.
    let mut sides: Vec<u32> = (0..2 * triangles.len() as u32).collect();
    for edge in uses.chunk_by(|a, b| a.0 == b.0) {
        if let &[(_, one), (_, other)] = edge {
            unite(&mut sides, one, other ^ 1);
            unite(&mut sides, one ^ 1, other);
        }
    }
    flatten(&mut sides);
    let wound = |(triangle, sides): (&mut [u32; 3], &[u32; 2])| {
        if sides[1] < sides[0] {
            triangle.swap(1, 2);
        }
        sides[0].min(sides[1]) / 2
    };
    triangles.iter_mut().zip(sides.as_chunks().0).map(wound).collect()
}

#[test]
fn a_triangle_that_is_turned_over_is_turned_back() {
    let mut triangles = [[0, 1, 2], [1, 2, 3], [7, 8, 9]];
    assert_eq!(wind_alike(&mut triangles), [0, 0, 2]);
    assert_eq!(triangles, [[0, 1, 2], [1, 3, 2], [7, 8, 9]]);
}
