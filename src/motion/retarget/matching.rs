//! Which part of the performer each bone stands for, and how the two differ at rest.
//!
//! A person's arms and legs are made to point as the performer's do, so a T, an A and spread legs agree. An animal
//! keeps its own stance, and takes only the change: a wolf's hock is not bent as a horse's is.

use super::ground::Ground;
use super::take::Take;
use crate::motion::figure::{Figure, ROOT};
use crate::motion::signal::mean;
use crate::rig::{Armature, BodyKind, Role, Skeleton, rotation_between};
use glam::{Quat, Vec3};

/// A joint within this share of a bone from one of the performer's joints stands for that one.
const SNAPPING: f32 = 0.25;
/// An animal's arms are made to point as the performer's if they differ by this many radians at rest.
const UNLIKE_ARMS: f32 = 0.6;
/// A straight leg spans this share of its length.
const STRAIGHT: f32 = 0.93;
/// A found limb that spans this share is straight, and hangs or is level if it is within these radians of that.
const VERY_STRAIGHT: f32 = 0.985;
const NEARLY_HANGING: f32 = 0.07;
const NEARLY_LEVEL: f32 = 0.2;
/// Against the bends that a clip shows, a hinge's usual axis counts as a mean bend of this many radians.
const USUAL_HINGE: f32 = 0.08;

/// What one bone follows.
#[derive(Clone, Copy)]
struct Link {
    /// The performer's bone that gives it its roll.
    bone: usize,
    /// If it stands for several, their limb and where on that it starts and ends, counted in joints.
    span: Option<(usize, [f32; 2])>,
    /// From its rest to how it would lie, in the performer's own axes, when that is at rest.
    alignment: Quat,
}

pub struct Matching {
    links: Vec<Option<Link>>,
    /// For each of the figure's legs, which of the performer's it follows.
    pub legs: Vec<Option<usize>>,
    pub model_from_take: Quat,
    /// How many times as large the figure is.
    pub scale: f32,
}

struct Matcher<'a> {
    figure: &'a Figure<'a>,
    take: &'a Take<'a>,
    /// From the figure's axes to the performer's, both at rest.
    across: Quat,
    scale: f32,
    links: Vec<Option<Link>>,
}

pub fn trunk_length(armature: &Armature, skeleton: &Skeleton) -> f32 {
    let is_trunk = |&index: &usize| {
        matches!(skeleton.role_of(armature.limbs[index].id), Some(Role::Spine | Role::Neck | Role::Tail))
    };
    (0..armature.limbs.len()).filter(is_trunk).map(|index| armature.center_line(index).length()).sum()
}

/// A person goes by the legs. An animal's hips are hidden and put anywhere, so it goes by its body's height.
fn scale(figure: &Figure, take: &Take) -> f32 {
    let height = |point: Vec3, up: Vec3, floor: f32| point.dot(up) - floor;
    let scale = match (figure.body.kind, take.motion.centroid) {
        (BodyKind::NoLegs, _) => trunk_length(figure.armature, figure.skeleton) / take.trunk_length(),
        (BodyKind::FourLegs | BodyKind::TwoLegs, Some(centroid)) => {
            let own = super::centroid(&figure.puppet.rig().mesh);
            height(own, figure.up, figure.floor) / height(centroid, take.body.up, take.rest_floor())
        }
        _ => figure.leg_length() / take.leg_length,
    };
    Some(scale)
        .filter(|scale| scale.is_normal() && *scale > 0.0)
        .unwrap_or(figure.leg_length() / take.leg_length)
}

impl Matching {
    pub fn new(figure: &Figure, take: &Take, ground: &Ground, model_from_take: Quat) -> Self {
        let across = take.body.axes() * figure.axes.conjugate();
        let mut matcher = Matcher {
            figure,
            take,
            across,
            scale: scale(figure, take),
            links: vec![None; figure.heads.len()],
        };
        matcher.links[ROOT] = Some(Link { bone: ROOT, span: None, alignment: across });
        for index in 0..figure.armature.limbs.len() {
            if let Some(theirs) = matcher.counterpart(index) {
                matcher.link(index, theirs, ground);
            }
        }
        let leg =
            |index: usize| take.legs.iter().position(|&theirs| Some(theirs) == matcher.counterpart(index));
        let legs = figure.legs.iter().map(|own| leg(own.index)).collect();
        Self { legs, scale: matcher.scale, links: matcher.links, model_from_take }
    }

