//! How a picture is lit and finished. Both rasterizers take their lights from here.

use crate::mesh::Mesh;
use crate::scene::{Camera, ObjectId};
use glam::{Quat, Vec3, Vec4};
use std::sync::Arc;

/// How much work goes into a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Quality {
    /// Lights only
    Plain,
    /// Plain, with the sky and the grid. The window uses it while things move on a slow adapter.
    #[value(skip)]
    Draft,
    /// With shadows, ambient occlusion, highlights and anti-aliasing
    Full,
}

/// What is behind the objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backdrop {
    /// Nothing: the picture is transparent there, but for shadows.
    Clear,
    /// A pale studio.
    Light,
    /// A dim one.
    Dark,
}

impl Backdrop {
    /// Gamma-encoded colours at the bottom and at the top of the picture.
    pub(super) fn colors(self) -> [Vec4; 2] {
        match self {
            Self::Clear => [Vec4::ZERO; 2],
            Self::Light => [Vec4::new(0.91, 0.905, 0.89, 1.0), Vec4::new(0.76, 0.82, 0.89, 1.0)],
            Self::Dark => [Vec4::new(0.27, 0.28, 0.30, 1.0), Vec4::new(0.15, 0.165, 0.2, 1.0)],
        }
    }
}

/// How meshes are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Style {
    /// As they are.
    #[default]
    Solid,
    /// With their edges on top.
    Wireframe,
    /// See-through.
    XRay,
}

/// Colours laid over one object to show a region.
#[derive(Clone, Debug)]
pub struct Tint {
    /// Which object.
    pub object: ObjectId,
    /// For each vertex: its weight, and whether it is in the region, rigid, or on a bridge.
    pub marks: Arc<Vec<[u8; 4]>>,
}

impl Tint {
    /// Whether it is for this object, and was not made for a mesh that the object had before.
    pub(super) fn fits(&self, object: ObjectId, mesh: &Mesh) -> bool {
        self.object == object && self.marks.len() == mesh.positions.len()
    }
}

impl PartialEq for Tint {
    fn eq(&self, other: &Self) -> bool {
        self.object == other.object && Arc::ptr_eq(&self.marks, &other.marks)
    }
}

/// All choices about a picture besides its camera.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// The effects.
    pub quality: Quality,
    /// The background.
    pub backdrop: Backdrop,
    /// Whether the ground shows a grid.
    pub grid: bool,
    /// How the meshes themselves are drawn. The reference rasterizer draws them solid.
    pub style: Style,
    /// A region to show. The reference rasterizer does not.
    pub tint: Option<Tint>,
}

impl Look {
    /// A light backdrop, with no grid or tint.
    pub fn new(quality: Quality) -> Self {
        Self { quality, backdrop: Backdrop::Light, grid: false, style: Style::Solid, tint: None }
    }
}

/// The lights turn with the camera, as in a studio with a turntable, so no side of a model is dark.
pub(super) struct Lights {
    pub to_sun: Vec3,
    pub to_headlight: Vec3,
}

impl Lights {
    pub const SUN: Vec3 = Vec3::new(1.05, 0.98, 0.87);
    pub const SKY: Vec3 = Vec3::new(0.36, 0.41, 0.49);
    pub const BOUNCE: Vec3 = Vec3::new(0.16, 0.145, 0.13);
    pub const HEADLIGHT: f32 = 0.14;

    pub fn new(camera: &Camera) -> Self {
        let sun = Quat::from_rotation_y((camera.azimuth - 48.0).to_radians())
            * Quat::from_rotation_x(-48f32.to_radians());
        Self {
            to_sun: sun * Vec3::Z,
            to_headlight: camera.rotation() * Vec3::new(0.45, 0.0, 0.9).normalize(),
        }
    }
}
