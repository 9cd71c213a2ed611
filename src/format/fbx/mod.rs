//! FBX, through ufbx. A file becomes a GLB in memory, so that one reader and one writer serve both formats.

mod clips;
mod materials;
mod meshes;
mod rests;

use super::companions::Companions;
use super::gltf::document::{Document, append};
use super::gltf::set_transform;
use super::limits::unpacking_room;
use crate::motion::own::Local;
use crate::{Error, Result};
use glam::{DAffine3, DQuat, DVec3};
use serde_json::json;

const DEEPEST_NODE: u32 = 4096;

/// Y-up and in metres. Each node has the number that ufbx gives it.
pub fn to_glb(bytes: &[u8], companions: &mut Companions) -> Result<Vec<u8>> {
    let scene = ufbx::load_memory(bytes, options(bytes.len())).map_err(described)?;
    let mut document = Document::empty();
    document.size = bytes.len();
    let rests = rests::of(&scene);
    for (node, &rest) in scene.nodes.iter().zip(&rests) {
        let mut described = json!({ "name": if node.is_root { "root" } else { &*node.element.name } });
        set_transform(&mut described, rest);
        node.children.iter().for_each(|child| _ = append(&mut described["children"], number(child).into()));
        document.push("nodes", described);
    }
    document.json["scenes"][0]["nodes"] = json!([number(&scene.root_node)]);
    materials::add_all(&mut document, &scene, companions);
    let morphed = meshes::add_all(&mut document, &scene)?;
    clips::add_all(&mut document, &scene, &rests, &morphed)?;
    let mut glb = Vec::new();
    document.pack(true, &mut glb)?;
    Ok(glb)
}

fn allocator(file_size: usize) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: unpacking_room(file_size), ..Default::default() }
}

fn options(file_size: usize) -> ufbx::LoadOpts<'static> {
    ufbx::LoadOpts {
        temp_allocator: allocator(file_size),
        result_allocator: allocator(file_size),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: DEEPEST_NODE,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        // glTF has neither a transform for a node's mesh alone, nor ways to inherit scale.
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        use_blender_pbr_material: true,
        generate_missing_normals: true,
        clean_skin_weights: true,
        ..Default::default()
    }
}

fn described(error: ufbx::Error) -> Error {
    match error.type_ {
        ufbx::ErrorType::UnrecognizedFileFormat => Error::new("this is not FBX"),
        ufbx::ErrorType::TruncatedFile => Error::new("the file is cut short"),
        ufbx::ErrorType::MemoryLimit => {
            Error::new("it unpacks to more than the limit for a file of its size")
        }
        _ => Error::new(format_args!("it is not FBX, or is damaged: {}", error.description.to_lowercase())),
    }
}

fn number(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

fn vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

fn rotation(rotation: ufbx::Quat) -> DQuat {
    DQuat::from_vec4(
        glam::DVec4::new(rotation.x, rotation.y, rotation.z, rotation.w).normalize_or(glam::DVec4::W),
    )
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

fn local(node: &ufbx::Node) -> Local {
    let own = node.local_transform;
    Local { translation: vector(own.translation), rotation: rotation(own.rotation), scale: vector(own.scale) }
}
