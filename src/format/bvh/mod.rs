//! Biovision's BVH, as a tree of nodes with one clip.
//!
//! It has no specification. A joint's rotations multiply in the order in which its channels are listed, and a file
//! says neither its unit nor which way is up.

mod frames;
mod hierarchy;

use super::text::without_mark;
use crate::Result;
use crate::motion::own::{Interpolation, NodeClip, NodeTree, Property, Track};
use frames::Table;
use glam::{Quat, Vec3, Vec4};
use hierarchy::{Channel, Hierarchy};
use rayon::prelude::*;
use std::sync::Arc;

/// A first frame from which some joint jumps by this many radians, and by this many times its next step, is a
/// pose for calibration. Collections put one before each take.
const CALIBRATION_JUMP: f32 = 0.6;
const CALIBRATION_RATIO: f32 = 5.0;

/// `name` is what the clip is called.
pub fn read(bytes: &[u8], name: &str) -> Result<NodeTree> {
    let mut text = without_mark(bytes);
    if !text.contains(&b'\n') {
        text.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    let Hierarchy { nodes, channels, end } = Hierarchy::read(&text)?;
    let table = Table::read(&text, end, channels.len())?;
    let times: Arc<[f32]> =
        (0..table.rows.len()).map(|frame| (frame as f64 * table.seconds_apart) as f32).collect();
    let columns: Vec<(usize, Channel)> = channels.into_iter().enumerate().collect();
    let of_joint = |columns: &[(usize, Channel)]| {
        let node = columns[0].1.node;
        let properties = [
            (Property::Rotation, rotations(&table, columns)),
            (Property::Translation, translations(&table, columns, nodes[node].rest.translation.as_vec3())),
        ];
        properties.into_iter().filter_map(move |(property, values)| Some((node, property, values?)))
    };
    let mut found: Vec<(usize, Property, Vec<Vec4>)> =
        columns.par_chunk_by(|a, b| a.1.node == b.1.node).flat_map_iter(of_joint).collect();
    let widest_step = |frame: usize| {
        let rotations = found.iter().filter(|track| track.1 == Property::Rotation);
        let steps = rotations.map(|(.., values)| {
            Quat::from_vec4(values[frame]).angle_between(Quat::from_vec4(values[frame + 1]))
        });
        steps.fold(0.0, f32::max)
    };
    if times.len() > 2 && widest_step(0) > CALIBRATION_JUMP.max(CALIBRATION_RATIO * widest_step(1)) {
        found.iter_mut().for_each(|(.., values)| values[0] = values[1]);
    }
    let track = |(node, property, values): (usize, Property, Vec<Vec4>)| Track {
        node,
        property,
        interpolation: Interpolation::Linear,
        times: times.clone(),
        values: values.into(),
    };
    let clip = NodeClip { name: name.into(), number: 0, tracks: found.into_iter().map(track).collect() };
    Ok(NodeTree { order: (0..nodes.len()).collect(), nodes, clips: vec![clip], ..NodeTree::default() })
}

/// The columns of a joint that have this property, each with its axis.
fn axes(columns: &[(usize, Channel)], property: Property) -> Option<Vec<(usize, usize)>> {
    let own = columns.iter().filter(|(_, channel)| channel.property == property);
    Some(own.map(|&(column, channel)| (column, channel.axis)).collect::<Vec<_>>())
        .filter(|axes| !axes.is_empty())
}

fn rotations(table: &Table, columns: &[(usize, Channel)]) -> Option<Vec<Vec4>> {
    let axes = axes(columns, Property::Rotation)?;
    let rotation = |row: &Vec<f32>| {
        let turns = axes
            .iter()
            .map(|&(column, axis)| Quat::from_axis_angle(Vec3::AXES[axis], row[column].to_radians()));
        Vec4::from(turns.product::<Quat>())
    };
    Some(table.rows.iter().map(rotation).collect())
}

/// Most tools write a joint's whole place from its parent. Some write how far it is from its `offset`, which shows
/// in values that are nearer to zero than to that.
fn translations(table: &Table, columns: &[(usize, Channel)], offset: Vec3) -> Option<Vec<Vec4>> {
    let axes = axes(columns, Property::Translation)?;
    let over = |mut place: Vec3, row: &[f32]| {
        axes.iter().for_each(|&(column, axis)| place[axis] = row[column]);
        place
    };
    let is_relative =
        over(Vec3::ZERO, &table.rows[0]).length() < over(offset, &table.rows[0]).distance(offset);
    let place = |row: &Vec<f32>| if is_relative { offset + over(Vec3::ZERO, row) } else { over(offset, row) };
    Some(table.rows.iter().map(|row| place(row).extend(0.0)).collect())
}
