//! Which bones of a chain are the thigh, the shin and the foot, or those of an arm.
//!
//! A file's chain may start with a hip bone or a collarbone, have twist bones on the way, and end in toes.

use super::Chain;
use super::bones::Bones;
use super::sides::Sides;
use crate::rig::{Body, BodyKind, Side};
use glam::Vec3;

/// A joint of a person: the share of the way from the trunk to the tip at which it lies, and what it may be called.
struct Landmark(f32, &'static [&'static str]);

const LEG: [Landmark; 3] = [
    Landmark(0.11, &["thigh", "up", "upper", "upperleg", "femur"]),
    Landmark(0.47, &["knee", "calf", "shin", "lower", "lowerleg", "tibia"]),
    Landmark(0.82, &["foot", "ankle"]),
];
const ARM: [Landmark; 3] = [
    Landmark(0.22, &["upper", "up", "upperarm", "humerus"]),
    Landmark(0.52, &["elbow", "fore", "forearm", "lower", "lowerarm", "radius"]),
    Landmark(0.8, &["hand", "wrist"]),
];
/// A fitting name makes up for a miss of this share of the way, and so does an ankle that turns from down to forward.
const NAME_MERIT: f32 = 0.2;
const ANKLE_MERIT: f32 = 0.15;
/// Landmarks are looked for among this many nodes.
const MOST_NODES: usize = 16;
/// A first bone only leads to an animal's limb if it runs sideways by this cosine, or is under this share of the limb.
const SIDEWAYS: f32 = 0.55;
const STUB: f32 = 0.13;
/// An animal's ankle is under this share of its hip's height.
const ANKLE_HEIGHT: f32 = 0.22;
/// A hock is above this share of it, and it and its knee are bent by this many radians.
const HOCK_HEIGHT: f32 = 0.3;
const HOCK: f32 = 0.6;
/// An arm is at least this share of a leg's length. What is shorter is an ear.
const SHORTEST_ARM: f32 = 0.25;

pub struct Limbs<'a> {
    pub bones: &'a Bones<'a>,
    pub sides: &'a Sides,
    pub body: Body,
}

