//! Which bone has the best claim to a node.
//!
//! Plain distance gives the flank to the arm that hangs by it, and the chin to the neck. So skin that
//! faces a bone counts as further off, as does skin that lies past its end or sticks out beyond its flesh.

use super::Figure;
use super::survey::Wish;
use super::weights::Weights;
use crate::rig::potential;

/// Distance past a bone's end counts this much more. It puts the seam of a straight hinge on the joint.
const PAST_END: f32 = 1.0;
/// Distance beyond the bone's own radius counts this much more.
const PROTRUSION: f32 = 1.3;
/// Distance is divided by the bone's radius to this power, so that a belly is the spine's.
const STOUTNESS: f32 = 0.2;
/// Skin that faces a bone has air between them, and counts as up to this much further off.
const HIDDEN: f32 = 5.0;
/// That sets in as the cosine between its normal and the way from the bone falls from this to its negative.
const GLANCING: f32 = 0.45;
/// Skin counts as this much further off outside a bone's region, and this much in that of a limb that it carries.
const TRESPASS: f32 = 0.3;
const INTRUSION: f32 = 0.2;
/// Where the body has no bones to stand up for it, a limb claims nothing of it that is beyond this many girths,
/// or this many radii behind its root.
const HUGGING_GIRTHS: f32 = 1.2;
const BEHIND_RADII: f32 = 0.05;
/// Beside a trunk it may claim this many girths of what is in no region. Further off is a twin that has no bones yet.
const FLANKING_GIRTHS: f32 = 1.6;
/// A limb has a trunk if its root is within this many girths of a stouter one.
const TRUNK_GIRTHS: f32 = 1.5;
/// Skin further off than this many girths sticks out, as an antler does, and goes with what it grows from.
const STICKING_GIRTHS: f32 = 1.8;
/// A claim that is this much weaker than the best counts for nothing. Stronger ones place a seam between nodes.
const CLOSE_CALL: f32 = 0.07;

#[derive(Clone, Copy)]
pub struct Claim {
    pub bone: u32,
    cost: f32,
    /// Its distance, in girths of the limb there.
    pub girths: f32,
}

/// The outcome at one node.
#[derive(Clone, Copy)]
pub struct Verdict {
    pub best: Claim,
    /// That bone, and those that come close.
    pub claimants: Weights,
}

impl Claim {
    pub fn sticks_out(&self) -> bool {
        self.girths > STICKING_GIRTHS
    }
}

/// Weighs the claims of bones.
pub struct Judge<'a> {
    figure: &'a Figure<'a>,
    /// One for each bone.
    builds: Vec<Build>,
    /// For each limb, whether its root is in a trunk that has bones of its own.
    has_trunk: Vec<bool>,
    /// For each node, the innermost limb whose region holds it.
    innermost: Vec<Option<usize>>,
    /// The limbs whose regions the user has drawn.
    drawn: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Build {
    radius: f32,
    /// What its costs are multiplied by.
    handicap: f32,
}

impl<'a> Judge<'a> {
    pub fn new(figure: &'a Figure) -> Self {
        let build = |bone: u32| {
            let (limb, _) = figure.place_of(bone)?;
            let middle = figure.head_arc(bone) + figure.segments[bone as usize].length / 2.0;
            let radius = figure.surveys[limb].thickness_at(middle).radius;
            Some(Build { radius, handicap: (radius / figure.surface.size()).powf(-STOUTNESS) })
        };
        let mut innermost = vec![None; figure.proxy.nodes.len()];
        for (limb, survey) in figure.surveys.iter().enumerate() {
            survey.region.iter().for_each(|&node| innermost[node as usize] = Some(limb));
        }
        let limbs = 0..figure.surveys.len();
        Self {
            figure,
            innermost,
            builds: (0..figure.segments.len() as u32).map(|bone| build(bone).unwrap_or_default()).collect(),
            has_trunk: limbs.clone().map(|limb| has_trunk(figure, limb)).collect(),
            drawn: limbs.filter(|&limb| !figure.surveys[limb].wishes.is_empty()).collect(),
        }
    }

