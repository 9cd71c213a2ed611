//! What becomes of shells that are not joined to a limb's own surface.
//!
//! Sleeves and patches of skin bend with the limb. Anything else goes with what holds it most
//! firmly, so a sword follows the hand while a helmet that brushes the arm stays on the head.

use super::profile::Profile;
use super::region::Selection;
use foldhash::{HashMap, HashSet};
use std::collections::BinaryHeap;

/// A hold on the body outweighs one on the limb this many times, so a base under two feet stays put.
const BODY_GRIP: u32 = 4;

/// The points of loose shells that lie along the limb and bend with it.
pub fn sleeves(profile: &Profile, selection: &Selection) -> Vec<u32> {
    let surface = profile.surface;
    let wrapping: HashSet<u32> = profile.wrapping_shells().collect();
    let is_sleeve = |shell: &&Vec<u32>| {
        let samples = || shell.iter().step_by(shell.len() / 200 + 1);
        let along = samples().map(|&point| profile.place(surface.position(point), selection.rim));
        let (near, past_rim) = along.fold((0, false), |(near, past), (arc, girths)| {
            (near + usize::from(girths < 1.6), past || (girths < 1.6 && arc > selection.rim))
        });
        let is_skin = || {
            wrapping.contains(&surface.shell_of[shell[0] as usize])
                || shell.iter().any(|&p| surface.is_on_border(p))
        };
        past_rim && near * 3 > samples().count() * 2 && is_skin()
    };
    free_shells(profile, selection).filter(is_sleeve).flatten().copied().collect()
}

/// (point, arc length) for the loose shells that ride on the limb rigidly. `arcs` has the limb's own points.
pub fn props(profile: &Profile, selection: &Selection, arcs: &[f32]) -> Vec<(u32, f32)> {
    let surface = profile.surface;
    let shells: Vec<&Vec<u32>> = free_shells(profile, selection).collect();
    if shells.is_empty() {
        return Vec::new();
    }
    let (limb, body) = (shells.len(), shells.len() + 1);
    let index_of: HashMap<u32, usize> =
        shells.iter().map(|shell| surface.shell_of[shell[0] as usize]).zip(0..).collect();
    // What the limb touches with its very base is its socket, not its load.
    let socket = selection.rim + profile.size_at(0.0, selection.rim).0.min(0.2 * profile.spine.length());
    let holder = |point: u32| match index_of.get(&surface.shell_of[point as usize]) {
        Some(&shell) => shell,
        None if selection.inside[point as usize] && arcs[point as usize] > socket => limb,
        None => body,
    };
    // For each holder and each shell that it touches: the contacts, and the sum of their arc lengths.
    let mut grips: Vec<HashMap<usize, (u32, f32)>> = vec![HashMap::default(); body + 1];
    for contact in surface.contacts() {
        // Holders come first, and a crowded place links each shell to a few others only.
        let mut present: Vec<(usize, u32)> = contact.iter().map(|&point| (holder(point), point)).collect();
        present.sort_unstable_by(|a, b| b.cmp(a));
        for &(from, point) in present.iter().take(8) {
            for &(to, _) in present.iter().filter(|other| other.0 != from) {
                let grip = grips[from].entry(to).or_default();
                *grip = (grip.0 + 1, grip.1 + if from == limb { arcs[point as usize] } else { 0.0 });
                if from < limb && to < limb {
                    grips[to].entry(from).or_insert((1, 0.0));
                }
            }
        }
    }

    // For each shell once it is settled: the arc length at which it rides, or none if it stays.
    let mut fates: Vec<Option<Option<f32>>> = vec![None; shells.len()];
    let spread = |fates: &mut [Option<Option<f32>>], seeds: Vec<(usize, Option<f32>)>| {
        let mut offers = BinaryHeap::new();
        let offer = |offers: &mut BinaryHeap<_>, from: usize, fate: Option<f32>| {
            for (&to, &(contacts, arc_sum)) in grips[from].iter().filter(|grip| *grip.0 < limb) {
                let fate = if from == limb { Some(arc_sum / contacts as f32) } else { fate };
                offers.push((
                    contacts * if fate.is_none() { BODY_GRIP } else { 1 },
                    to,
                    fate.map(f32::to_bits),
                ));
            }
        };
        for (seed, fate) in seeds {
            if seed < limb {
                fates[seed] = Some(fate);
            }
            offer(&mut offers, seed, fate);
        }
        while let Some((_, shell, fate)) = offers.pop() {
            if fates[shell].is_none() {
                fates[shell] = Some(fate.map(f32::from_bits));
                offer(&mut offers, shell, fate.map(f32::from_bits));
            }
        }
    };
    spread(&mut fates, vec![(limb, None), (body, None)]);
    // Specks, eyes and other shells that touch nothing go by where they float.
    for (index, shell) in shells.iter().enumerate() {
        if fates[index].is_none() {
            let bounds = surface.mesh.bounds_of(shell);
            let (arc, girths) = profile.place(bounds.center(), selection.rim);
            let rides =
                arc > socket && girths < 1.6 && bounds.size() < 4.0 * profile.size_at(arc, selection.rim).1;
            spread(&mut fates, vec![(index, rides.then_some(arc))]);
        }
    }
    let riders = shells.into_iter().zip(fates).filter_map(|(shell, fate)| Some((shell, fate??)));
    riders.flat_map(|(shell, arc)| shell.iter().map(move |&point| (point, arc))).collect()
}

/// The shells of which no point is taken, or was refused.
fn free_shells<'a>(profile: &Profile<'a>, selection: &Selection) -> impl Iterator<Item = &'a Vec<u32>> {
    let surface = profile.surface;
    let refused: HashSet<u32> =
        selection.refused.iter().map(|&point| surface.shell_of[point as usize]).collect();
    surface.shells().iter().filter(move |shell| {
        !refused.contains(&surface.shell_of[shell[0] as usize])
            && !shell.iter().any(|&point| selection.inside[point as usize])
    })
}
