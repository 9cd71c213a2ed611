//! Putting one body's motion on another of its kind.
//!
//! Local angles mean nothing across skeletons, whose rest poses and chains differ. So each bone takes the rotation,
//! in the world, of the part of the performer that it stands for (`matching`). The hips go where the performer's
//! do, by the ratio of their sizes, and the feet are planted when the performer's are (`ground`).

mod ground;
mod matching;
mod take;

use super::figure::{Figure, Placed, body_of};
use super::footing::{Draft, Steps};
use super::own::{Follower, NodeTree};
use super::reading::{self, Flesh, Words};
use super::signal::smoothed;
use super::{Animation, Base, OwnRig};
use crate::error::bail;
use crate::mesh::{Bounds, Mesh, corners};
use crate::rig::{Body, BodyKind, Puppet, Skeleton};
use crate::{Error, Result, progress};
use glam::{DVec4, Quat, Vec3};
use ground::Ground;
use matching::Matching;
use rayon::prelude::*;
use std::sync::Arc;
use take::Take;

/// A person and an animal on two legs are alike if both have tails, or their trunks lean within this many radians of each other.
const ALIKE_LEAN: f32 = 0.6;
/// A clip that starts further than this many legs from its rest is moved to start there.
const FAR_START: f32 = 0.5;
/// A figure that stays in place keeps the sway that is quicker than about this many seconds.
const SWAY_SECONDS: f32 = 0.25;
/// Hands that the clip does not move are clenched by this much.
const SLACK_FINGERS: f32 = 0.2;

/// The clips of a file, with the skeleton that performs them.
#[derive(Debug)]
pub struct Motion {
    follower: Arc<Follower>,
    skeleton: Arc<Skeleton>,
    /// The middle of the performer's surface, if its file has one.
    centroid: Option<Vec3>,
    /// What its one clip is called, if its own name says nothing.
    alias: Option<String>,
}

impl Motion {
    /// That of a model's own rig.
    pub fn of_model(own: &OwnRig, mesh: &Mesh) -> Self {
        Self {
            follower: own.follower.clone(),
            skeleton: own.skeleton().clone(),
            centroid: Some(centroid(mesh)),
            alias: None,
        }
    }

    /// That of a file which has bones and no mesh.
    pub(crate) fn of_bones(mut tree: NodeTree) -> Result<Self> {
        let is_animated = tree.animated();
        let mut flesh = vec![Flesh::default(); tree.nodes.len()];
        let mut has_child = vec![false; tree.nodes.len()];
        tree.nodes.iter().filter_map(|node| node.parent).for_each(|parent| has_child[parent] = true);
        for &node in &tree.order {
            let words = Words::of(&tree.nodes[node].name);
            let is_bone = has_child[node] && tree.nodes[node].parent.is_some() || is_animated[node];
            let is_marker = words.is_end() && !has_child[node];
            if is_bone && !is_marker && !words.is_control() {
                flesh[node] = Flesh::UNSEEN;
            }
        }
        let mut skeleton = reading::skeleton(&tree, &flesh, Bounds::EMPTY)?;
        // Some tools lay every bone along one axis at rest, so that only a frame shows a body.
        if let Some(clip) = tree.clips.first().filter(|_| !stands_well(&skeleton)) {
            let mut posed = tree.clone();
            posed.nodes.iter_mut().zip(tree.sample(clip, 0.0)).for_each(|(node, local)| node.rest = local);
            if let Some(better) =
                reading::skeleton(&posed, &flesh, Bounds::EMPTY).ok().filter(|better| better.body.is_some())
            {
                (tree, skeleton) = (posed, better);
            }
        }
        Ok(Self {
            follower: Arc::new(Follower::new(tree, &skeleton)?),
            skeleton: Arc::new(skeleton),
            centroid: None,
            alias: None,
        })
    }

    /// Gives a lone clip the name of its file, if it has only one that an exporter made up.
    pub(crate) fn named_after(mut self, file: &str) -> Self {
        let is_made_up = |name: &str| {
            ["mixamo.com", "Take 001", "Clip 1", "Unreal Take"].iter().any(|made_up| name.contains(made_up))
        };
        if matches!(&self.follower.tree.clips[..], [only] if is_made_up(&only.name)) {
            self.alias = Some(file.into());
        }
        self
    }

    /// The names of its clips.
    pub fn clips(&self) -> impl Iterator<Item = &str> {
        self.follower.tree.clips.iter().map(|clip| self.alias.as_deref().unwrap_or(&clip.name))
    }

    /// The limbs that its bones were taken for.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// What kind of body performs them, if its bones make one.
    pub fn kind(&self) -> Option<BodyKind> {
        self.skeleton.body.map(|body| body.kind)
    }

    /// The clip with this number, as `puppet` does it. If `model_from_world` says where a Y-up world's axes are in
    /// the model, it faces as the performer does, and else its own way.
    pub fn fitted(&self, clip: usize, puppet: &Puppet, model_from_world: Option<Quat>) -> Result<Animation> {
        let figure = Figure::new(puppet)?;
        let body = self.body_like(puppet)?;
        let take = Take::new(self, body, clip)?;
        progress::report(1, 3)?;
        let ground = Ground::under(&take);
        let own_way =
            figure.axes * body.axes().conjugate() * Quat::from_rotation_arc(Vec3::Y, body.up.normalize());
        let model_from_world = model_from_world.unwrap_or(own_way);
        let upright =
            Quat::from_rotation_arc((model_from_world * Vec3::Y).normalize(), figure.up) * model_from_world;
        let matching = Matching::new(&figure, &take, &ground, upright);
        let draft = draft(&figure, &take, &ground, &matching);
        progress::report(2, 3)?;
        let frames = draft.finished(&figure);
        if !frames.is_sound() {
            bail!("the clip takes its bones beyond the range of numbers");
        }
        Ok(Animation {
            name: self.clips().nth(clip).unwrap_or_default().into(),
            looped: take.is_loop,
            base: Some(Base::Fitted { frames: Arc::new(frames), travels: true, gait: None }),
            ..Animation::default()
        })
    }

