//! Setting leaves on shoots: their spiral, their lean toward the light, and their colours.

use super::crown::Crown;
use super::leaf::Leaf;
use super::sketch::{Sketch, Tuft};
use super::writer::{Vertex, Writer};
use crate::mesh::bytes_from_linear;
use crate::recipe::Params;
use glam::{Mat3A, Vec2, Vec3, Vec3A};

pub struct Foliage<'a> {
    sketch: &'a Sketch,
    crown: Crown,
    size: f32,
    lean: Vec2,
    spiral: Vec2,
    droop: f32,
    variety: f32,
    shade: f32,
}

impl<'a> Foliage<'a> {
    pub fn new(sketch: &'a Sketch, params: &Params) -> Self {
        let size = Some(params.number("leaf_size")).filter(|&size| size > 0.0).unwrap_or(0.035 * sketch.size);
        let [lean, spiral] =
            ["leaf_angle", "leaf_spiral"].map(|name| Vec2::from_angle(params.number(name).to_radians()));
        let [droop, variety, shade] = ["leaf_droop", "leaf_variety", "shade"].map(|name| params.number(name));
        Self { sketch, crown: Crown::new(sketch, size), size, lean, spiral, droop, variety, shade }
    }

    /// How much light reaches a place, from 0 to 1.
    pub fn light_at(&self, place: Vec3) -> f32 {
        self.dimmed(self.crown.light_at(place).1)
    }

    fn dimmed(&self, open: f32) -> f32 {
        1.0 - self.shade * (1.0 - 1.35 * open).max(0.0)
    }

    /// Writes `count` copies of `leaf` for `tuft`. With an `arc`, all ride on that place of their limb.
    pub fn write(
        &self,
        tuft: &Tuft,
        count: u32,
        leaf: &Leaf,
        is_card: bool,
        arc: Option<f32>,
        out: &mut Writer,
    ) {
        let held = self.sketch.node_at(tuft.foothold);
        let nodes = tuft
            .foothold
            .map_or(&[][..], |(branch, nth)| &self.sketch.nodes_of(branch as usize)[..=nth as usize]);
        let (outward, open) = self.crown.light_at(held.position + tuft.offset);
        let (frame, mut around) = (
            glam::Mat3::from_quat(tuft.frame),
            Vec2::from_angle(if count > 2 { 3.0 * tuft.key.signed(2) } else { 0.0 }),
        );
        // Shoots differ as a whole, and each leaf a little more; those in the sun are yellower.
        let warmth = 0.5 * tuft.key.signed(3) + open - 0.6;
        for nth in 0..count {
            let (key, mut at) = (tuft.key.child(10 + u64::from(nth)), held);
            let (scatter, traits) = (key.vector(0), key.vector(1));
            let back = tuft.span * (nth as f32 + 0.5 + 0.4 * traits.z) / count as f32;
            if nodes.len() > 1 && back > 0.0 {
                at.arc = (held.arc - back).max(0.0);
                let before = nodes.partition_point(|node| node.arc <= at.arc).clamp(1, nodes.len() - 1) - 1;
                let (from, to) = (&nodes[before], &nodes[before + 1]);
                at.position =
                    from.position.lerp(to.position, (at.arc - from.arc) / (to.arc - from.arc).max(1e-20));
            }
            let (mut along, mut facing) = (frame.y_axis, frame.z_axis);
            if !tuft.is_lone {
                let side = frame.x_axis * around.x + frame.z_axis * around.y;
                along = (along * self.lean.x + side * self.lean.y + scatter * 0.3 - Vec3::Y * self.droop)
                    .normalize_or(along);
                facing = Vec3::Y * 0.7 + outward + Vec3::new(scatter.z, scatter.x, scatter.y) * 0.8;
                around = around.rotate(self.spiral);
            }
            let across = along.cross(facing).normalize_or(frame.x_axis);
            let (facing, size) =
                (across.cross(along), self.size * tuft.size * (1.0 + 0.4 * self.variety * traits.x));
            let (axes, origin) = (
                Mat3A::from_cols(across.into(), along.into(), facing.into()) * size,
                Vec3A::from(at.position + tuft.offset),
            );
            // A crown shades as one rounded mass when its normals lean outward.
            let normal = (facing * 0.7 + outward + Vec3::Y * 0.25).normalize_or(facing);
            let hue = Vec3::new(0.22, 0.06, -0.15) * (warmth + 0.5 * traits.y) + 0.26 * traits.z - 0.2;
            let tint = tuft.tint * (1.0 + self.variety * hue) * self.dimmed(open);
            let (first, color) = (out.next_vertex(), bytes_from_linear(tint.extend(1.0)));
            for ((&position, &uv), &own) in leaf.positions.iter().zip(&leaf.uvs).zip(&leaf.colors) {
                let color = if is_card { color } else { bytes_from_linear((tint * own).extend(1.0)) };
                let position = (origin + axes * Vec3A::from(position)).into();
                out.vertex(Vertex {
                    position,
                    normal,
                    uv,
                    color,
                    arc: arc.unwrap_or(at.arc),
                    is_wood: false,
                });
            }
            leaf.triangles.iter().for_each(|triangle| out.triangle(1, triangle.map(|corner| first + corner)));
        }
    }
}
