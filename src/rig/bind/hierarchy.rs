//! What each limb hangs on, and from that the tree of bones.

use super::Figure;
use super::proxy::Proxy;
use super::survey::Survey;
use crate::mesh::{Bounds, Segment, Surface};
use crate::rig::{Armature, Bone, LimbSpec, Share};
use crate::{Error, Result};

/// A limb holds another if its region has this share of the other's.
const HELD_SHARE: f32 = 0.75;
/// That is judged on about this many nodes.
const SAMPLES: usize = 32;
/// It also holds one whose root is within this many of its girths, as an arm that is a shell of its own.
const HOLDING_GIRTHS: f32 = 1.5;
/// For that it needs this share of the other's radius.
const AS_STOUT: f32 = 0.8;
/// Either way that root lies at least this many radii past its own, or the two both start at the pelvis.
const CLEAR_RADII: f32 = 0.75;
/// On a stubby limb, this share of its length is enough.
const CLEAR_SHARE: f32 = 0.4;
/// A limb holds none that is over this many times its own length: a spider's thorax does not swing its legs.
const LONGEST_LOAD: f32 = 3.0;

/// The figure whose limbs are those of `surveys`, which come in the skeleton's order.
pub fn arrange<'a>(surface: &'a Surface, proxy: &'a Proxy, surveys: Vec<Survey<'a>>) -> Result<Figure<'a>> {
    let parents = parents(proxy, &surveys)?;
    let order = depth_first(&parents);
    let mut armature = Armature::default();
    let mut index_of = vec![0; surveys.len()];
    for &limb in &order {
        let survey = &surveys[limb];
        let seat = match parents[limb].map(|parent| index_of[parent]) {
            Some(parent) => nearest_seat(&armature, parent, survey.spec.joints[0]),
            None => Share::alone(Bone::ROOT, 0.0),
        };
        index_of[limb] = armature.limbs.len();
        let radius = |joint: usize| survey.thickness_at(survey.profile.line().0[joint].arc).radius;
        let added = armature.add_limb(survey.spec.id, &survey.spec.joints, radius, seat);
        added.rim = survey.rim();
        added.is_fixed = survey.spec.is_fixed();
    }
    let bones_of = |&index: &usize| armature.limbs[index].bones.clone().map(|bone| bone as u32);
    let bone_of_segment = index_of.iter().flat_map(bones_of).collect();

    let mut numbered: Vec<(usize, Survey)> = index_of.into_iter().zip(surveys).collect();
    numbered.sort_by_key(|&(index, _)| index);
    let surveys: Vec<Survey> = numbered.into_iter().map(|(_, survey)| survey).collect();
    let joint_pairs = surveys.iter().flat_map(|survey| survey.spec.joints.windows(2));
    let segments =
        [Segment::default()].into_iter().chain(joint_pairs.map(|pair| Segment::new(pair[0], pair[1])));
    Ok(Figure { segments: segments.collect(), surface, proxy, armature, surveys, bone_of_segment })
}

/// A seat on the bone of the limb at `index` that is nearest to `root`.
pub fn nearest_seat(armature: &Armature, index: usize, root: glam::Vec3) -> [Share; 2] {
    let limb = &armature.limbs[index];
    let (nth, arc, _) = armature.center_line(index).nearest_segment(root - limb.root);
    Share::alone((limb.bones.start + nth) as u32, arc)
}

/// The parents that are named; and for the other limbs, the smallest that holds each and is not under it.
fn parents(proxy: &Proxy, surveys: &[Survey]) -> Result<Vec<Option<usize>>> {
    let mut parents = named_parents(&surveys.iter().map(|survey| survey.spec).collect::<Vec<_>>())?;
    let reach = |survey: &Survey| {
        let region: Bounds = survey.region.iter().map(|&node| proxy.position(node)).collect();
        let margin = HOLDING_GIRTHS * survey.thickness_at(0.0).girth.max(survey.profile.line().length());
        let bounds = region.union(survey.spec.joints.iter().copied().collect());
        Bounds { min: bounds.min - margin, max: bounds.max + margin }
    };
    let reaches: Vec<Bounds> = surveys.iter().map(reach).collect();
    let areas: Vec<f32> = surveys
        .iter()
        .map(|survey| survey.region.iter().map(|&node| proxy.nodes[node as usize].area).sum())
        .collect();
    for (limb, survey) in surveys.iter().enumerate().filter(|(_, survey)| survey.spec.parent.is_none()) {
        let near = (0..surveys.len()).filter(|&other| reaches[other].distance(survey.spec.joints[0]) == 0.0);
        let holders =
            near.filter(|&other| !is_under(&parents, other, limb) && holds(&surveys[other], survey));
        parents[limb] = holders.min_by(|&a, &b| areas[a].total_cmp(&areas[b]));
    }
    Ok(parents)
}

/// The index of the parent that each limb names. It fails if those go round in a circle.
pub fn named_parents(limbs: &[&LimbSpec]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; limbs.len()];
    for (index, limb) in limbs.iter().enumerate() {
        let parent = limb.parent.and_then(|parent| limbs.iter().position(|other| other.id == parent));
        if parent.is_some_and(|parent| is_under(&parents, parent, index)) {
            return Err(limb.blame(Error::new(
                "it is its own ancestor: the parents that are named go round in a circle",
            )));
        }
        parents[index] = parent;
    }
    Ok(parents)
}

fn is_under(parents: &[Option<usize>], limb: usize, ancestor: usize) -> bool {
    std::iter::successors(Some(limb), |&limb| parents[limb]).any(|limb| limb == ancestor)
}

fn holds(holder: &Survey, limb: &Survey) -> bool {
    if holder.spec.is_fixed() {
        return false;
    }
    let (arc, girths) = holder.profile.place(limb.spec.joints[0], holder.cut);
    let thickness = holder.thickness_at(arc).radius;
    if arc < (CLEAR_RADII * holder.thickness_at(0.0).radius).min(CLEAR_SHARE * holder.profile.line().length())
    {
        return false;
    }
    if limb.profile.line().length() > LONGEST_LOAD * holder.profile.line().length() {
        return false;
    }
    let samples = limb.region.iter().step_by(limb.region.len() / SAMPLES + 1);
    let shared = samples.clone().filter(|&&node| holder.holds(node)).count();
    let has_region = shared > 0 && shared as f32 >= HELD_SHARE * samples.len() as f32;
    let own_radius = |share: f32| limb.thickness_at(share * limb.profile.line().length()).radius;
    let has_root = girths < HOLDING_GIRTHS && thickness > AS_STOUT * own_radius(0.0).min(own_radius(0.25));
    has_region && holder.region.len() > limb.region.len() || has_root && holder.wishes.is_empty()
}

/// The limbs, each followed by all that it carries.
pub fn depth_first(parents: &[Option<usize>]) -> Vec<usize> {
    let mut children = vec![Vec::new(); parents.len()];
    let mut waiting = Vec::new();
    for (limb, &parent) in parents.iter().enumerate().rev() {
        parent.map_or(&mut waiting, |parent| &mut children[parent]).push(limb);
    }
    let mut order = Vec::new();
    while let Some(limb) = waiting.pop() {
        order.push(limb);
        waiting.append(&mut children[limb]);
    }
    order
}