    /// Sets the turns of the bones that follow the performer. The others keep theirs.
    pub fn turn(&self, figure: &Figure, take: &Take, frame: usize, turns: &mut [Quat]) {
        let mut rotations: Vec<Quat> = Vec::with_capacity(turns.len());
        for (bone, link) in self.links.iter().enumerate() {
            let riding = figure.armature.parent_of(bone).map_or(Quat::IDENTITY, |parent| rotations[parent]);
            if let Some(link) = link {
                turns[bone] =
                    (riding.conjugate() * self.model_from_take * link.rotation(take, frame)).normalize();
            }
            rotations.push(riding * turns[bone]);
        }
    }
}

/// From a limb's root to its tip, at rest.
fn chord(armature: &Armature, index: usize) -> Vec3 {
    armature.center_line(index).0.last().map_or(Vec3::Y, |tip| tip.offset)
}

/// Whether an upright figure's leg is bent by nature, as a monster's is, and not just by the pose that it rests in.
fn is_crooked(armature: &Armature, skeleton: &Skeleton, index: usize) -> bool {
    let ankle = armature.center_line(index).0[BodyKind::Person.ankle(armature.limbs[index].bones.len())];
    let is_beastly = armature.limbs[index].bones.len() > 3 || skeleton.named("tail").is_some();
    is_beastly && ankle.offset.length() < STRAIGHT * ankle.arc
}

/// The place that is so many joints along a limb.
fn along(joints: f32, place: impl Fn(usize) -> Vec3) -> Vec3 {
    place(joints.floor() as usize).lerp(place(joints.ceil() as usize), joints.fract())
}

impl Link {
    fn rotation(&self, take: &Take, frame: usize) -> Quat {
        let rotation = take.frame(frame)[self.bone].rotation;
        let swing = self.span.and_then(|(index, ends)| {
            let [head, tail] = ends.map(|at| along(at, |joint| take.joint(frame, index, joint)));
            Some(Quat::from_rotation_arc(
                (rotation * self.direction(take)).normalize(),
                (tail - head).try_normalize()?,
            ))
        });
        swing.unwrap_or_default() * rotation * self.alignment
    }

    /// The way that its part of the performer points at rest.
    fn direction(&self, take: &Take) -> Vec3 {
        let chord = self.span.and_then(|(index, ends)| {
            let [head, tail] = ends.map(|at| along(at, |joint| take.rest(index, joint)));
            (tail - head).try_normalize()
        });
        chord.unwrap_or(take.armature.segment(self.bone).direction)
    }
}

