//! The ways in which a solve may move the bones. Each *freedom* is one number.

use super::anatomy::{Hinge, Motion, Puppet};
use super::linkage::{Frame, Linkage, ROOT, State};
use crate::rig::Role;
use crate::rig::armature::the_short_way;
use glam::{Quat, Vec3};

/// How much less readily a bone rolls than swings, a wrist or an ankle turns, and a curve changes along its length.
const ROLLING: f32 = 2.0;
const WRIST: f32 = 12.0;
const UNEVEN_CURVING: f32 = 3.0;
/// The same for a spine and a neck, which would otherwise buckle when they are pushed in.
const BACK: f32 = 8.0;
const NECK: f32 = 2.0;
/// A hinge that is straighter than this, in radians, has no leverage, and is first folded to it.
const NEARLY_STRAIGHT: f32 = 0.2;

#[derive(Clone)]
pub struct Freedom {
    /// The bones that it turns, each with the rotation vector for one unit.
    turns: Vec<(usize, Vec3)>,
    /// Or else how far it moves the root.
    shift: Vec3,
    pub stiffness: f32,
    /// With the range that it is held to.
    hinge: Option<Hinge>,
}

#[derive(Clone)]
pub struct Freedoms {
    pub list: Vec<Freedom>,
    /// For each bone, the freedoms that turn it, and by what.
    at_bone: Vec<Vec<(usize, Vec3)>>,
    shifts: Vec<usize>,
    /// Hinges of one leg, which would rather fold alike.
    pub couples: Vec<[usize; 2]>,
}

impl Freedoms {
    pub fn none(puppet: &Puppet) -> Self {
        Self {
            list: Vec::new(),
            at_bone: vec![Vec::new(); puppet.rig.bones.len()],
            shifts: Vec::new(),
            couples: Vec::new(),
        }
    }

    fn add(&mut self, turns: Vec<(usize, Vec3)>, stiffness: f32, hinge: Option<Hinge>) {
        turns.iter().for_each(|&(bone, axis)| self.at_bone[bone].push((self.list.len(), axis)));
        self.list.push(Freedom { turns, shift: Vec3::ZERO, stiffness, hinge });
    }

    /// Lets the root move, by `unit` for each unit of the freedom.
    pub fn add_shifting(&mut self, unit: f32, stiffness: f32) {
        for axis in Vec3::AXES {
            self.shifts.push(self.list.len());
            self.list.push(Freedom { turns: Vec::new(), shift: axis * unit, stiffness, hinge: None });
        }
    }

    pub fn add_root_turn(&mut self, axis: Vec3, stiffness: f32) {
        self.add(vec![(ROOT, axis)], stiffness, None);
    }

    /// Lets the first `bones` of a limb turn, but for `locked`. `limits` is the state whose hinges they start from.
    pub fn add_limb(
        &mut self,
        puppet: &Puppet,
        limb: usize,
        bones: usize,
        locked: Option<usize>,
        limits: Option<&State>,
    ) {
        let own = &puppet.rig.limbs[limb];
        let free: Vec<usize> = own.bones.clone().take(bones).filter(|&bone| Some(bone) != locked).collect();
        let axis_at = |bone: usize, axis: usize| {
            (puppet.rig.center_line(limb).0[bone - own.bones.start].frame * Vec3::AXES[axis]).normalize()
        };
        let stiffness_about = |axis: usize| if axis == 2 { ROLLING } else { 1.0 };
        if puppet.builds[limb].is_supple && free.len() > 1 {
            // All joints share an even curve, and one that runs out along the limb. No sum of those zigzags.
            let stiffness = match puppet.builds[limb].role {
                Some(Role::Spine) => BACK,
                Some(Role::Neck) => NECK,
                _ => 1.0,
            };
            for axis in 0..3 {
                let share = 1.0 / free.len() as f32;
                let even = free.iter().map(|&bone| (bone, axis_at(bone, axis) * share));
                self.add(even.collect(), stiffness * stiffness_about(axis), None);
                let fading = |(nth, &bone): (usize, &usize)| {
                    (bone, axis_at(bone, axis) * share * (2.0 - 4.0 * nth as f32 / (free.len() - 1) as f32))
                };
                if axis < 2 {
                    self.add(free.iter().enumerate().map(fading).collect(), stiffness * UNEVEN_CURVING, None);
                }
            }
            return;
        }
        for bone in free {
            match puppet.motions[bone] {
                Motion::Hinge(hinge) => {
                    // What was typed past a limit is not snapped back.
                    let angle = limits.map(|state| hinge.angle(state.turns[bone]));
                    let range = angle.map_or([f32::MIN, f32::MAX], |angle| {
                        [hinge.range[0].min(angle), hinge.range[1].max(angle)]
                    });
                    // Tendons tie an animal's hock to its stifle.
                    let above = self.at_bone[bone - 1]
                        .first()
                        .map(|&(freedom, _)| freedom)
                        .filter(|&above| self.list[above].hinge.is_some());
                    let is_leg = puppet.builds[limb].role.is_some_and(Role::is_leg);
                    self.couples.extend(above.filter(|_| is_leg).map(|above| [above, self.list.len()]));
                    self.add(vec![(bone, hinge.axis)], 1.0, Some(Hinge { range, ..hinge }));
                }
                Motion::Ball { .. } => {
                    let is_wrist = bone + 1 == own.bones.end
                        && own.bones.len() > 2
                        && puppet.builds[limb].role.is_some();
                    for axis in 0..3 {
                        let stiffness = stiffness_about(axis) * if is_wrist { WRIST } else { 1.0 };
                        self.add(vec![(bone, axis_at(bone, axis))], stiffness, None);
                    }
                }
            }
        }
    }

