//! What becomes of a figure's many shells.
//!
//! Those that go round a bone or lie along one are skin, or clothes, and bend. Anything else is a prop, and
//! goes in one piece with what holds it most firmly: a sword follows the hand, while a helmet that brushes
//! the arm stays on the head.

use super::Figure;
use super::survey::{Survey, Wish};
use super::territory::Territories;
use super::weights::{Hold, Weights};
use crate::mesh::{Bounds, Ring};
use crate::rig::Bone;
use foldhash::HashMap;
use glam::Vec3;
use std::collections::{BTreeMap, BinaryHeap};

/// An open shell is cloth if this share of it lies within this many girths of the bones.
const CLOTH_SHARE: f32 = 0.67;
const CLOTH_GIRTHS: f32 = 1.6;
/// It must also be sewn on: this share of its border touches something else. A shield's rim does not.
const SEWN_SHARE: f32 = 0.6;
/// A closed shell is a plate, and rigid, if one bone owns this share of it.
const PLATE_SHARE: f32 = 0.85;
/// A limb holds a prop less firmly if that is over this many of its girths in size, by up to this factor.
/// So a base under two feet stays put, and a helmet that brushes an arm stays on the head.
const HANDY_GIRTHS: f32 = 2.0;
const UNWIELDY: f32 = 4.0;
/// A limb's base is its first radius past the body, but at most this share of its length.
const BASE_SHARE: f32 = 0.2;
/// A prop is shared if a second limb holds it with this share of the firmness of the first.
const SHARED_GRIP: f32 = 0.5;
/// In a crowded place, each shell is linked to this many others at most.
const MOST_LINKS: usize = 8;
/// A shell that touches nothing rides on a limb if it is within this many girths, and no larger than this many.
const FLOATING_GIRTHS: f32 = 1.6;
const FLOATING_SIZE: f32 = 4.0;

pub struct Shells {
    /// Empty if there is only one.
    shells: Vec<Shell>,
    index_of: HashMap<u32, usize>,
}

#[derive(Default)]
struct Shell {
    nodes: Vec<u32>,
    area: f32,
    is_open: bool,
    is_skin: bool,
}

/// How a rigid shell is carried.
#[derive(Clone, Copy)]
struct Ride {
    bone: u32,
    anchor: Vec3,
    /// The girth of what carries it. The body's is infinite.
    girth: f32,
}

impl Ride {
    fn on(figure: &Figure, bone: u32, anchor: Vec3) -> Self {
        let girth_of = |(limb, _): (usize, usize)| {
            let survey = &figure.surveys[limb];
            survey.thickness_at(survey.profile.place(anchor, survey.cut).0).girth
        };
        Self { bone, anchor, girth: figure.place_of(bone).map_or(f32::INFINITY, girth_of) }
    }

    /// How firmly it holds a prop of this `size` by so many `contacts`, in hundredths of a contact.
    fn grip(&self, contacts: usize, size: f32) -> u32 {
        (100.0 * contacts as f32 / (size / (HANDY_GIRTHS * self.girth)).clamp(1.0, UNWIELDY)) as u32
    }
}

impl Shells {
    pub fn new(figure: &Figure) -> Self {
        let proxy = figure.proxy;
        let mut all = Self { shells: Vec::new(), index_of: HashMap::default() };
        if proxy.nodes.iter().all(|node| node.shell == proxy.nodes[0].shell) {
            return all;
        }
        for (node, number) in proxy.nodes.iter().zip(0..) {
            let index = *all.index_of.entry(node.shell).or_insert(all.shells.len());
            all.shells.resize_with(all.index_of.len(), Shell::default);
            let shell = &mut all.shells[index];
            shell.nodes.push(number);
            shell.area += node.area;
            shell.is_open = shell.is_open
                || proxy.members(number).iter().any(|&point| figure.surface.is_on_border(point));
        }
        for survey in &figure.surveys {
            let is_added = |&&node: &&u32| survey.wish(proxy, node) == Wish::Added;
            let added = survey.region.iter().filter(is_added).map(|&node| &proxy.nodes[node as usize].shell);
            survey
                .wrapping_shells
                .iter()
                .chain(added)
                .for_each(|shell| all.shells[all.index_of[shell]].is_skin = true);
        }
        let mut touches = vec![false; proxy.nodes.len()];
        all.touching(figure).flatten().for_each(|node| touches[node as usize] = true);
        all.shells
            .iter_mut()
            .for_each(|shell| shell.is_skin = shell.is_skin || shell.is_cloth(figure, &touches));
        all
    }

