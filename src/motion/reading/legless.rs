//! The bones of a snake or a fish: one long way from the head to the tail.

use super::Chain;
use super::bones::Bones;
use crate::rig::{Body, BodyKind};
use glam::Vec3;

/// Such a way has at least this many bones, and this cosine at most with up.
const FEWEST_BONES: usize = 4;
const LEVEL: f32 = 0.6;

/// The body, its pelvis and its chains. A row of bones may be a rope or a crane, so a head or a tail must be named.
pub fn read(bones: &Bones) -> Option<(Body, usize, Vec<Chain>)> {
    let named = |word: &str| bones.body().find(|&node| bones.words[node].has(&[word]));
    let (head, tail) = (named("head"), named("tail"));
    let hub = match (head, tail) {
        (Some(head), Some(tail)) => {
            bones.lineage(head).find(|&above| bones.lineage(tail).any(|other| other == above))?
        }
        _ => bones.lineage(head.or(tail)?).filter(|&node| bones.flesh[node].is_body()).last()?,
    };
    let way_to = |node: usize| {
        let mut way: Vec<usize> = bones.lineage(node).take_while(|&above| above != hub).collect();
        way.reverse();
        way
    };
    let front = bones.spaced(head.map(way_to).unwrap_or_default());
    let others = bones.children[hub]
        .iter()
        .copied()
        .filter(|&child| head.is_none_or(|head| !way_to(head).contains(&child)));
    let first = tail.and_then(|tail| way_to(tail).first().copied()).or(others.clone().next());
    let back = first.map(|first| bones.chain_from(first)).unwrap_or_default();
    let [nose, end] =
        [&front, &back].map(|way| way.last().map_or(bones.places[hub], |&last| bones.tail_of(last)));
    let along = (nose - end).try_normalize().filter(|along| along.y.abs() < LEVEL)?;
    if front.len() + back.len() + 1 < FEWEST_BONES {
        return None;
    }
    let body = Body {
        kind: BodyKind::NoLegs,
        up: Vec3::Y,
        forward: along.with_y(0.0).normalize(),
        center: bones.places[hub],
    };
    let (spine, neck) = front.split_at(front.len().saturating_sub(1));
    let chains = [
        ("spine", spine, neck.first().map_or(nose, |&head| bones.places[head])),
        ("neck", neck, nose),
        ("tail", &back, end),
    ];
    let chains = chains.into_iter().filter(|(_, nodes, _)| !nodes.is_empty());
    Some((body, hub, chains.map(|(name, nodes, tip)| Chain::new(name, nodes.to_vec(), tip)).collect()))
}