impl Matcher<'_> {
    fn name(&self, index: usize) -> &str {
        self.figure.skeleton.limb(self.figure.armature.limbs[index].id).map_or("", |limb| &limb.name)
    }

    /// The performer's limb that does what the figure's does.
    fn counterpart(&self, index: usize) -> Option<usize> {
        let Self { figure, take, .. } = *self;
        let named = |name: &str| take.armature.index_of(take.skeleton.named(name)?.id);
        let side = figure.side(index);
        match figure.role(index) {
            Some(role) if role.is_leg() && figure.body.kind == BodyKind::ManyLegs => {
                // Six legs follow the first, a middle and the last of eight.
                let rank = figure.rank_of_leg(index);
                let [own, theirs] = [figure.legs.len(), take.legs.len()].map(|legs| (legs / 2).max(2) - 1);
                named(&side.name(&format!("leg{}", 1 + (rank * theirs + own / 2) / own)))
            }
            Some(Role::Spine) => named("spine"),
            Some(Role::Neck) => named("neck"),
            Some(Role::Tail) => named("tail"),
            Some(Role::Arm) => named(&side.name("arm")),
            Some(role) if role.is_leg() => {
                let pair = if figure.legs.len() == 2 {
                    "leg"
                } else {
                    ["foreleg", "hindleg"][figure.rank_of_leg(index).min(1)]
                };
                named(&side.name(pair))
            }
            Some(role) if role.is_digit() => named(self.name(index))
                .or_else(|| named(&side.name("middle")).filter(|_| role == Role::Finger)),
            // A sole is taken to be rigid, so toes stay as they are.
            _ if figure.legs.iter().any(|leg| {
                figure.armature.limbs[leg.index].carries.contains(&figure.armature.limbs[index].bones.start)
            }) =>
            {
                None
            }
            _ => named(self.name(index)).filter(|_| !figure.armature.limbs[index].is_fixed),
        }
    }

    fn link(&mut self, index: usize, theirs: usize, ground: &Ground) {
        let Self { figure, take, .. } = *self;
        let role = figure.role(index);
        let bones = figure.armature.limbs[index].bones.clone();
        let inherited = figure.armature.parent_of(bones.start).and_then(|parent| self.links[parent]);
        let alignment =
            inherited.filter(|_| role.is_none_or(Role::is_digit)).map_or(self.across, |link| link.alignment);
        let first = take.armature.limbs[theirs].bones.start;
        let last = take.armature.limbs[theirs].bones.len() - 1;
        for (bone, ends) in bones.clone().zip(self.places(index, theirs).windows(2)) {
            let is_within_one = ends[1].ceil() - ends[0].floor() <= 1.0;
            let span = (!is_within_one).then_some((theirs, [ends[0], ends[1]]));
            let middle = (ends[0].midpoint(ends[1]) - 1e-3).max(ends[0].floor());
            self.links[bone] = Some(Link { bone: first + (middle as usize).min(last), span, alignment });
        }
        let is_person = figure.body.kind == BodyKind::Person && take.body.kind == BodyKind::Person;
        match role {
            Some(Role::Arm) if is_person || self.are_unlike(index, theirs) => self.point_alike(index, theirs),
            Some(Role::Tail) => self.carry_alike(index, theirs),
            Some(role) if role.is_leg() => {
                match is_person && !is_crooked(take.armature, take.skeleton, theirs) {
                    true if !is_crooked(figure.armature, figure.skeleton, index) => {
                        self.point_alike(index, theirs)
                    }
                    true => self.stand_alike(index, theirs),
                    false => self.square(index, theirs),
                }
                self.lay_foot_flat(index, theirs, ground);
            }
            _ => {}
        }
    }

    /// For each joint of a limb, how many joints along the performer's limb it lies.
    fn places(&self, index: usize, theirs: usize) -> Vec<f32> {
        let Self { figure, take, .. } = *self;
        let own = figure.armature.center_line(index).0;
        let other = take.armature.center_line(theirs).0;
        let role = figure.role(index);
        if own.len() == other.len() && !matches!(role, Some(Role::Spine | Role::Tail)) {
            return (0..own.len()).map(|joint| joint as f32).collect();
        }
        // Where a measure that grows along the performer's limb first has a value.
        let place = |measure: &dyn Fn(usize) -> f32, value: f32| {
            let bone = (1..other.len() - 1).take_while(|&joint| measure(joint) <= value).count();
            let share = ((value - measure(bone))
                / (measure(bone + 1) - measure(bone)).max(f32::MIN_POSITIVE))
            .clamp(0.0, 1.0);
            bone as f32 + if (share - share.round()).abs() < SNAPPING { share.round() } else { share }
        };
        // A head stands for the head and a foot for the foot, however long they are.
        let has_foot = role.is_some_and(Role::is_leg) && take.ankle(theirs) + 2 == other.len();
        let ends_alike =
            (has_foot || matches!(role, Some(Role::Neck | Role::Arm))) && own.len().min(other.len()) > 2;
        let [own_end, other_end] = [own, other].map(|joints| joints.len() - 1 - usize::from(ends_alike));
        let goes_by_height = role.is_some_and(Role::is_leg) && figure.body.kind != BodyKind::ManyLegs;
        let of_joint = |(joint, at): (usize, Vec3)| match joint.checked_sub(own_end) {
            Some(past) => (other_end + past) as f32,
            None if goes_by_height => {
                let height = (at.dot(figure.up) - figure.floor) / self.scale + take.rest_floor();
                place(&|joint| -take.rest_height(theirs, joint), -height).min(other_end as f32)
            }
            None => {
                place(&|joint| other[joint].arc / other[other_end].arc, own[joint].arc / own[own_end].arc)
            }
        };
        let mut places: Vec<f32> = figure.armature.joint_places(index).enumerate().map(of_joint).collect();
        (1..places.len()).for_each(|joint| places[joint] = places[joint].max(places[joint - 1]));
        places
    }

    fn are_unlike(&self, index: usize, theirs: usize) -> bool {
        (self.across * chord(self.figure.armature, index)).angle_between(chord(self.take.armature, theirs))
            > UNLIKE_ARMS
    }

    /// Has the bones of a limb point as the performer's do, and fold about the same axis. A hand goes with its forearm.
    fn point_alike(&mut self, index: usize, theirs: usize) {
        let Self { figure, take, .. } = *self;
        let limb = &figure.armature.limbs[index];
        let own_hinge = (1..limb.bones.len())
            .find_map(|joint| figure.puppet.hinge(limb.id, joint))
            .map(|hinge| hinge.axis);
        let hinges = own_hinge.zip(self.hinge_of(theirs));
        let plain = self.plain_direction(index);
        let mut alignment = self.across;
        for bone in limb.bones.clone() {
            let Some(link) = &mut self.links[bone] else { continue };
            let [from, to] = [plain.unwrap_or(figure.armature.segment(bone).direction), link.direction(take)];
            if bone + 1 < limb.bones.end || limb.bones.len() < 3 {
                alignment = match hinges {
                    Some((own, other)) => rotation_between([from, own], [to, other]),
                    None => Quat::from_rotation_arc((alignment * from).normalize(), to) * alignment,
                };
            }
            link.alignment = alignment;
        }
    }

    /// Joints that were found or clicked are a few degrees out. So a straight limb that nearly hangs, or nearly sticks
    /// out level, is taken to do just that.
    fn plain_direction(&self, index: usize) -> Option<Vec3> {
        let figure = self.figure;
        let [_, _, end, _] = figure.armature.center_line(index).0 else { return None };
        let ways =
            [(-figure.up, NEARLY_HANGING), (figure.axes * Vec3::X * figure.side(index).sign(), NEARLY_LEVEL)];
        let (way, _) = ways.into_iter().find(|&(way, slack)| way.angle_between(end.offset) < slack)?;
        (figure.skeleton.own.is_none() && end.offset.length() > VERY_STRAIGHT * end.arc).then_some(way)
    }

    /// A tail that the performer lets hang stays as the figure has it. One that is carried points as that does.
    fn carry_alike(&mut self, index: usize, theirs: usize) {
        let Self { figure, take, across, .. } = *self;
        let tip = take.armature.limbs[theirs].bones.len();
        let carried = |frame: usize| {
            take.frame(frame)[ROOT].rotation.conjugate()
                * (take.joint(frame, theirs, tip) - take.joint(frame, theirs, 0))
        };
        let carried = mean((0..take.count).map(carried)).unwrap_or_default();
        let Some((own, other)) = (across * chord(figure.armature, index))
            .try_normalize()
            .zip(chord(take.armature, theirs).try_normalize())
        else {
            return;
        };
        let share =
            carried.normalize_or(other).angle_between(other) / own.angle_between(other).max(f32::EPSILON);
        let alignment = Quat::IDENTITY.slerp(Quat::from_rotation_arc(own, other), share.min(1.0)) * across;
        self.links[figure.armature.limbs[index].bones.clone()]
            .iter_mut()
            .flatten()
            .for_each(|link| link.alignment = alignment);
    }

    /// Has a crooked leg be as it is at rest when the performer's hangs straight down.
    fn stand_alike(&mut self, index: usize, theirs: usize) {
        let take = self.take;
        let chord = (take.rest(theirs, take.ankle(theirs)) - take.rest(theirs, 0)).normalize();
        let alignment = Quat::from_rotation_arc(-take.body.up, chord) * self.across;
        let links = self.links[self.figure.armature.limbs[index].bones.clone()].iter_mut().flatten();
        links.for_each(|link| link.alignment = alignment);
    }

    /// The axis, at rest, about which the performer's elbow or knee folds. A straight limb shows it only as it moves.
    fn hinge_of(&self, theirs: usize) -> Option<Vec3> {
        let take = self.take;
        let limb = Some(&take.armature.limbs[theirs]).filter(|limb| limb.bones.len() > 1)?;
        let [upper, lower] = [0, 1].map(|nth| take.armature.segment(limb.bones.start + nth).direction);
        let bend = |frame: usize| {
            let [above, below] = [0, 1].map(|nth| take.frame(frame)[limb.bones.start + nth].rotation);
            upper.cross(above.conjugate() * below * lower)
        };
        let usual = if take.legs.contains(&theirs) {
            take.body.forward.cross(upper)
        } else {
            upper.cross(take.body.forward)
        };
        (mean((0..take.count).map(bend))? + usual * USUAL_HINGE).try_normalize()
    }

    /// Either animal may rest in mid-stride. What they share is a leg halfway to its twin's mirror image.
    fn square(&mut self, index: usize, theirs: usize) {
        let Self { figure, take, across, .. } = *self;
        let squaring = |armature: &Armature, skeleton: &Skeleton, index: usize, bone: usize| {
            let limb = &armature.limbs[index];
            let mirror = skeleton.body?.mirror();
            let twin = skeleton.namesake(skeleton.limb(limb.id)?)?;
            let image = armature
                .segment(armature.bone_at(twin.id, bone - limb.bones.start)?)
                .direction
                .reflect(mirror.normal);
            let own = armature.segment(bone).direction;
            Some(Quat::from_rotation_arc(own, (own + image).try_normalize()?))
        };
        for bone in figure.armature.limbs[index].bones.clone() {
            let Some(link) = &mut self.links[bone] else { continue };
            let own = squaring(figure.armature, figure.skeleton, index, bone).unwrap_or_default();
            let other = squaring(take.armature, take.skeleton, theirs, link.bone).unwrap_or_default();
            link.alignment = other.conjugate() * across * own;
        }
    }

    /// A foot is flat when the performer's is. A capture's rest pose does not say when that is, but its stances do.
    fn lay_foot_flat(&mut self, index: usize, theirs: usize, ground: &Ground) {
        let Self { figure, take, .. } = *self;
        let Some((leg, foot)) =
            figure.legs.iter().find(|leg| leg.index == index).and_then(|leg| Some((leg, leg.foot?)))
        else {
            return;
        };
        let Some(link) = &mut self.links[foot] else { return };
        let flat = figure.standing_ankle(leg).rotation;
        let is_planted = take.legs.iter().position(|&leg| leg == theirs).map(|nth| &ground.is_planted[nth]);
        let mut stances: Vec<usize> =
            (0..take.count).filter(|&frame| is_planted.is_some_and(|flags| flags[frame])).collect();
        // With the heel down, the ankle is at its lowest.
        let height = |&frame: &usize| take.joint(frame, theirs, take.ankle(theirs)).y;
        stances.sort_by(|a, b| height(a).total_cmp(&height(b)));
        let flattest = &stances[..stances.len().div_ceil(2)];
        let up =
            mean(flattest.iter().map(|&frame| take.frame(frame)[link.bone].rotation.conjugate() * Vec3::Y));
        let up = up.and_then(Vec3::try_normalize).filter(|_| take.motion.centroid.is_none());
        link.alignment =
            Quat::from_rotation_arc(take.body.up, up.unwrap_or(take.body.up)) * self.across * flat;
    }
}
