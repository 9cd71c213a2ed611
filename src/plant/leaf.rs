//! One leaf in full detail. It is a unit long, from the origin along Y, and faces Z.

use crate::random::Key;
use crate::recipe::{Params, color_of};
use glam::{Affine3A, Quat, Vec2, Vec3};
use std::f32::consts::{PI, TAU};

#[derive(Clone, Default)]
pub struct Leaf {
    pub positions: Vec<Vec3>,
    /// In linear light.
    pub colors: Vec<Vec3>,
    /// On a blade, (u, v) of the paper's rectangle, for its veins. On a card, the place in its picture.
    pub uvs: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
}

/// The paper's leaf: a rectangle, narrowed by powers of a sine.
#[derive(Clone, Copy, Default)]
struct Blade {
    width: f32,
    p: f32,
    q: f32,
    saw: f32,
    lobe: f32,
    base: f32,
    tip: f32,
    bend: f32,
}

impl Blade {
    const TEETH: f32 = 14.0;
    const LOBES: f32 = 5.0;

    fn of(params: &Params) -> Self {
        let [width, p, q, saw, lobe, base, tip] = match params.choice("leaf") {
            "ovate" => [0.6, 0.7, 0.9, 0.1, 0.0, 0.0, 0.0],
            "obovate" => [0.5, 1.6, 0.6, 0.0, 0.0, 0.0, 0.0],
            "lanceolate" => [0.18, 0.75, 1.1, 0.0, 0.0, 0.0, 0.0],
            "heart" => [0.95, 0.55, 0.8, 0.0, 0.0, 0.5, 0.15],
            "lobed" => [0.6, 1.3, 0.6, 0.0, 0.5, 0.0, 0.0],
            _ => [0.5, 1.0, 0.7, 0.0, 0.0, 0.0, 0.0],
        };
        let [wider, teeth, deeper, longer, bend] =
            ["leaf_width", "leaf_teeth", "leaf_base", "leaf_tip", "leaf_bend"]
                .map(|name| params.number(name));
        Self {
            width: width * wider,
            p,
            q,
            saw: saw + teeth,
            lobe,
            base: base + deeper,
            tip: tip + longer,
            bend,
        }
    }

    /// With u from −1 to 1 across, and v from 0 to 1 along.
    fn point(self, u: f32, v: f32) -> Vec3 {
        let margin = (1.0 - self.saw * (1.0 - (Self::TEETH * v).fract()))
            * (1.0 - self.lobe * (PI * Self::LOBES * v).cos().powi(2));
        let w = (PI * v.powf(self.p)).sin().max(0.0).powf(self.q) * margin;
        let x = u * w * self.width / 2.0;
        let y = v + self.tip * v.powi(8) * (1.0 - u.abs() * w.powf(0.25)).powi(2)
            - self.base * (1.0 - v).powi(4) * u.abs() * w.sqrt();
        Vec3::new(x, y, self.bend * (bent(Vec2::new(x, v)) + 0.02 * u * u * w * (8.0 * PI * v).sin()))
    }
}

/// How far a leaf's arch and fold lift a place on it.
pub fn bent(place: Vec2) -> f32 {
    -0.3 * place.y * place.y + 0.4 * place.x.abs()
}

impl Leaf {
    /// The leaf that `params` describe. A blade has `rows` steps from base to tip.
    pub fn new(params: &Params, rows: u32) -> Self {
        let (mut leaf, color, blade) = (Self::default(), params.color("leaf_color"), Blade::of(params));
        match params.choice("leaf") {
            "palmate" => leaf.palmate(color, blade, 2 * rows),
            "needles" => leaf.spray(color, blade.width),
            "tuft" => leaf.tuft(color, blade.width),
            "blossom" => leaf.blossoms(color),
            _ => leaf.blade(blade, rows, color),
        }
        leaf
    }

