//! A turntable camera, and the mapping between the world and the picture.

use crate::mesh::{Bounds, Ray};
use glam::camera::rh::proj::directx;
use glam::{Mat4, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// The tangent of half the vertical field of view: a long lens, which flatters a model.
const HALF_VIEW: f32 = 0.25;

/// A framed model leaves this much more room than it needs.
const MARGIN: f32 = 1.16;

/// Where the scene is seen from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    /// The point in the middle of the picture.
    pub target: Vec3,
    /// From the eye to the target.
    pub distance: f32,
    /// Degrees round the vertical; 0 looks at the front, from +Z.
    pub azimuth: f32,
    /// Degrees above the horizon.
    pub elevation: f32,
    /// Whether lines of sight are parallel.
    pub orthographic: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self { target: Vec3::ZERO, distance: 5.0, azimuth: 35.0, elevation: 15.0, orthographic: false }
    }
}

impl Camera {
    /// From the camera's axes (X right, Y up, looking along −Z) to the world's.
    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.azimuth.to_radians()) * Quat::from_rotation_x(-self.elevation.to_radians())
    }

    /// Where it is.
    pub fn eye(&self) -> Vec3 {
        self.target + self.rotation() * Vec3::Z * self.distance
    }

    /// Moves it, without turning it, so that `points` fill a picture of this width over height.
    pub fn frame(&mut self, points: &[Vec3], aspect: f32) {
        let (bounds, rotation): (Bounds, _) = (points.iter().copied().collect(), self.rotation());
        if bounds.is_empty() {
            return;
        }
        // Each side of the view is a plane, pushed in until it touches a point.
        let slope = Vec2::new(aspect, 1.0) * HALF_VIEW / MARGIN;
        let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for seen in points.iter().map(|&point| rotation.conjugate() * (point - bounds.center())) {
            let flare = slope * if self.orthographic { 0.0 } else { seen.z };
            (low, high) = (low.min(seen.truncate() - flare), high.max(seen.truncate() + flare));
        }
        self.target = bounds.center() + rotation * low.midpoint(high).extend(0.0);
        self.distance = ((high - low) / (2.0 * slope)).max_element().max(0.6 * bounds.size()).max(1e-20);
    }

    /// Turns it by degrees about `pivot`, which keeps its place in the picture.
    pub fn orbit(&mut self, degrees: Vec2, pivot: Vec3) {
        let before = self.rotation();
        self.azimuth = (self.azimuth + degrees.x).rem_euclid(360.0);
        self.elevation = (self.elevation + degrees.y).clamp(-90.0, 90.0);
        self.target = pivot + self.rotation() * (before.conjugate() * (self.target - pivot));
    }

    /// Magnifies the picture by `factor` about `point`, which keeps its place in it.
    pub fn zoom(&mut self, factor: f32, point: Vec3) {
        self.target = point + (self.target - point) / factor;
        self.distance /= factor;
    }
}

/// A camera and the size of its picture. Picture coordinates run right and down from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera.
    pub camera: Camera,
    /// In pixels or in points; places in the picture are in the same unit.
    pub size: Vec2,
}

impl View {
    /// The direction in which it looks.
    pub fn forward(&self) -> Vec3 {
        self.camera.rotation() * Vec3::NEG_Z
    }

    /// The length in the world of one unit of the picture, at the depth of `point`.
    pub fn scale_at(&self, point: Vec3) -> f32 {
        let depth =
            if self.camera.orthographic { 0.0 } else { self.forward().dot(point - self.camera.target) };
        2.0 * HALF_VIEW * (self.camera.distance + depth) / self.size.y
    }

    /// Where `point` is seen. None if it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let (seen, scale) =
            (self.camera.rotation().conjugate() * (point - self.camera.target), self.scale_at(point));
        (scale > 0.0).then(|| self.size / 2.0 + Vec2::new(seen.x, -seen.y) / scale)
    }

    /// The point that is seen at `place` and lies as deep as `like`.
    pub fn unproject(&self, place: Vec2, like: Vec3) -> Vec3 {
        let across = (place - self.size / 2.0) * self.scale_at(like);
        self.camera.target
            + self.camera.rotation()
                * Vec3::new(across.x, -across.y, -self.forward().dot(like - self.camera.target))
    }

    /// The line of sight through `place`. In a parallel view it starts clear of `scene`.
    pub fn ray(&self, place: Vec2, scene: Bounds) -> Ray {
        let through = self.unproject(place, self.camera.target);
        if self.camera.orthographic {
            return Ray {
                origin: through - self.forward() * self.depth_of(scene),
                direction: self.forward(),
            };
        }
        Ray {
            origin: self.camera.eye(),
            direction: (through - self.camera.eye()).normalize_or(self.forward()),
        }
    }

    /// From the world to clip space. Depth is 1 at the near plane and falls with distance, which
    /// suits floats: a close-up and a whole landscape both keep their precision.
    pub fn clip_from_world(&self, scene: Bounds) -> Mat4 {
        let (camera, aspect) = (&self.camera, self.size.x / self.size.y);
        let view_from_target =
            Mat4::from_quat(camera.rotation().conjugate()) * Mat4::from_translation(-camera.target);
        if camera.orthographic {
            let (half, depth) = (HALF_VIEW * camera.distance, self.depth_of(scene));
            return directx::orthographic(-half * aspect, half * aspect, -half, half, depth, -depth)
                * view_from_target;
        }
        directx::perspective_infinite_reverse(2.0 * HALF_VIEW.atan(), aspect, 0.01 * camera.distance)
            * Mat4::from_translation(Vec3::NEG_Z * camera.distance)
            * view_from_target
    }

    /// A depth about the target that holds `scene` however it is posed.
    fn depth_of(&self, scene: Bounds) -> f32 {
        if scene.is_empty() {
            self.camera.distance
        } else {
            scene.center().distance(self.camera.target) + 4.0 * scene.size()
        }
    }
}

#[test]
fn picking_and_drawing_agree_on_where_a_point_is() {
    let (point, scene) = (Vec3::new(0.3, -0.2, 0.5), Bounds { min: -Vec3::ONE, max: Vec3::ONE });
    for orthographic in [false, true] {
        let view =
            View { camera: Camera { orthographic, ..Camera::default() }, size: Vec2::new(800.0, 500.0) };
        let (place, clip) = (view.project(point).unwrap(), view.clip_from_world(scene).project_point3(point));
        assert!(
            place.distance(Vec2::new(1.0 + clip.x, 1.0 - clip.y) * view.size / 2.0) < 1e-2
                && clip.z > 0.0
                && clip.z < 1.0
        );
        let ray = view.ray(place, scene);
        assert!((point - ray.origin).reject_from(ray.direction).length() < 1e-4);
    }
}
