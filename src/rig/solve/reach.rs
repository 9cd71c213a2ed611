//! Inverse kinematics: the turns that take a joint to a point.
//!
//! The limb first folds or opens until it spans the right distance, and then swings at its root.
//! Each joint moves about the axis that it is already bent on, so a knee never flips; and the result
//! depends only on where the drag began and where it is, not on the path between.

use crate::rig::armature::the_short_way;
use crate::rig::{LimbPose, Pose, PosedBones, Rig};
use glam::{Quat, Vec3};

/// A joint bent by less than this, in radians, has no side of its own.
pub const STRAIGHT: f32 = 0.06;
/// A bend under this is partly the slip of a click. It folds about a model's axis that is within this cosine of its own.
pub const SLIGHT: f32 = 0.35;
const NEARLY_SQUARE: f32 = 0.8;
/// A trunk's bones are under this many radii long.
const TRUNK_RADII: f32 = 2.2;
/// No joint is folded further than this.
const TIGHTEST: f32 = 3.0;

/// The pose of limb `index` with `joint` as near to `to` as it can be.
pub fn solve(rig: &Rig, pose: &Pose, index: usize, joint: usize, to: Vec3, pole: Option<Vec3>) -> LimbPose {
    let (id, mut pose) = (rig.limbs[index].id, pose.clone());
    let mut posed = pose.limb(id);
    // Rotate and move act after the turns and are not rigid, so with them it takes a few rounds.
    let rigid = posed.rotate == Vec3::ZERO && posed.shift == Vec3::ZERO;
    let is_trunk = is_trunk(rig, index);
    for round in 0..if rigid { 1 } else { 12 } {
        let bones = PosedBones::new(rig, &pose);
        let local = |point: Vec3| bones.carrier(rig, index).inverse().transform_point3(point);
        let (points, axes): (Vec<Vec3>, Vec<Quat>) =
            (0..=joint).map(|j| bones.joint_from_root(rig, index, j)).unzip();
        let mut chain = Chain { turns: vec![Quat::IDENTITY; joint], points };
        let target = local(to);
        if (joint > 3 || is_trunk) && round == 0 {
            chain.lean(target);
        }
        chain.span(target, &axes, is_trunk);
        chain.swing(target, pole.map(local));
        for (j, turn) in chain.turns.into_iter().enumerate().filter(|(_, turn)| turn.is_finite()) {
            posed.turn(j, axes[j].conjugate() * turn * axes[j]);
        }
        posed.turns.values_mut().for_each(|turn| *turn = the_short_way(*turn));
        pose.set_limb(id, posed.clone());
    }
    posed
}

/// Whether a limb is stout and carries others. It has no knee, and bows the way that it is pulled.
pub fn is_trunk(rig: &Rig, index: usize) -> bool {
    let limb = &rig.limbs[index];
    let line = rig.center_line(index);
    let girth: f32 = line.0[..limb.bones.len()].iter().map(|joint| joint.radius).sum();
    limb.sway == 0.0 && limb.carries.end > limb.bones.end && line.length() < TRUNK_RADII * girth
}

/// The axis about which a joint that has this `bend` folds further. `axes` is how the model has turned there.
pub fn hinge_axis(bend: Vec3, bone: Vec3, axes: Quat) -> Vec3 {
    let own = bend.normalize();
    let squared =
        Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|axis| (axes * axis).reject_from(bone));
    let mut near = squared.filter(|axis| bend.length() < SLIGHT && axis.dot(own) > NEARLY_SQUARE);
    near.next().map_or(own, Vec3::normalize)
}

/// Joints where they started, and a further turn at each, about axes that ride on the turns before.
#[derive(Clone)]
struct Chain {
    points: Vec<Vec3>,
    turns: Vec<Quat>,
}

impl Chain {
    /// Where each joint is now, and the rotation that has come to it.
    fn placed(&self) -> Vec<(Vec3, Quat)> {
        let mut placed = vec![(self.points[0], Quat::IDENTITY)];
        for (j, &turn) in self.turns.iter().enumerate() {
            let rotation = placed[j].1 * turn;
            placed.push((placed[j].0 + rotation * (self.points[j + 1] - self.points[j]), rotation));
        }
        placed
    }

    fn span_vector(&self) -> Vec3 {
        self.placed()[self.turns.len()].0 - self.points[0]
    }

    /// Turns each joint by a rotation vector, given as the chain now stands.
    fn turned(&self, rotation: impl Fn(usize) -> Vec3) -> Self {
        let turns = self.placed().into_iter().zip(&self.turns).enumerate();
        let turns = turns
            .map(|(j, ((_, above), &turn))| Quat::from_scaled_axis(above.conjugate() * rotation(j)) * turn);
        Self { points: self.points.clone(), turns: turns.collect() }
    }

