//! What one motion does to one vertex.

use glam::{Mat3A, Quat, Vec3, Vec3A};

/// What has become of a vertex and the space around it.
#[derive(Clone, Copy)]
pub struct Carried {
    pub position: Vec3A,
    /// The derivative of that position by the position at rest.
    pub axes: Mat3A,
    pub rotation: Quat,
}

impl Carried {
    /// The normal of a surface that had the normal `rest`. It stays true under stretch and shear.
    #[inline(always)]
    pub fn normal(&self, rest: Vec3) -> Vec3 {
        let Mat3A { x_axis, y_axis, z_axis } = self.axes;
        let cofactors = Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        (cofactors * Vec3A::from(rest)).normalize_or(rest.into()).into()
    }
}

/// The matrix that takes v to `column * row.dot(v)`.
#[inline(always)]
pub fn outer(column: Vec3A, row: Vec3A) -> Mat3A {
    Mat3A::from_cols(column * row.x, column * row.y, column * row.z)
}