    /// Makes a prop of each piece of cloth that no bone has claimed any of, such as a wide hat.
    pub fn release_unclaimed(&mut self, figure: &Figure, owners: &[u32]) {
        for shell in &mut self.shells {
            let number = figure.proxy.nodes[shell.nodes[0] as usize].shell;
            let is_owned = shell.nodes.iter().any(|&node| owners[node as usize] != Bone::ROOT);
            shell.is_skin &=
                is_owned || figure.surveys.iter().any(|survey| survey.flooded_shells.contains(&number));
        }
    }

    fn index_at(&self, figure: &Figure, node: u32) -> usize {
        self.index_of[&figure.proxy.nodes[node as usize].shell]
    }

    pub fn is_skin(&self, figure: &Figure, node: u32) -> bool {
        self.shells.is_empty() || self.shells[self.index_at(figure, node)].is_skin
    }

    /// The pairs of nodes at which shells touch, each in one order only.
    fn touching(&self, figure: &Figure) -> impl Iterator<Item = [u32; 2]> {
        let contacts = if self.shells.is_empty() { &[] } else { figure.surface.contacts() };
        contacts.iter().flat_map(move |points| {
            let nodes = points.iter().map(|&point| figure.proxy.node_of[point as usize]);
            let mut nodes: Vec<u32> = nodes.filter(|&node| node != super::Proxy::NO_NODE).collect();
            nodes.sort_by_key(|&node| !self.is_skin(figure, node));
            let firsts = 0..nodes.len().min(MOST_LINKS);
            firsts
                .flat_map(|first| (first + 1..nodes.len()).map(move |second| (first, second)))
                .map(|(a, b)| [nodes[a], nodes[b]])
                .collect::<Vec<_>>()
        })
    }

    /// Those pairs in which both shells are skin, and one is open. Closed parts slide on each other.
    pub fn touching_cloth(&self, figure: &Figure) -> impl Iterator<Item = [u32; 2]> {
        self.touching(figure).filter(move |pair| {
            let [one, other] = pair.map(|node| &self.shells[self.index_at(figure, node)]);
            one.is_skin && other.is_skin && (one.is_open || other.is_open)
        })
    }

    /// Makes plates and props rigid, and gives each prop the weights of what carries it. Returns which nodes are theirs.
    pub fn stiffen(&self, figure: &Figure, territories: &Territories, holds: &mut [Hold]) -> Vec<bool> {
        let mut is_rigid = vec![false; holds.len()];
        let mut set = |holds: &mut [Hold], shell: &Shell, Ride { bone, anchor, .. }: Ride| {
            for &node in &shell.nodes {
                is_rigid[node as usize] = true;
                holds[node as usize] =
                    Hold { weights: Weights::alone(bone), to_anchor: anchor - figure.proxy.position(node) };
            }
        };
        let largest = self.shells.iter().map(|shell| shell.area).fold(0.0, f32::max);
        for shell in
            self.shells.iter().filter(|shell| shell.is_skin && !shell.is_open && shell.area < largest)
        {
            if let Some(ride) = shell.as_plate(figure, territories) {
                set(holds, shell, ride);
            }
        }
        for (shell, ride) in self.shells.iter().zip(self.rides(figure, territories, holds)) {
            ride.into_iter().for_each(|ride| set(holds, shell, ride));
        }
        is_rigid
    }

