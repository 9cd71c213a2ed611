//! From a sketch to a rigged mesh, within a budget of triangles.

use super::foliage::Foliage;
use super::leaf::Leaf;
use super::limbs::Limbs;
use super::sketch::{Foothold, Sketch};
use super::wood::{Detail, Wood};
use super::writer::{Size, Vertex, Writer, filled};
use super::{Plant, bark, card};
use crate::Result;
use crate::error::bail;
use crate::mesh::{Alpha, Material, Part, Texture, bytes_from_linear, face_normal, triangulate};
use crate::recipe::Params;
use crate::rig::Rig;
use glam::{Vec2, Vec3};
use std::sync::Arc;

/// What is painted for a plant before its shape is known.
pub struct Surfaces {
    bark: Material,
    detailed: Leaf,
    /// What is put down for a leaf, and its picture if it is a card.
    leaf: (Leaf, Option<Texture>),
}

impl Surfaces {
    pub fn new(params: &Params) -> Self {
        let detailed = Leaf::new(params, 56);
        let leaf = match (params.choice("leaf"), params.choice("leaves")) {
            ("none", _) | (_, "modelled") => (Leaf::new(params, 15), None),
            _ => with_picture(card::of_leaf(&detailed, params.number("leaf_bend"))),
        };
        Self { bark: bark::material(params), detailed, leaf }
    }
}

fn with_picture((card, picture): (Leaf, Texture)) -> (Leaf, Option<Texture>) {
    (card, Some(picture))
}

/// One thing to be written, and the limb that it rides on.
struct Piece {
    limb: usize,
    /// If its own branch was left out, where that stood on the limb.
    arc: Option<f32>,
    what: What,
    size: Size,
}

enum What {
    Branch(usize, Detail),
    Tuft(usize, u32),
    Polygon(usize, Vec<[usize; 3]>),
}

pub fn build(
    sketch: Sketch,
    Surfaces { bark, detailed, mut leaf }: Surfaces,
    params: &Params,
) -> Result<Plant> {
    let (budget, wanted) = (
        params.exact("triangles") as usize,
        sketch.tufts.iter().map(|tuft| tuft.count as usize).sum::<usize>(),
    );
    let mut wood = Wood::new(&sketch, params);
    let ((details, skeleton), foliage) = rayon::join(
        || {
            let details =
                wood.plan(budget.saturating_sub(wanted * leaf.0.triangles.len()).max(budget * 3 / 10));
            let skeleton = Limbs::new(&sketch, &details);
            (details, skeleton)
        },
        || Foliage::new(&sketch, params),
    );
    let mut pieces: Vec<Piece> = Vec::with_capacity(details.len() + sketch.tufts.len());
    let mut add = |foothold: Foothold, what: What, size: Size| {
        let (limb, arc) = foothold.map_or((0, Some(0.0)), |(branch, _)| skeleton.holders[branch as usize]);
        pieces.extend((size[0] > 0).then_some(Piece { limb, arc, what, size }));
    };
    for (branch, &detail) in details.iter().enumerate() {
        add(
            Some((branch as u32, 0)),
            What::Branch(branch, detail),
            [detail.vertices, detail.triangles, 0, 0],
        );
    }
    let mut used: usize = details.iter().map(|detail| detail.triangles).sum();
    for (nth, (foothold, corners)) in sketch.polygons.iter().enumerate() {
        let mut triangles = Vec::new();
        triangulate(corners, |triangle| triangles.push(triangle));
        let size = [corners.len(), 0, 0, triangles.len()];
        used += size[3];
        add(*foothold, What::Polygon(nth, triangles), size);
    }
    let Some(room) = budget.checked_sub(used) else {
        bail!("it needs {used} triangles, and its `triangles` allows {budget}")
    };
    let mut leaves = wanted;
    if wanted * leaf.0.triangles.len() > room {
        leaves = wanted.min(room / 2);
        leaf = with_picture(card::of_twig(
            &detailed,
            wanted as f32 / leaves.max(1) as f32,
            params.number("leaf_variety"),
        ));
    }
    let mut before = 0;
    for (nth, tuft) in sketch.tufts.iter().enumerate() {
        let count = (before + tuft.count as usize) * leaves / wanted - before * leaves / wanted;
        before += tuft.count as usize;
        add(
            tuft.foothold,
            What::Tuft(nth, count as u32),
            [count * leaf.0.positions.len(), 0, count * leaf.0.triangles.len(), 0],
        );
    }
    pieces.sort_by_key(|piece| piece.limb);
    crate::progress::report(2, 3)?;

    let write = |piece: &Piece, out: &mut Writer| {
        out.limb = (piece.limb as u32, skeleton.scales.get(piece.limb).copied().unwrap_or(1.0));
        match &piece.what {
            What::Branch(branch, detail) => {
                wood.write(*branch, *detail, |place| foliage.light_at(place).sqrt(), out)
            }
            What::Tuft(nth, count) => {
                foliage.write(&sketch.tufts[*nth], *count, &leaf.0, leaf.1.is_some(), piece.arc, out)
            }
            What::Polygon(nth, triangles) => write_polygon(&sketch, *nth, triangles, piece.arc, out),
        }
    };
    let (mut mesh, places, bounds, size) = filled(&pieces, |piece| piece.size, write);
    if mesh.triangles.is_empty() || !(1e-9..1e12).contains(&bounds.size()) {
        bail!("it has no surface that can be drawn");
    }
    let sheet = Material { name: "leaves".into(), roughness: 0.6, translucency: 0.55, ..Material::default() };
    let blades =
        Material { name: "polygons".into(), color: params.color("leaf_color").extend(1.0), ..sheet.clone() };
    let alpha = if leaf.1.is_some() { Alpha::CUTOUT } else { Alpha::Opaque };
    let materials = [
        ("wood", bark),
        ("leaves", Material { alpha, texture: leaf.1.map(Into::into), ..sheet }),
        ("polygons", blades),
    ];
    for ((name, material), count) in materials.into_iter().zip(&size[1..]).filter(|part| *part.1 > 0) {
        let start = mesh.parts.last().map_or(0, |part| part.triangles.end);
        mesh.parts.push(Part { name: name.into(), triangles: start..start + count, material });
    }
    if mesh.parts.iter().all(|part| part.material.texture.is_none()) {
        mesh.uvs = Vec::new();
    }
    Ok(Plant { rig: Rig::within(Arc::new(mesh), bounds).grown(&skeleton.branches, &places), leaves })
}

fn write_polygon(sketch: &Sketch, nth: usize, triangles: &[[usize; 3]], arc: Option<f32>, out: &mut Writer) {
    let ((foothold, corners), first) = (&sketch.polygons[nth], out.next_vertex());
    let normal = triangles
        .iter()
        .map(|triangle| face_normal(triangle.map(|corner| corners[corner])))
        .sum::<Vec3>()
        .normalize_or(Vec3::Y);
    let (held, color) = (sketch.node_at(*foothold), bytes_from_linear(glam::Vec4::ONE));
    for &corner in corners {
        let (position, arc) = (held.position + corner, arc.unwrap_or(held.arc));
        out.vertex(Vertex {
            position,
            normal: normal * normal.y.signum(),
            uv: Vec2::ZERO,
            color,
            arc,
            is_wood: false,
        });
    }
    triangles.iter().for_each(|triangle| out.triangle(2, triangle.map(|corner| first + corner as u32)));
}
