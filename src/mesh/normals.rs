//! Vertex normals that are smooth across UV seams and split at hard edges.

use super::{Mesh, corners, face_normal, weld};
use glam::Vec3;
use rayon::prelude::*;

/// A point may be on a hard edge if a face leans over 25° from its mean normal.
const SMOOTH_COSINE: f32 = 0.906;
/// Faces within 50° of each other shade as one.
const CREASE_COSINE: f32 = 0.643;

/// Normalises the normals that the file gave, and computes those that are missing or zero.
pub fn complete(mesh: &mut Mesh) {
    mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    mesh.normals.par_iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    let given: Vec<bool> = mesh.normals.iter().map(|&normal| normal != Vec3::ZERO).collect();
    if given.iter().all(|&given| given) {
        return;
    }
    let (point_of, faces): (_, Vec<Vec3>) = rayon::join(
        || weld(&mesh.positions),
        || {
            mesh.triangles
                .par_iter()
                .map(|&triangle| face_normal(corners(&mesh.positions, triangle)))
                .collect()
        },
    );
    let mut means = vec![Vec3::ZERO; point_of.len()];
    for (&triangle, &face) in mesh.triangles.iter().zip(&faces) {
        let weights = corner_weights(corners(&mesh.positions, triangle));
        for (point, weight) in corners(&point_of, triangle).into_iter().zip(weights) {
            means[point as usize] += face * weight;
        }
    }
    mesh.normals
        .par_iter_mut()
        .zip(&point_of)
        .filter(|(normal, _)| **normal == Vec3::ZERO)
        .for_each(|(normal, &point)| *normal = means[point as usize].normalize_or(Vec3::Y));

    let all_corners = || mesh.triangles.as_flattened().par_iter().map(|&vertex| vertex as usize).enumerate();
    let leaning: Vec<u32> = all_corners()
        .filter(|&(corner, vertex)| {
            let face = faces[corner / 3];
            face.dot(mesh.normals[vertex]) < SMOOTH_COSINE && face != Vec3::ZERO && !given[vertex]
        })
        .map(|(_, vertex)| point_of[vertex])
        .collect();
    let mut creased = vec![false; point_of.len()];
    leaning.into_iter().for_each(|point| creased[point as usize] = true);
    let mut fans: Vec<(u32, u32)> = all_corners()
        .filter(|&(_, vertex)| creased[point_of[vertex] as usize] && !given[vertex])
        .map(|(corner, vertex)| (point_of[vertex], corner as u32))
        .collect();
    fans.par_sort_unstable();
    for fan in fans.chunk_by(|a, b| a.0 == b.0) {
        split_fan(mesh, &faces, fan.iter().map(|&(_, corner)| corner as usize));
    }
}

/// Close to each corner's angle, so that how a flat face was cut into triangles does not matter.
fn corner_weights([a, b, c]: [Vec3; 3]) -> [f32; 3] {
    let sides = [b.distance(c), c.distance(a), a.distance(b)];
    let half = sides.iter().sum::<f32>() / 2.0;
    // tan(A/2) = r / (s - a), with r the inradius and s the half perimeter.
    let gaps = sides.map(|side| (1.0 - side / half).max(1e-6));
    let inradius = (gaps[0] * gaps[1] * gaps[2]).sqrt();
    gaps.map(|gap| inradius / (inradius + gap))
}

/// Groups the faces around one point by direction, and gives each group vertices of its own.
fn split_fan(mesh: &mut Mesh, faces: &[Vec3], fan: impl Iterator<Item = usize> + Clone) {
    let mut groups: Vec<(Vec3, Vec3)> = Vec::new();
    let group_of =
        |groups: &[(Vec3, Vec3)], face: Vec3| groups.iter().position(|g| g.0.dot(face) > CREASE_COSINE);
    let fan = fan.filter(|corner| faces[corner / 3] != Vec3::ZERO);
    for corner in fan.clone() {
        let face = faces[corner / 3];
        let weighted =
            face * corner_weights(corners(&mesh.positions, mesh.triangles[corner / 3]))[corner % 3];
        match group_of(&groups, face) {
            Some(group) => groups[group].1 += weighted,
            None => groups.push((face, weighted)),
        }
    }
    let mut members: Vec<(u32, usize, usize)> = fan
        .filter_map(|corner| {
            Some((mesh.triangles[corner / 3][corner % 3], group_of(&groups, faces[corner / 3])?, corner))
        })
        .collect();
    members.sort_unstable();
    for of_vertex in members.chunk_by(|a, b| a.0 == b.0) {
        for (nth, of_group) in of_vertex.chunk_by(|a, b| a.1 == b.1).enumerate() {
            let (vertex, group, _) = of_group[0];
            let vertex = if nth == 0 { vertex } else { mesh.copy_vertex(vertex) };
            mesh.normals[vertex as usize] = groups[group].1.normalize_or(groups[group].0);
            of_group.iter().for_each(|&(_, _, corner)| mesh.triangles[corner / 3][corner % 3] = vertex);
        }
    }
}

#[test]
fn a_cube_keeps_its_hard_edges_and_its_first_eight_vertices() {
    let cube = super::shapes::cuboid(Vec3::ZERO, Vec3::ONE);
    assert_eq!((cube.original_count(), cube.positions.len()), (8, 24));
    for &triangle in &cube.triangles {
        let face = face_normal(corners(&cube.positions, triangle));
        assert!(corners(&cube.normals, triangle).iter().all(|normal| normal.dot(face) > 0.9999));
    }
}