    /// None if no bone has a claim to the node.
    pub fn verdict(&self, node: u32) -> Option<Verdict> {
        let figure = self.figure;
        let is_adder = |&&limb: &&usize| {
            figure.surveys[limb].wish(figure.proxy, node) == Wish::Added && figure.surveys[limb].holds(node)
        };
        let claim = |bone: u32| self.claim(bone, node);
        let claims: Vec<Claim> =
            match self.drawn.iter().rfind(is_adder).map(|&limb| &figure.armature.limbs[limb]) {
                // What was added to a limb is that limb's, or belongs to one that it carries.
                Some(limb) => {
                    let carried = figure
                        .bones_near(node)
                        .filter(|&bone| (limb.bones.end..limb.carries.end).contains(&(bone as usize)));
                    limb.bones.clone().map(|bone| bone as u32).chain(carried).filter_map(claim).collect()
                }
                None => figure.bones_near(node).filter_map(claim).collect(),
            };
        let best = *claims.iter().min_by(|a, b| a.cost.total_cmp(&b.cost))?;
        let closeness = |claim: &Claim| {
            potential((claim.cost - best.cost) / (CLOSE_CALL * best.cost + f32::MIN_POSITIVE))
        };
        let close = claims.iter().map(|claim| (claim.bone, closeness(claim))).filter(|claim| claim.1 > 0.0);
        Some(Verdict { best, claimants: Weights::summed(close) })
    }

    fn claim(&self, bone: u32, node: u32) -> Option<Claim> {
        let figure = self.figure;
        let (limb, nth) = figure.place_of(bone)?;
        let survey = &figure.surveys[limb];
        let skin = &figure.proxy.nodes[node as usize];
        let segment = figure.segments[bone as usize];
        let along = segment.along(skin.position);
        let offset = skin.position - segment.nearest(skin.position);
        let distance = offset.length();
        let facing = skin.normal.dot(offset) / distance.max(f32::MIN_POSITIVE);
        let arc = figure.head_arc(bone) + along.clamp(0.0, segment.length);
        let thickness = survey.thickness_at(arc);
        let girths = distance / thickness.girth;

        let innermost = self.innermost[node as usize];
        let is_at_home = innermost == Some(limb) || innermost > Some(limb) && survey.holds(node);
        if !is_at_home {
            // The inner wall of a sleeve faces its own bone.
            let is_sleeve =
                survey.wrapping_shells.contains(&skin.shell) && !survey.flooded_shells.contains(&skin.shell);
            // A later bone's sections may run back through the body, as a muzzle's do, and make it look stout.
            let base = figure.segments[bone as usize - nth];
            let is_behind = (nth == 0 || !is_sleeve)
                && base.along(skin.position) < -BEHIND_RADII * survey.thickness_at(0.0).radius;
            // Past the cut, the flood has found all that the limb has of its own shell.
            let is_passed_over =
                survey.flooded_shells.contains(&skin.shell) && arc > survey.cut + thickness.girth;
            // A trunk's bones stand up for its region, but nothing does for a pelvis.
            let is_defended = self.has_trunk[limb] && innermost.is_some();
            let widest = if self.has_trunk[limb] { FLANKING_GIRTHS } else { HUGGING_GIRTHS };
            let is_the_bodys = !is_defended && (girths > widest || is_behind || is_passed_over);
            let is_refused = survey.wish(figure.proxy, node) == Wish::Refused;
            if is_refused || is_the_bodys || facing < 0.0 && !is_sleeve {
                return None;
            }
        }
        let own = &figure.armature.limbs[limb];
        let is_carried =
            |other: usize| other != limb && own.carries.contains(&figure.armature.limbs[other].bones.start);
        let abroad = match innermost {
            Some(other) if is_carried(other) => INTRUSION,
            _ if is_at_home => 0.0,
            _ => TRESPASS,
        };
        let past_tail = if nth + 1 == own.bones.len() { 0.0 } else { along - segment.length };
        let past_end = past_tail.max(-along).max(0.0) * PAST_END;
        let Build { radius, handicap } = self.builds[bone as usize];
        let protrusion = (distance - radius).max(0.0) * PROTRUSION;
        let hidden = HIDDEN * (0.5 - 0.5 * facing / GLANCING).clamp(0.0, 1.0);
        let cost = (distance + past_end + protrusion) * handicap * (1.0 + hidden) * (1.0 + abroad);
        Some(Claim { bone, cost, girths })
    }
}

fn has_trunk(figure: &Figure, limb: usize) -> bool {
    let own = &figure.armature.limbs[limb];
    let radius = figure.surveys[limb].thickness_at(0.0).radius;
    let is_trunk = |other: usize| {
        let survey = &figure.surveys[other];
        let (arc, girths) = survey.profile.place(own.root, survey.cut);
        other != limb && girths < TRUNK_GIRTHS && survey.thickness_at(arc).radius > radius
    };
    own.parent.is_some() || (0..figure.surveys.len()).any(is_trunk)
}
