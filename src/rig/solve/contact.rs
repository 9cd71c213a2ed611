//! Where flesh presses into other flesh, or into the floor.

use super::anatomy::Puppet;
use super::freedoms::Freedoms;
use super::hulls::Capsule;
use super::linkage::{Frame, Linkage, ROOT, Spot, State};
use crate::mesh::Segment;
use crate::rig::{Pose, Role};
use glam::Vec3;

/// Capsules that overlap at rest by this share of the thinner one's radius are one flesh, as a thigh and a pelvis are.
const ONE_FLESH: f32 = 0.5;

/// One place where a bone has gone too far.
pub struct Touch {
    pub bone: usize,
    /// None for the floor.
    pub other: Option<usize>,
    pub point: Vec3,
    /// The way out for `bone`.
    pub normal: Vec3,
    pub depth: f32,
}

/// What could touch in one solve.
#[derive(Clone, Default)]
pub struct Contacts {
    /// Two capsules, and how deeply they may overlap.
    pairs: Vec<(usize, usize, f32)>,
    /// A bone, and the height that it keeps above.
    floors: Vec<(usize, f32)>,
}

/// A capsule where its bone now is.
struct Placed {
    segment: Segment,
    radii: [f32; 2],
    center: Vec3,
    reach: f32,
}

impl Placed {
    fn all(puppet: &Puppet, linkage: &Linkage, frames: &[Frame]) -> Vec<Self> {
        let place = |&Capsule { bone, ends, radii }: &Capsule| {
            let [start, end] = ends.map(|end| linkage.spot(bone, end).place(frames));
            let segment = Segment::new(start, end);
            Self {
                segment,
                radii,
                center: start.midpoint(end),
                reach: segment.length / 2.0 + radii[0].max(radii[1]),
            }
        };
        puppet.rig.hulls().capsules.iter().map(place).collect()
    }

    /// How deeply it is in `other`, where, and the way out. None if they are well apart.
    #[inline]
    fn overlap(&self, other: &Self) -> Option<(f32, Vec3, Vec3)> {
        if self.center.distance_squared(other.center) > (self.reach + other.reach).powi(2) {
            return None;
        }
        let [own, theirs] = self.segment.nearest_to(&other.segment);
        let point = self.segment.at(own);
        let (normal, distance) = (point - other.segment.at(theirs)).normalize_and_length();
        Some((self.radius(own) + other.radius(theirs) - distance, point, normal))
    }

    fn radius(&self, along: f32) -> f32 {
        self.radii[0] + (self.radii[1] - self.radii[0]) * along / self.segment.length.max(f32::MIN_POSITIVE)
    }
}

impl Contacts {
    /// Of all that `freedoms` move. What overlaps at rest, or in the `start` if there is one, may stay so.
    pub fn new(puppet: &Puppet, linkage: &Linkage, freedoms: &Freedoms, start: Option<&[Frame]>) -> Self {
        let rig = puppet.rig;
        let capsules = &rig.hulls().capsules;
        let at_rest = Linkage::new(rig, &Pose::default());
        let rest_frames = at_rest.frames(&State::of(rig, &Pose::default()));
        let resting = Placed::all(puppet, &at_rest, &rest_frames);
        let starting = start.map(|frames| Placed::all(puppet, linkage, frames));
        // Two bones move against each other unless the nearest free joint above both is the same.
        let mover = |capsule: &Capsule| linkage.lineage(capsule.bone).find(|&bone| freedoms.turns(bone));
        let movers: Vec<Option<usize>> = capsules.iter().map(mover).collect();
        let families: Vec<Option<usize>> =
            capsules.iter().map(|capsule| puppet.family(capsule.bone)).collect();

        let has_spine = puppet.builds.iter().any(|build| build.role == Some(Role::Spine));
        let mut contacts = Self::default();
        for (a, b) in (0..capsules.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            // A figure with a spine has only scraps of skin on its root.
            let is_scrap = has_spine && capsules[b].bone == ROOT;
            if movers[a] == movers[b] || families[a] == families[b] || is_scrap {
                continue;
            }
            let depth_in =
                |placed: &[Placed]| placed[a].overlap(&placed[b]).map_or(0.0, |overlap| overlap.0.max(0.0));
            let thinner = capsules[a].radii.into_iter().chain(capsules[b].radii).fold(f32::MAX, f32::min);
            let [one, other] = [a, b].map(|capsule| capsules[capsule].bone);
            let are_joined =
                linkage.links[one].parent == Some(other) || linkage.links[other].parent == Some(one);
            // A thigh that touches the belly at rest would be held fast by it.
            let is_in_body =
                |bone: usize| rig.bones[bone].limb().is_none_or(|limb| rig.limbs[limb].bones.start == bone);
            let deepest =
                if is_in_body(one) || is_in_body(other) { f32::MIN_POSITIVE } else { ONE_FLESH * thinner };
            let is_pressed_on = puppet.presses_on(one, other) || puppet.presses_on(other, one);
            if !are_joined && !is_pressed_on && depth_in(&resting) < deepest {
                let allowed = depth_in(&resting).max(starting.as_deref().map_or(0.0, depth_in));
                contacts.pairs.push((a, b, allowed));
            }
        }
        let floor = puppet.floor();
        let floor_of = |bone: usize| {
            let starting = start.and_then(|frames| puppet.lowest(linkage, frames, bone));
            let heights = puppet.lowest(&at_rest, &rest_frames, bone).into_iter().chain(starting);
            (bone, heights.map(|point| point.dot(puppet.up)).fold(floor, f32::min))
        };
        contacts.floors =
            (0..rig.bones.len()).filter(|&bone| freedoms.moves(linkage, bone)).map(floor_of).collect();
        contacts
    }