    /// Makes the freedoms that turn a bone so many times as stiff.
    pub fn stiffen(&mut self, bone: usize, factor: f32) {
        self.at_bone[bone].iter().for_each(|&(freedom, _)| self.list[freedom].stiffness *= factor);
    }

    pub fn turns(&self, bone: usize) -> bool {
        !self.at_bone[bone].is_empty()
    }

    /// Whether any of them moves a bone.
    pub fn moves(&self, linkage: &Linkage, bone: usize) -> bool {
        linkage.lineage(bone).any(|bone| self.turns(bone) || bone == ROOT && !self.shifts.is_empty())
    }

    /// Adds to `row` how fast each freedom works against a `force` at `point` and a `torque`, both on `bone`.
    #[inline]
    pub fn work(
        &self,
        linkage: &Linkage,
        frames: &[Frame],
        bone: usize,
        [point, force, torque]: [Vec3; 3],
        row: &mut Vec<(usize, f32)>,
    ) {
        for bone in linkage.lineage(bone) {
            if self.turns(bone) {
                let moment =
                    frames[bone].riding.conjugate() * ((point - frames[bone].head).cross(force) + torque);
                row.extend(self.at_bone[bone].iter().map(|&(freedom, axis)| (freedom, axis.dot(moment))));
            }
            if bone == ROOT {
                row.extend(self.shifts.iter().map(|&freedom| (freedom, self.list[freedom].shift.dot(force))));
            }
        }
    }

    /// `state`, moved by one number for each freedom.
    pub fn moved(&self, state: &State, step: &[f32]) -> State {
        let mut state = state.clone();
        for (freedom, &by) in self.list.iter().zip(step) {
            state.shift += freedom.shift * by;
            for &(bone, axis) in &freedom.turns {
                let turn = &mut state.turns[bone];
                let by = freedom.hinge.map_or(by, |hinge| {
                    (hinge.angle(*turn) + by).clamp(hinge.range[0], hinge.range[1]) - hinge.angle(*turn)
                });
                *turn = (Quat::from_scaled_axis(axis * by) * *turn).normalize();
            }
        }
        state
    }

    /// `state`, with no hinge so straight that shortening its limb would not start to fold it.
    pub fn unlocked(&self, state: &State) -> State {
        let kick = |freedom: &Freedom| match (freedom.hinge, &freedom.turns[..]) {
            (Some(hinge), &[(bone, _)]) => {
                let folded = hinge.rest + hinge.angle(state.turns[bone]);
                if folded > -2.0 * NEARLY_STRAIGHT { (NEARLY_STRAIGHT - folded).max(0.0) } else { 0.0 }
            }
            _ => 0.0,
        };
        self.moved(state, &self.list.iter().map(kick).collect::<Vec<_>>())
    }
}

impl Freedom {
    /// How far it has gone from one state to another.
    pub fn travel(&self, from: &State, to: &State) -> f32 {
        let turned = |&(bone, axis): &(usize, Vec3)| {
            the_short_way(to.turns[bone] * from.turns[bone].conjugate()).to_scaled_axis().dot(axis)
        };
        let scale: f32 = self.turns.iter().map(|(_, axis)| axis.length_squared()).sum::<f32>()
            + self.shift.length_squared();
        (self.turns.iter().map(turned).sum::<f32>() + (to.shift - from.shift).dot(self.shift)) / scale
    }

    /// Whether it is a hinge at the end of its range, and `way` would take it further.
    pub fn is_stopped(&self, state: &State, way: f32) -> bool {
        self.hinge.is_some_and(|hinge| {
            let angle = hinge.angle(state.turns[self.turns[0].0]);
            if way < 0.0 { angle < hinge.range[0] + 1e-4 } else { angle > hinge.range[1] - 1e-4 }
        })
    }
}