impl Limbs<'_> {
    fn side(&self, chain: &[usize]) -> Side {
        let middle = self.bones.places[chain[0]] + self.bones.places[chain[chain.len() / 2]];
        if (middle - 2.0 * self.body.center).dot(self.body.mirror().normal) > 0.0 {
            Side::Left
        } else {
            Side::Right
        }
    }

    /// Those of each side, from the front.
    pub fn legs(&self) -> Vec<Chain> {
        let mut chains = Vec::new();
        for side in Side::BOTH {
            let mut legs: Vec<&Vec<usize>> =
                self.sides.legs.iter().filter(|leg| self.side(leg) == side).collect();
            let ahead = |leg: &[usize]| {
                (self.bones.places[leg[0]] + self.bones.tip_of(leg[0])).dot(self.body.forward)
            };
            legs.sort_by(|a, b| ahead(b).total_cmp(&ahead(a)));
            for (nth, leg) in legs.into_iter().enumerate() {
                let (pair, nodes) = match self.body.kind {
                    BodyKind::Person => ("leg".into(), self.upright_leg(leg)),
                    BodyKind::TwoLegs => ("leg".into(), self.animal_leg(leg)),
                    BodyKind::FourLegs => {
                        (if nth == 0 { "foreleg" } else { "hindleg" }.into(), self.animal_leg(leg))
                    }
                    _ => (format!("leg{}", nth + 1), self.without_markers(self.proper(leg)).to_vec()),
                };
                chains.push(Chain::new(&side.name(&pair), nodes, self.bones.tip_of(leg[0])));
            }
        }
        chains
    }

    /// The arms of a figure on two legs, and their fingers.
    pub fn arms(&self) -> Vec<Chain> {
        let bones = self.bones;
        let shortest = SHORTEST_ARM * bones.reaches[self.sides.legs[0][0]];
        let is_arm = |chain: &&Vec<usize>| {
            let is_named = |words: &[&str]| chain.iter().any(|&node| bones.words[node].has(words));
            let is_other = is_named(&["wing", "ear", "hair", "cape", "skirt"]);
            self.sides.legs.len() == 2 && chain.len() > 1 && bones.reaches[chain[0]] > shortest && !is_other
        };
        let mut chains = Vec::new();
        for side in Side::BOTH {
            let arms = self.sides.others.iter().filter(is_arm).filter(|chain| self.side(chain) == side);
            let Some(arm) = arms.max_by(|a, b| bones.reaches[a[0]].total_cmp(&bones.reaches[b[0]])) else {
                continue;
            };
            let nodes = match self.body.kind {
                BodyKind::Person => self.landmarks(arm, &ARM),
                _ => self.proper(arm).iter().copied().take(3).collect(),
            };
            let hand = nodes[nodes.len() - 1];
            let fingers = self.fingers(hand, side);
            let knuckles = fingers.iter().find(|finger| finger.name == side.name("middle"));
            let tip = knuckles.map_or(bones.tail_of(hand), |finger| bones.places[finger.nodes[0]]);
            chains.push(Chain::new(&side.name("arm"), nodes, tip));
            chains.extend(fingers);
        }
        chains
    }

    /// Each has its last three bones: any before those lie in the palm.
    fn fingers(&self, hand: usize, side: Side) -> Vec<Chain> {
        let bones = self.bones;
        let mut fingers: Vec<Chain> = Vec::new();
        for node in bones.body().filter(|&node| bones.lineage(node).skip(1).any(|above| above == hand)) {
            let Some(name) = bones.words[node].digit().map(|digit| side.name(digit)) else { continue };
            if fingers.iter().all(|finger| finger.name != name) {
                let chain = bones.chain_from(node);
                let chain = self.without_markers(&chain);
                let nodes = chain[chain.len().saturating_sub(3)..].to_vec();
                let tip = bones.tail_of(nodes[nodes.len() - 1]);
                fingers.push(Chain::new(&name, nodes, tip));
            }
        }
        fingers
    }

    /// A chain without the nodes at its end that only mark its tip.
    fn without_markers<'c>(&self, chain: &'c [usize]) -> &'c [usize] {
        &chain[..=chain.iter().rposition(|&node| !self.bones.words[node].is_end()).unwrap_or(0)]
    }

    /// A monster may stand as a person does on the legs of an animal, whose hocks are more than twist bones.
    fn upright_leg(&self, chain: &[usize]) -> Vec<usize> {
        let animal = self.animal_leg(chain);
        let points = self.bones.points(&animal);
        let is_bent = |joint: usize| {
            (points[joint] - points[joint - 1]).angle_between(points[joint + 1] - points[joint]) > HOCK
        };
        if animal.len() == 4 && is_bent(1) && is_bent(2) && self.is_hock(points[2], points[0]) {
            animal
        } else {
            self.landmarks(chain, &LEG)
        }
    }

    /// Whether a joint is too high for an ankle.
    fn is_hock(&self, joint: Vec3, hip: Vec3) -> bool {
        let height = |point: Vec3| point.dot(self.sides.up) - self.sides.floor;
        height(joint) > HOCK_HEIGHT * height(hip)
    }

    /// The three nodes of a person's chain that fit the landmarks best.
    fn landmarks(&self, chain: &[usize], landmarks: &[Landmark; 3]) -> Vec<usize> {
        let points = self.bones.points(chain);
        let from_middle = (points[0] - self.body.center).dot(self.body.mirror().normal).abs();
        let length = from_middle + self.bones.reaches[chain[0]];
        let cost = |at: usize, Landmark(share, words): &Landmark| {
            let own = 1.0 - self.bones.reaches[chain[at]] / length;
            let is_ankle = at > 0 && words.contains(&"ankle");
            let ahead =
                |bone: usize| (points[bone + 1] - points[bone]).normalize_or_zero().dot(self.body.forward);
            let bend = if is_ankle { ahead(at) - ahead(at - 1) } else { 0.0 };
            let is_named =
                self.bones.words[chain[at]].has(words) && self.bones.words[chain[at]].digit().is_none();
            (own - share).abs() - NAME_MERIT * f32::from(is_named) - ANKLE_MERIT * bend
        };
        let count = chain.len().min(MOST_NODES);
        let triples =
            (0..count).flat_map(|a| (a + 1..count).flat_map(move |b| (b + 1..count).map(move |c| [a, b, c])));
        let total =
            |triple: &[usize; 3]| triple.iter().zip(landmarks).map(|(&at, mark)| cost(at, mark)).sum::<f32>();
        let best = triples.min_by(|a, b| total(a).total_cmp(&total(b)));
        best.map_or(chain.to_vec(), |triple| triple.map(|at| chain[at]).into())
    }

    /// An animal's chain, without the bones that only lead to the limb.
    fn proper<'c>(&self, chain: &'c [usize]) -> &'c [usize] {
        let [first, second, _, ..] = *chain else { return chain };
        let bone: Vec3 = self.bones.places[second] - self.bones.places[first];
        let is_sideways = bone.normalize().dot(self.sides.across).abs() > SIDEWAYS;
        let from_middle = (self.bones.places[first] - self.body.center).dot(self.sides.across).abs();
        let starts_inside =
            self.body.kind != BodyKind::ManyLegs && from_middle < bone.dot(self.sides.across).abs() * 2.0;
        let is_named = self.bones.words[first].has(&["shoulder", "clavicle", "pelvis", "scapula", "collar"]);
        let leads =
            is_named || is_sideways && starts_inside || bone.length() < STUB * self.bones.reaches[first];
        if leads { &chain[1..] } else { chain }
    }

    /// From the hip to the foot, in at most four bones.
    fn animal_leg(&self, chain: &[usize]) -> Vec<usize> {
        let leg = self.proper(chain);
        let height = |node: usize| self.bones.places[node].dot(self.sides.up) - self.sides.floor;
        let ankle = (2..leg.len())
            .find(|&at| height(leg[at]) < ANKLE_HEIGHT * height(leg[0]))
            .unwrap_or(leg.len() - 1);
        leg[ankle.saturating_sub(3)..=ankle].to_vec()
    }
}