    /// How each prop is carried. The firmest hold wins, and a prop passes its ride on to those that it holds.
    fn rides(&self, figure: &Figure, territories: &Territories, holds: &[Hold]) -> Vec<Option<Ride>> {
        let mut on_skin: Vec<Vec<u32>> = vec![Vec::new(); self.shells.len()];
        let mut on_props: Vec<BTreeMap<usize, usize>> = vec![BTreeMap::new(); self.shells.len()];
        for pair in self.touching(figure) {
            let [first, second] = pair.map(|node| self.index_at(figure, node));
            if !self.shells[first].is_skin {
                *on_props[first].entry(second).or_default() += 1;
                *on_props[second].entry(first).or_default() += 1;
            } else if !self.shells[second].is_skin {
                on_skin[second].push(pair[0]);
            }
        }
        let sizes: Vec<f32> = self.shells.iter().map(|shell| shell.bounds(figure).size()).collect();
        let mut offered: Vec<Ride> = Vec::new();
        // (grip, prop, the number of the ride that it is offered)
        let mut offers = BinaryHeap::new();
        for (prop, nodes) in on_skin.iter().enumerate().filter(|(_, nodes)| !nodes.is_empty()) {
            let (grip, ride) = ride_on_skin(figure, territories, holds, nodes, &self.shells[prop]);
            offers.push((grip, prop, offered.len()));
            offered.push(ride);
        }
        let mut rides = vec![None; self.shells.len()];
        // What touches nothing that is settled goes by where it floats, the largest first.
        let mut props: Vec<usize> =
            (0..self.shells.len()).filter(|&shell| !self.shells[shell].is_skin).collect();
        props.sort_by(|&a, &b| self.shells[b].area.total_cmp(&self.shells[a].area));
        for unsettled in props {
            if offers.is_empty() && rides[unsettled].is_none() {
                offers.push((0, unsettled, offered.len()));
                offered.push(self.shells[unsettled].floating(figure));
            }
            while let Some((_, prop, number)) = offers.pop() {
                if rides[prop].is_none() {
                    rides[prop] = Some(offered[number]);
                    let held = on_props[prop].iter();
                    offers.extend(held.map(|(&other, &contacts)| {
                        (offered[number].grip(contacts, sizes[other]), other, number)
                    }));
                }
            }
        }
        rides
    }
}

/// How firmly the skin holds a `prop` that touches it at `nodes`, and how it carries it.
fn ride_on_skin(
    figure: &Figure,
    territories: &Territories,
    holds: &[Hold],
    nodes: &[u32],
    prop: &Shell,
) -> (u32, Ride) {
    let size = prop.bounds(figure).size();
    let mut by_holder: BTreeMap<Option<usize>, Vec<u32>> = BTreeMap::new();
    for &node in nodes {
        by_holder
            .entry(figure.armature.bones[territories.owners[node as usize] as usize].limb())
            .or_default()
            .push(node);
    }
    let offer = |(limb, nodes): (Option<usize>, Vec<u32>)| {
        let held = || nodes.iter().map(|&node| (figure.proxy.position(node), holds[node as usize]));
        let anchor =
            held().map(|(position, hold)| position + hold.to_anchor).sum::<Vec3>() / nodes.len() as f32;
        let bone = Weights::mean(held().map(|(_, hold)| (hold.weights, 1.0))).bones[0];
        let is_load = limb.is_some_and(|limb| !is_body_of(figure, limb, prop, anchor));
        let ride = Ride::on(figure, if is_load { bone } else { Bone::ROOT }, anchor);
        (ride.grip(nodes.len(), size), ride)
    };
    let mut offers: Vec<(u32, Ride)> = by_holder.into_iter().map(offer).collect();
    offers.sort_by_key(|&(grip, _)| std::cmp::Reverse(grip));
    let (grip, ride) = offers[0];
    // What two limbs hold alike, such as a base or a two-handed staff, goes with what carries both.
    let Some((_, rival)) = offers.get(1).filter(|rival| rival.0 as f32 >= SHARED_GRIP * grip as f32) else {
        return (grip, ride);
    };
    let nearest_common = figure.joints_between(ride.bone, rival.bone).last();
    let common = nearest_common.map_or(ride.bone, |joint| figure.armature.bones[joint as usize].parent);
    let limb_of = |bone: u32| figure.armature.bones[bone as usize].limb();
    let is_third = limb_of(common) != limb_of(ride.bone) && limb_of(common) != limb_of(rival.bone);
    (grip, if is_third { Ride::on(figure, common, ride.anchor) } else { ride })
}