    /// Fails, with the reason, unless `puppet` is of the performer's kind.
    pub fn check_fits(&self, puppet: &Puppet) -> Result<()> {
        self.body_like(puppet).map(drop)
    }

    /// The performer's body, if `puppet` can do what it does.
    fn body_like(&self, puppet: &Puppet) -> Result<Body> {
        let kind = body_of(puppet)?.kind;
        let body = self.skeleton.body.ok_or_else(|| {
            Error::new(
                "the clip's bones make no person or animal: they have no pair of legs, nor a head and a tail",
            )
        })?;
        let on_two = |kind| matches!(kind, BodyKind::Person | BodyKind::TwoLegs);
        let leans = lean(&self.skeleton).zip(lean(puppet.skeleton()));
        let have_tails =
            [&*self.skeleton, puppet.skeleton()].iter().all(|skeleton| skeleton.named("tail").is_some());
        let is_alike = on_two(body.kind)
            && on_two(kind)
            && (have_tails || leans.is_some_and(|(a, b)| (a - b).abs() < ALIKE_LEAN));
        if body.kind != kind && !is_alike {
            bail!("the clip is of {}, and the model is {}", body.kind.noun(), kind.noun());
        }
        Ok(body)
    }
}

/// The angle between up and the way from the pelvis to the head.
fn lean(skeleton: &Skeleton) -> Option<f32> {
    let neck = &skeleton.named("neck")?.joints;
    Some((neck[neck.len() - 2] - skeleton.named("spine")?.joints[0]).angle_between(skeleton.body?.up))
}

/// Whether a skeleton has a body whose head is not among its feet.
fn stands_well(skeleton: &Skeleton) -> bool {
    const HANGING: f32 = 2.0;
    lean(skeleton).is_some_and(|lean| lean < HANGING)
}

/// The middle of a mesh's surface.
fn centroid(mesh: &Mesh) -> Vec3 {
    let of_triangle = |&triangle: &[u32; 3]| {
        let [a, b, c] = corners(&mesh.positions, triangle).map(|corner| corner.as_dvec3());
        ((a + b + c) / 3.0).extend(1.0) * (b - a).cross(c - a).length()
    };
    let sum: DVec4 = mesh.triangles.iter().step_by(mesh.triangles.len() / 50_000 + 1).map(of_triangle).sum();
    (sum.truncate() / sum.w).as_vec3()
}

fn draft(figure: &Figure, take: &Take, ground: &Ground, matching: &Matching) -> Draft {
    let bones = figure.heads.len();
    let standing = &figure.standing;
    let middle = figure.middle(&figure.turns_of(standing), standing.root.shift);
    let mut slack = Default::default();
    figure.puppet.hands().into_iter().for_each(|hand| figure.puppet.clench(&mut slack, hand, SLACK_FINGERS));
    let mut turns = figure.turns_of(&slack).repeat(take.count);
    turns
        .par_chunks_mut(bones)
        .enumerate()
        .for_each(|(frame, turns)| matching.turn(figure, take, frame, turns));

    let start = (take.middle(0) - take.rest_middle()).with_y(0.0);
    let start = if start.length() > FAR_START * take.leg_length { start } else { Vec3::ZERO };
    let reference = (take.rest_middle() + start).with_y(take.standing_height() + ground.level);
    let place = |frame: usize| take.middle(frame) - reference + ground.pace * take.seconds_at(frame);
    let places: Vec<Vec3> =
        (0..take.count).map(|frame| matching.model_from_take * place(frame) * matching.scale).collect();
    let shift = |(turns, place): (&[Quat], &Vec3)| middle + *place - figure.middle(turns, Vec3::ZERO);
    let shifts: Vec<Vec3> = turns.par_chunks(bones).zip(&places).map(shift).collect();

    let steps = |(nth, leg): (usize, _)| {
        let ankle = |(turns, &shift): (&[Quat], &Vec3)| figure.ankle(leg, turns, shift);
        let ankles: Vec<Placed> = turns.par_chunks(bones).zip(&shifts).map(ankle).collect();
        let is_planted =
            matching.legs[nth].map_or(vec![false; take.count], |own| ground.is_planted[own].clone());
        Steps { ankles, is_planted, flat: figure.standing_ankle(leg).rotation }
    };
    let steps = figure.legs.iter().enumerate().map(steps).collect();
    Draft {
        travel: travel(figure, take, &places),
        seconds_apart: take.seconds_apart,
        turns,
        shifts,
        steps,
        looped: take.is_loop,
        guesses_stances: true,
    }
}

/// The figure's way over the floor, without its sway. A loop's is straight and steady.
fn travel(figure: &Figure, take: &Take, places: &[Vec3]) -> Vec<Vec3> {
    let way: Vec<Vec3> =
        places.iter().map(|&place| (place - places[0]).reject_from_normalized(figure.up)).collect();
    match take.is_loop {
        true => (0..take.count)
            .map(|frame| way[take.count - 1] * frame as f32 / (take.count - 1) as f32)
            .collect(),
        false => smoothed(&way, (SWAY_SECONDS / take.seconds_apart) as usize),
    }
}
