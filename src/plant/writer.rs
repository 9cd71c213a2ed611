//! Filling a plant's arrays from several threads. Everything is counted first, so each has a share of its own.

use crate::mesh::{Bounds, Mesh};
use crate::rig::Place;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

/// About how many vertices a thread takes on at a time.
const BATCH: usize = 8192;

pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub color: [u8; 4],
    /// Along its branch.
    pub arc: f32,
    /// Whether it bends with the branch, as a leaf does not.
    pub is_wood: bool,
}

/// One thread's share of the arrays. Triangles are of wood, of leaves or of polygons.
pub struct Writer<'a> {
    first: u32,
    written: usize,
    positions: &'a mut [Vec3],
    normals: &'a mut [Vec3],
    uvs: &'a mut [Vec2],
    colors: &'a mut [[u8; 4]],
    places: &'a mut [Place],
    triangles: [std::slice::IterMut<'a, [u32; 3]>; 3],
    /// The limb being written, and its centre line's length over its branch's.
    pub limb: (u32, f32),
}

impl Writer<'_> {
    pub fn next_vertex(&self) -> u32 {
        self.first + self.written as u32
    }

    #[inline]
    pub fn vertex(&mut self, Vertex { position, normal, uv, color, arc, is_wood }: Vertex) {
        let (at, (limb, scale)) = (self.written, self.limb);
        (self.positions[at], self.normals[at], self.uvs[at], self.colors[at]) = (position, normal, uv, color);
        self.places[at] = Place { branch: limb, arc: arc * scale, is_wood: is_wood.into() };
        self.written += 1;
    }

    #[inline]
    pub fn triangle(&mut self, kind: usize, corners: [u32; 3]) {
        self.triangles[kind].next().into_iter().for_each(|slot| *slot = corners);
    }

    /// Splits off the share that `size` counts.
    fn take(&mut self, size: Size) -> Self {
        fn front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            slice.split_off_mut(..count).unwrap_or_default()
        }
        let triangles = [0, 1, 2].map(|kind| {
            let (own, rest) =
                std::mem::take(&mut self.triangles[kind]).into_slice().split_at_mut(size[1 + kind]);
            self.triangles[kind] = rest.iter_mut();
            own.iter_mut()
        });
        let first = self.first;
        self.first += size[0] as u32;
        Self {
            first,
            positions: front(&mut self.positions, size[0]),
            normals: front(&mut self.normals, size[0]),
            uvs: front(&mut self.uvs, size[0]),
            colors: front(&mut self.colors, size[0]),
            places: front(&mut self.places, size[0]),
            triangles,
            ..*self
        }
    }
}

/// Vertices, and the three kinds of triangle.
pub type Size = [usize; 4];

fn sum(sizes: impl Iterator<Item = Size>) -> Size {
    sizes.fold([0; 4], |total, size| std::array::from_fn(|nth| total[nth] + size[nth]))
}

/// A mesh with no parts yet, in which `write` has put each piece; and its places, bounds and size.
pub fn filled<P: Sync>(
    pieces: &[P],
    size_of: impl Fn(&P) -> Size,
    write: impl Fn(&P, &mut Writer) + Sync,
) -> (Mesh, Vec<Place>, Bounds, Size) {
    use bytemuck::zeroed_vec;
    let size @ [count, wood, leaves, polygons] = sum(pieces.iter().map(&size_of));
    let (positions, normals, uvs, colors, mut places) =
        (zeroed_vec(count), zeroed_vec(count), zeroed_vec(count), zeroed_vec(count), zeroed_vec(count));
    let mut mesh = Mesh {
        positions,
        normals,
        uvs,
        colors,
        triangles: zeroed_vec(wood + leaves + polygons),
        ..Mesh::default()
    };
    let Mesh { positions, normals, uvs, colors, triangles, .. } = &mut mesh;
    let (wood, rest) = triangles.split_at_mut(wood);
    let (leaves, polygons) = rest.split_at_mut(leaves);
    let triangles = [wood, leaves, polygons].map(|kind| kind.iter_mut());
    let mut whole = Writer {
        first: 0,
        written: 0,
        positions,
        normals,
        uvs,
        colors,
        places: &mut places,
        triangles,
        limb: (0, 1.0),
    };
    let batches = pieces.chunks((pieces.len() * BATCH / count.max(1)).max(1));
    let shares: Vec<_> = batches.map(|batch| (batch, whole.take(sum(batch.iter().map(&size_of))))).collect();
    let fill = |(batch, mut out): (&[P], Writer)| {
        batch.iter().for_each(|piece| write(piece, &mut out));
        out.positions.iter().copied().collect::<Bounds>()
    };
    let bounds = shares.into_par_iter().with_max_len(1).map(fill).reduce(|| Bounds::EMPTY, Bounds::union);
    (mesh, places, bounds, size)
}