    /// A tail or a branch bows along its whole length, as each joint takes its share of the pull.
    fn lean(&mut self, target: Vec3) {
        for _ in 0..24 {
            let placed = self.placed();
            let tip = placed[self.turns.len()].0;
            let reach = |j: usize| tip - placed[j].0;
            let total: f32 = (0..self.turns.len()).map(|j| reach(j).length_squared()).sum();
            let miss = (target - tip).clamp_length_max(0.3 * reach(0).length());
            *self = self.turned(|j| reach(j).cross(miss) * (0.5 / total.max(f32::MIN_POSITIVE)));
        }
    }

    /// Folds or opens the chain until its end is as far from the root as `target` is.
    fn span(&mut self, target: Vec3, axes: &[Quat], is_trunk: bool) {
        let (count, wanted) = (self.turns.len(), target.distance(self.points[0]));
        let points: Vec<Vec3> = self.placed().into_iter().map(|placed| placed.0).collect();
        let bone = |j: usize| points[j + 1] - points[j];
        let lengths: Vec<f32> = (0..count).map(|j| bone(j).length()).collect();
        let total: f32 = lengths.iter().sum();
        let bend = |j: usize| match j {
            0 => Vec3::ZERO,
            _ => bone(j - 1).cross(bone(j)).normalize_or_zero() * bone(j - 1).angle_between(bone(j)),
        };
        // Joints near the middle do most of the folding, as a knee does more than an ankle.
        let leverage = |j: usize| {
            let before: f32 = lengths[..j].iter().sum();
            (before.min(total - before) / total).powi(2)
        };
        let strongest = (0..count).map(leverage).fold(f32::MIN_POSITIVE, f32::max);
        let overall: Vec3 = (0..count).map(|j| bend(j) * leverage(j) / strongest).sum();
        let main_bend = (0..count).map(|j| bend(j).length() * leverage(j)).fold(f32::MIN_POSITIVE, f32::max);
        let along = self.span_vector().normalize_or(bone(0).normalize_or(Vec3::Z));
        let toward_target = along.cross((target - points[0]) / total);
        let side = [overall / STRAIGHT, toward_target * 1e4].into_iter().find(|side| side.length() > 1.0);
        let side = side.map_or(along.any_orthonormal_vector(), Vec3::normalize);

        let opens = wanted > self.span_vector().length();
        let full_change = |j: usize| match bend(j) {
            bend if opens => -bend,
            bend if count > 3 || is_trunk || bend.length() < STRAIGHT => {
                side * (TIGHTEST - bend.length()) * leverage(j) / strongest
            }
            bend => {
                // A slight bend against the main one stays slight, or a neck would fold like a hind leg.
                let share = if bend.dot(overall) < 0.0 {
                    (bend.length() * leverage(j) / main_bend).powi(2)
                } else {
                    1.0
                };
                let room = (TIGHTEST - bend.length()).max(0.0);
                hinge_axis(bend, bone(j), axes[j]) * room * share * leverage(j) / strongest
            }
        };
        let changes: Vec<Vec3> = (0..count).map(full_change).collect();
        let at = |share: f32| self.turned(|j| changes[j] * share);
        let short_by =
            |share: f32| (wanted - at(share).span_vector().length()) * if opens { 1.0 } else { -1.0 };
        let steps = (0..=48).map(|step| step as f32 / 48.0);
        let share = match steps.clone().find(|&share| short_by(share) <= 1e-6 * total) {
            Some(0.0) => 0.0,
            Some(enough) => {
                let halve = |(low, high): (f32, f32), _| match low.midpoint(high) {
                    middle if short_by(middle) > 0.0 => (middle, high),
                    middle => (low, middle),
                };
                (0..20).fold((enough - 1.0 / 48.0, enough), halve).1
            }
            None => steps.min_by(|&a, &b| short_by(a).total_cmp(&short_by(b))).unwrap_or(0.0),
        };
        *self = at(share);
    }

    /// Points the chain at `target`, and rolls it about that line so that it bows toward `pole`.
    fn swing(&mut self, target: Vec3, pole: Option<Vec3>) {
        let root = self.points[0];
        let (Some(from), Some(to)) = (self.span_vector().try_normalize(), (target - root).try_normalize())
        else {
            return;
        };
        // Doubles, because in floats a swing of under a thousandth of a radian counts as none.
        let swing = glam::DQuat::from_rotation_arc(from.as_dvec3().normalize(), to.as_dvec3().normalize());
        self.turns[0] = swing.as_quat() * self.turns[0];
        if let Some(pole) = pole {
            let bow: Vec3 =
                self.placed().iter().map(|placed| (placed.0 - root).reject_from_normalized(to)).sum();
            let wanted = (pole - root).reject_from_normalized(to);
            self.turns[0] =
                Quat::from_axis_angle(to, bow.cross(wanted).dot(to).atan2(bow.dot(wanted))) * self.turns[0];
        }
    }
}
