//! Sierpinski's gasket and carpet, and Menger's sponge. Each is a unit wide.

use crate::mesh::{Material, Mesh, Part};
use crate::recipe::Params;
use glam::{IVec3, Vec3};

pub fn build(name: &str, params: &Params) -> Mesh {
    let level = params.exact("level") as u32;
    let mut mesh = match name {
        "gasket" => gasket(level),
        "carpet" => cubes(level, 1, params.number("depth")),
        _ => cubes(level, 3i32.pow(level), 1.0),
    };
    let material =
        Material { name: name.into(), color: params.color("color").extend(1.0), ..Material::default() };
    mesh.parts = vec![Part { name: String::new(), triangles: 0..mesh.triangles.len(), material }];
    mesh
}

fn gasket(level: u32) -> Mesh {
    let (mut positions, mut triangles) =
        (vec![Vec3::X * -0.5, Vec3::X * 0.5, Vec3::Y * 0.75f32.sqrt()], vec![[0, 1, 2]]);
    for _ in 0..level {
        let split = |[a, b, c]: [u32; 3]| {
            let [ab, bc, ca] = [(a, b), (b, c), (c, a)].map(|(from, to)| {
                positions.push(positions[from as usize].midpoint(positions[to as usize]));
                positions.len() as u32 - 1
            });
            [[a, ab, ca], [ab, b, bc], [ca, bc, c]]
        };
        triangles = triangles.into_iter().flat_map(split).collect();
    }
    Mesh { normals: vec![Vec3::Z; positions.len()], positions, triangles, ..Mesh::default() }
}

/// The outer faces of the first `layers` of a sponge's cubes.
fn cubes(level: u32, layers: i32, depth: f32) -> Mesh {
    let counts = IVec3::splat(3i32.pow(level)).with_z(layers);
    // A cube is gone if, in some place of their ternary digits, two of its coordinates have a 1.
    let ones: Vec<u32> = (0..counts.x)
        .map(|at| (0..level).map(|place| u32::from(at / 3i32.pow(place) % 3 == 1) << place).sum())
        .collect();
    let is_solid = |cell: IVec3| {
        let digits = || cell.to_array().map(|at| ones[at as usize]);
        cell.cmpge(IVec3::ZERO).all()
            && cell.cmplt(counts).all()
            && matches!(digits(), [x, y, z] if x & y | y & z | z & x == 0)
    };
    let (mut mesh, mut faces) = (Mesh::default(), Vec::<(u8, [u32; 4])>::new());
    let (mut numbers, cell_size) =
        (vec![0u32; (counts + 1).element_product() as usize], Vec3::new(1.0, 1.0, depth) / counts.as_vec3());
    let cells = (0..counts.element_product())
        .map(|at| IVec3::new(at % counts.x, at / counts.x % counts.y, at / counts.x / counts.y));
    for cell in cells.filter(|&cell| is_solid(cell)) {
        for side in 0..6 {
            let ([out, u, v], is_high) = ([0, 1, 2].map(|turn| IVec3::AXES[(side + turn) % 3]), side >= 3);
            if is_solid(if is_high { cell + out } else { cell - out }) {
                continue;
            }
            let corners =
                if is_high { [out, out + u, out + u + v, out + v] } else { [IVec3::ZERO, v, u + v, u] };
            let vertex = |corner: IVec3| {
                let number = &mut numbers[(cell + corner).dot(IVec3::new(
                    1,
                    counts.x + 1,
                    (counts.x + 1) * (counts.y + 1),
                )) as usize];
                if *number == 0 {
                    mesh.positions
                        .push((cell + corner).as_vec3() * cell_size - Vec3::new(0.5, 0.0, depth / 2.0));
                    *number = mesh.positions.len() as u32;
                }
                *number - 1
            };
            faces.push((side as u8, corners.map(vertex)));
        }
    }
    // Each corner has one copy for each further way that its faces look.
    faces.sort_by_key(|face| face.0);
    let mut latest: Vec<(u8, u32)> =
        (0..mesh.positions.len() as u32).map(|vertex| (u8::MAX, vertex)).collect();
    mesh.normals = vec![Vec3::ZERO; latest.len()];
    for (side, corners) in faces {
        let [a, b, c, d] = corners.map(|corner| {
            let (seen, vertex) = &mut latest[corner as usize];
            if std::mem::replace(seen, side) < side {
                *vertex = mesh.copy_vertex(corner);
            }
            mesh.normals[*vertex as usize] =
                Vec3::AXES[side as usize % 3] * if side >= 3 { 1.0 } else { -1.0 };
            *vertex
        });
        mesh.triangles.extend([[a, b, c], [a, c, d]]);
    }
    mesh
}
