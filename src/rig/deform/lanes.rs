//! Numbers, vectors and quaternions for eight vertices at once.
//!
//! Everything is inlined, as it has to be compiled with the processor's features that its caller found.

use fearless_simd::{Simd, f32x8, mask32x8, prelude::*};
use glam::{Mat3A, Quat, Vec3, Vec3A};
use std::ops::{Add, Mul, Sub};

pub const LANES: usize = 8;

pub type Numbers<S> = f32x8<S>;

#[derive(Clone, Copy)]
pub struct Vectors<S: Simd> {
    pub x: Numbers<S>,
    pub y: Numbers<S>,
    pub z: Numbers<S>,
}

#[derive(Clone, Copy)]
pub struct Quaternions<S: Simd> {
    pub vector: Vectors<S>,
    pub w: Numbers<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: impl Into<Vec3>) -> Self {
        let Vec3 { x, y, z } = vector.into();
        Self { x: f32x8::splat(simd, x), y: f32x8::splat(simd, y), z: f32x8::splat(simd, z) }
    }

    /// From all the lanes' x, then y, then z.
    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[[f32; LANES]; 3]) -> Self {
        Self {
            x: f32x8::load_array_ref(simd, x),
            y: f32x8::load_array_ref(simd, y),
            z: f32x8::load_array_ref(simd, z),
        }
    }

    /// With the `vector` for each lane.
    #[inline(always)]
    pub fn gather(simd: S, vector: impl Fn(usize) -> Vec3) -> Self {
        let [mut x, mut y, mut z] = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            [x[lane], y[lane], z[lane]] = vector(lane).into();
        }
        Self::load(simd, &[x, y, z])
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Numbers<S> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y.mul_sub(other.z, self.z * other.y),
            y: self.z.mul_sub(other.x, self.x * other.z),
            z: self.x.mul_sub(other.y, self.y * other.x),
        }
    }

    /// Itself, but `other` in the lanes that are `masked`.
    #[inline(always)]
    pub fn unless(self, masked: mask32x8<S>, other: Self) -> Self {
        Self {
            x: masked.select(other.x, self.x),
            y: masked.select(other.y, self.y),
            z: masked.select(other.z, self.z),
        }
    }

    /// `self * factor + term`.
    #[inline(always)]
    pub fn mul_add(self, factor: Numbers<S>, term: Self) -> Self {
        Self {
            x: self.x.mul_add(factor, term.x),
            y: self.y.mul_add(factor, term.y),
            z: self.z.mul_add(factor, term.z),
        }
    }

    #[inline(always)]
    pub fn transformed(self, matrix: &Mat3A) -> Self {
        let column = |column: Vec3A| Self::splat(self.x.simd, column);
        column(matrix.x_axis)
            .mul_add(self.x, column(matrix.y_axis).mul_add(self.y, column(matrix.z_axis) * self.z))
    }

    /// Two unit vectors whose cross product is this unit vector (Duff and others, 2017).
    #[inline(always)]
    pub fn tangents(self) -> [Self; 2] {
        let Self { x, y, z } = self;
        let one = f32x8::splat(x.simd, 1.0);
        let sign = one.copysign(z);
        let a = -one / (sign + z);
        let b = x * y * a;
        [
            Self { x: one + sign * x * x * a, y: sign * b, z: -sign * x },
            Self { x: b, y: sign + y * y * a, z: -y },
        ]
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<Numbers<S>> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Numbers<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

impl<S: Simd> Quaternions<S> {
    #[inline(always)]
    pub fn splat(simd: S, quaternion: Quat) -> Self {
        Self { vector: Vectors::splat(simd, quaternion.xyz()), w: f32x8::splat(simd, quaternion.w) }
    }

    #[inline(always)]
    pub fn length_squared(self) -> Numbers<S> {
        self.w.mul_add(self.w, self.vector.dot(self.vector))
    }

    /// Itself times the conjugate of `other`.
    #[inline(always)]
    pub fn over(self, other: Self) -> Self {
        Self {
            vector: self
                .vector
                .mul_add(other.w, other.vector.mul_add(-self.w, other.vector.cross(self.vector))),
            w: self.w.mul_add(other.w, self.vector.dot(other.vector)),
        }
    }

    /// The vector part of `vector` times it.
    #[inline(always)]
    pub fn tilt(self, vector: Vectors<S>) -> Vectors<S> {
        vector.mul_add(self.w, vector.cross(self.vector))
    }
}