/// Whether a `shell` that a limb touches around `place` is the body that the limb hangs on, and not its load:
/// it is large, and the limb starts inside it or touches it with its very base.
fn is_body_of(figure: &Figure, limb: usize, shell: &Shell, place: Vec3) -> bool {
    let Survey { profile, cut, .. } = &figure.surveys[limb];
    let thickness = profile.size_at(0.0, *cut);
    let size = shell.bounds(figure).size();
    if figure.armature.limbs[limb].parent.is_some() || size < FLOATING_SIZE * thickness.girth {
        return false;
    }
    let shell_of = |node: u32| figure.proxy.nodes[node as usize].shell;
    let (root, tangent) = profile.plane(0.0);
    let encloses = |ring: &Ring| ring.surrounds() && shell_of(ring.edges[0][0]) == shell_of(shell.nodes[0]);
    let base = cut + thickness.radius.min(BASE_SHARE * profile.line().length());
    profile.place(place, *cut).0 <= base || profile.surface.rings(root, tangent, size).iter().any(encloses)
}

impl Shell {
    fn bounds(&self, figure: &Figure) -> Bounds {
        self.nodes.iter().map(|&node| figure.proxy.position(node)).collect()
    }

    fn is_cloth(&self, figure: &Figure, touches: &[bool]) -> bool {
        let is_on_border = |&&node: &&u32| {
            figure.proxy.members(node).iter().any(|&point| figure.surface.is_on_border(point))
        };
        let border_touches: Vec<bool> =
            self.nodes.iter().filter(is_on_border).map(|&node| touches[node as usize]).collect();
        let is_sewn = border_touches.iter().filter(|&&touches| touches).count() as f32
            >= SEWN_SHARE * border_touches.len() as f32;
        let is_along = |&&node: &&u32| {
            let mut limbs = figure.bones_near(node).filter_map(|bone| figure.place_of(bone));
            limbs
                .any(|(limb, _)| figure.surveys[limb].girths_away(figure.proxy.position(node)) < CLOTH_GIRTHS)
        };
        let area_along = || {
            self.nodes
                .iter()
                .filter(is_along)
                .map(|&node| figure.proxy.nodes[node as usize].area)
                .sum::<f32>()
        };
        self.is_open && is_sewn && area_along() > CLOTH_SHARE * self.area
    }

    fn as_plate(&self, figure: &Figure, territories: &Territories) -> Option<Ride> {
        let owned = self
            .nodes
            .iter()
            .map(|&node| (territories.owners[node as usize], figure.proxy.nodes[node as usize].area));
        let shares = Weights::summed(owned);
        let is_plate = shares.weights[0] >= PLATE_SHARE && shares.bones[0] != Bone::ROOT;
        is_plate.then(|| Ride::on(figure, shares.bones[0], self.bounds(figure).center()))
    }

    /// The ride of an eye, a speck or another shell that touches nothing.
    fn floating(&self, figure: &Figure) -> Ride {
        let bounds = self.bounds(figure);
        let anchor = bounds.center();
        let carries = |&bone: &u32| {
            let Some((limb, _)) = figure.place_of(bone) else { return false };
            let survey = &figure.surveys[limb];
            let (arc, girths) = survey.profile.place(anchor, survey.cut);
            arc > survey.cut
                && girths < FLOATING_GIRTHS
                && bounds.size() < FLOATING_SIZE * survey.thickness_at(arc).girth
        };
        let distance = |bone: u32| figure.segments[bone as usize].distance(anchor);
        let nearest = figure
            .bones_near(self.nodes[0])
            .filter(carries)
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        Ride::on(figure, nearest.unwrap_or(Bone::ROOT), anchor)
    }
}