    pub fn without_floor(self) -> Self {
        Self { floors: Vec::new(), ..self }
    }

    pub fn touches(&self, puppet: &Puppet, linkage: &Linkage, frames: &[Frame]) -> Vec<Touch> {
        let capsules = &puppet.rig.hulls().capsules;
        let placed = if self.pairs.is_empty() { Vec::new() } else { Placed::all(puppet, linkage, frames) };
        let in_flesh = self.pairs.iter().filter_map(|&(a, b, allowed)| {
            let (depth, point, normal) =
                placed[a].overlap(&placed[b]).filter(|overlap| overlap.0 > allowed)?;
            Some(Touch {
                bone: capsules[a].bone,
                other: Some(capsules[b].bone),
                point,
                normal,
                depth: depth - allowed,
            })
        });
        let in_floor = self.floors.iter().filter_map(|&(bone, floor)| {
            let point = puppet.lowest(linkage, frames, bone)?;
            let depth = floor - point.dot(puppet.up);
            (depth > 0.0).then_some(Touch { bone, other: None, point, normal: puppet.up, depth })
        });
        in_flesh.chain(in_floor).collect()
    }
}

impl Puppet<'_> {
    /// The limb of a bone, or the arm of a finger or of a thing that is held. Within one, the joints' limits keep the flesh apart.
    fn family(&self, bone: usize) -> Option<usize> {
        let limb = self.rig.bones[bone].limb().filter(|_| bone != ROOT)?;
        self.rig.limbs[limb]
            .parent
            .filter(|&parent| self.builds[parent].role == Some(Role::Arm))
            .or(Some(limb))
    }

    /// Whether `bone` is the first of a limb, and so of one flesh with `other`: an arm that hangs lies against
    /// the chest, a raised thigh against the belly, and a tail's root between the thighs. Their next bones do stop.
    fn presses_on(&self, bone: usize, other: usize) -> bool {
        let Some(limb) = self.rig.bones[bone].limb().filter(|&limb| self.rig.limbs[limb].bones.start == bone)
        else {
            return false;
        };
        let is_body = |holder: usize| {
            Some(holder) == self.rig.limbs[limb].parent || self.builds[holder].role == Some(Role::Spine)
        };
        self.rig.bones[other].limb().is_some_and(is_body) || self.builds[limb].role == Some(Role::Tail)
    }

    /// The lowest point of a bone's skin.
    pub(super) fn lowest(&self, linkage: &Linkage, frames: &[Frame], bone: usize) -> Option<Vec3> {
        let up = frames[bone].rotation.conjugate() * self.up;
        let lowest = self.rig.hulls().extremes[bone].iter().min_by(|a, b| a.dot(up).total_cmp(&b.dot(up)))?;
        Some(Spot::place(&linkage.spot(bone, *lowest), frames))
    }

    /// The height of the lowest point of a limb's last two bones.
    pub(super) fn sole(&self, linkage: &Linkage, frames: &[Frame], limb: usize) -> f32 {
        let lowest = self.rig.limbs[limb]
            .bones
            .clone()
            .rev()
            .take(2)
            .filter_map(|bone| self.lowest(linkage, frames, bone));
        let tip = linkage.joint(self.rig, limb, usize::MAX).place(frames);
        lowest.map(|point| point.dot(self.up)).reduce(f32::min).unwrap_or(tip.dot(self.up))
    }

    /// The outermost points of a bone's skin, at rest.
    pub(crate) fn extremes(&self, bone: usize) -> &[Vec3] {
        &self.rig.hulls().extremes[bone]
    }

    /// The height at which the figure stands at rest. On a plinth, that is its top.
    pub(crate) fn floor(&self) -> f32 {
        let height = |point: &Vec3| point.dot(self.up);
        let feet = self.legs().flat_map(|leg| self.rig.limbs[leg].bones.clone().rev().take(2));
        let soles = feet.flat_map(|bone| &self.rig.hulls().extremes[bone]).map(height).reduce(f32::min);
        let bottom = self.rig.bounds().corners().map(|corner| height(&corner)).fold(f32::MAX, f32::min);
        soles.filter(|_| self.legs().count() > 1).unwrap_or(bottom)
    }
}