    /// Adds a copy of `other`, moved and tinted.
    pub fn add(&mut self, other: &Self, transform: Affine3A, tint: Vec3) {
        let first = self.positions.len() as u32;
        self.positions.extend(other.positions.iter().map(|&position| transform.transform_point3(position)));
        self.colors.extend(other.colors.iter().map(|&color| color * tint));
        self.uvs.extend(&other.uvs);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
    }

    pub fn vertex(&mut self, position: Vec3, color: Vec3, uv: Vec2) -> u32 {
        self.positions.push(position);
        self.colors.push(color);
        self.uvs.push(uv);
        self.positions.len() as u32 - 1
    }

    fn blade(&mut self, blade: Blade, rows: u32, color: Vec3) {
        let mut row = |v: f32, us: &[f32]| {
            us.iter()
                .map(|&u| self.vertex(blade.point(u, v), color * (0.85 + 0.25 * v), Vec2::new(u, v)))
                .collect::<Vec<_>>()
        };
        let (base, tip) = (row(0.0, &[0.0])[0], row(1.0, &[0.0])[0]);
        let inner: Vec<Vec<u32>> =
            (1..rows).map(|nth| row(nth as f32 / rows as f32, &[-1.0, 0.0, 1.0])).collect();
        for side in 0..2 {
            let (first, last) = (&inner[0], &inner[inner.len() - 1]);
            self.triangles.extend([[base, first[side + 1], first[side]], [last[side], last[side + 1], tip]]);
            for pair in inner.windows(2) {
                let [a, b, c, d] = [pair[0][side], pair[0][side + 1], pair[1][side + 1], pair[1][side]];
                self.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
    }

    /// Five lobes about the top of the stalk, which no rectangle gives.
    fn palmate(&mut self, color: Vec3, blade: Blade, steps: u32) {
        let steps = steps.next_multiple_of(10);
        let hub = self.vertex(Vec3::Y * 0.3, color * 0.85, Vec2::ZERO);
        for step in 0..=steps {
            let share = 2.0 * step as f32 / steps as f32 - 1.0;
            let off_lobe = (2.0 * (2.5 * share - (2.5 * share).round())).abs();
            let margin = 1.0 - (0.07 + blade.saw) * (PI * 2.5 * off_lobe).sin().abs();
            let radius =
                (0.7 + blade.tip) * (1.0 - 0.55 * share * share) * (1.0 - 0.45 * off_lobe.powf(0.8)) * margin;
            let place = Vec2::from_angle(PI / 2.0 + 2.5 * share) * radius * Vec2::new(2.0 * blade.width, 1.0)
                + Vec2::Y * 0.3;
            let corner =
                self.vertex(place.extend(blade.bend * bent(place)), color * 1.05, Vec2::new(off_lobe, 0.0));
            self.triangles.extend((step > 0).then(|| [hub, corner - 1, corner]));
        }
    }

    fn sliver(&mut self, from: Vec3, to: Vec3, width: f32, colors: [Vec3; 2]) {
        let (side, waist) =
            ((to - from).cross(Vec3::Z).normalize_or(Vec3::X) * width / 2.0, from.lerp(to, 0.45));
        let corners = [(from, 0), (waist + side, 0), (to, 1), (waist - side, 0)];
        let [a, b, c, d] = corners.map(|(position, end)| self.vertex(position, colors[end], Vec2::X));
        self.triangles.extend([[a, b, d], [b, c, d]]);
    }

    /// A flat shoot with side shoots, all set with short needles, as a spruce has.
    fn spray(&mut self, color: Vec3, width: f32) {
        let sides = (0..6).map(|nth| {
            let (height, hand) = (0.08 + 0.11 * nth as f32, if nth % 2 == 0 { 1.0 } else { -1.0 });
            (Vec3::Y * height, Vec3::new(hand * 1.3 * width, 0.8, -0.15) * (0.5 - 0.4 * height))
        });
        for ((from, along), shoot) in sides.chain([(Vec3::ZERO, Vec3::Y * 0.93)]).zip(0..) {
            let count = (along.length() * 64.0) as u64;
            self.sliver(from, from + along, 0.035, [color * 0.45; 2]);
            for nth in 0..count {
                let (key, share) = (Key(shoot).child(nth), (nth + 1) as f32 / count as f32);
                let lean = if nth % 2 == 0 { 1.0 } else { -1.0 }
                    * (0.85 - 0.5 * share.powi(6) + 0.2 * key.signed(0));
                let (root, tone) =
                    (from + along * share, color * (0.7 + 0.45 * share * share + 0.25 * key.unit(1)));
                self.sliver(
                    root,
                    root + Quat::from_rotation_z(lean) * along.normalize() * 0.095
                        + Vec3::Z * 0.03 * key.signed(2),
                    0.02,
                    [tone, tone * 1.3],
                );
            }
        }
    }

    /// Long needles that fan from the end of a shoot, as a pine's do.
    fn tuft(&mut self, color: Vec3, width: f32) {
        self.sliver(Vec3::ZERO, Vec3::Y * 0.55, 0.04, [color_of(0x5a4530); 2]);
        for nth in 0..56 {
            let (key, share) = (Key(nth), nth as f32 / 56.0);
            let lean = if nth % 2 == 0 { 2.0 } else { -2.0 }
                * width
                * (1.0 - share * share)
                * (0.55 + 0.55 * key.unit(0));
            let (root, tone) = (Vec3::Y * (0.05 + 0.45 * share), color * (0.65 + 0.6 * key.unit(1)));
            self.sliver(
                root,
                root + Vec3::new(lean.sin(), lean.cos(), 0.5 * key.signed(2)) * (0.42 + 0.1 * key.unit(3)),
                0.022,
                [tone, tone * 1.35],
            );
        }
    }

    /// A bunch of five-petalled flowers.
    fn blossoms(&mut self, color: Vec3) {
        let mut petal = Self::default();
        petal.blade(
            Blade { width: 0.85, p: 1.6, q: 0.55, tip: -0.1, bend: -0.5, ..Blade::default() },
            7,
            color,
        );
        petal.colors[0] = color * Vec3::new(0.8, 0.25, 0.35);
        petal.uvs.fill(Vec2::X);
        for (flower, (x, y)) in
            (0..).zip([(0.0, 0.2), (-0.26, 0.46), (0.27, 0.44), (-0.17, 0.8), (0.2, 0.79), (0.0, 0.54)])
        {
            let (key, center) = (Key(flower), Vec3::new(x, y, 0.02 * flower as f32));
            for nth in 0..5 {
                let turn = Quat::from_scaled_axis(key.vector(0) * 0.5)
                    * Quat::from_rotation_z(TAU * nth as f32 / 5.0 + x);
                self.add(
                    &petal,
                    Affine3A::from_scale_rotation_translation(Vec3::splat(0.21), turn, center),
                    Vec3::new(1.0, 0.9, 0.93).lerp(Vec3::ONE * 1.05, key.unit(1)),
                );
            }
            self.sliver(center - Vec3::Y * 0.03, center + Vec3::Y * 0.03, 0.05, [color_of(0xd8a040); 2]);
        }
    }
}

#[test]
fn a_blade_is_as_wide_as_its_table_says_and_closes_at_both_ends() {
    let elliptic = Blade { width: 0.5, p: 1.0, q: 0.7, bend: 1.0, ..Blade::default() };
    assert!(elliptic.point(1.0, 0.5).abs_diff_eq(Vec3::new(0.25, 0.5, -0.075 + 0.1), 1e-6));
    assert!(
        elliptic.point(1.0, 0.0).length() < 1e-6
            && elliptic.point(-1.0, 1.0).abs_diff_eq(Vec3::new(0.0, 1.0, -0.3), 1e-4)
    );
    let heart = Blade { width: 0.95, p: 0.55, q: 0.8, base: 0.5, tip: 0.15, ..Blade::default() };
    assert!(heart.point(1.0, 0.1).y < 0.0 && (heart.point(0.0, 1.0).y - 1.15).abs() < 1e-6);
}
