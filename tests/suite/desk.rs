//! A folder with a user's files in it, and small files to put there.

use crate::support::withy;
use base64::Engine;
use glam::{DVec3, Vec3};
use serde_json::{Value, json};
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;
use withy::mesh::{Mesh, bytes_from_linear};
use withy::scene::Model;

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const WHITE: [u8; 4] = [255; 4];
pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl a\nf 1/1 2/2 3/3\n";

pub struct Desk(pub tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The names in a folder, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs the program, which must succeed, and returns what it said.
    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        self.ending_in(0, words)
    }

    #[track_caller]
    pub fn ending_in(&self, status: i32, words: &str) -> String {
        let output = withy(self.0.path(), words);
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "{words}: {said}");
        said
    }

    #[track_caller]
    pub fn load(&self, name: &str) -> Model {
        withy::format::load(self.path(name)).unwrap()
    }

    /// The lowest and highest corner of a model, in its file's coordinates.
    pub fn corners(&self, name: &str) -> [DVec3; 2] {
        let model = self.load(name);
        [model.rig.bounds().min, model.rig.bounds().max].map(|corner| corner.as_dvec3() + model.origin)
    }

    pub fn gltf_json(&self, name: &str) -> Value {
        let bytes = self.read(name);
        let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
        serde_json::from_slice(&bytes[20..20 + length]).unwrap()
    }
}

#[track_caller]
pub fn assert_says(said: &str, words: &str) {
    assert!(said.contains(words), "{words:?} is not in {said:?}");
}

#[track_caller]
pub fn assert_near(found: DVec3, wanted: [f64; 3], tolerance: f64) {
    assert!(found.abs_diff_eq(wanted.into(), tolerance), "{found} is not {wanted:?}");
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

/// An image of one row.
pub fn image_file(texels: &[[u8; 4]], format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbaImage::from_raw(texels.len() as u32, 1, texels.concat())
        .unwrap()
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

pub fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    image_file(texels, image::ImageFormat::Png)
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(bytes)
    )
}

/// A glTF of the unit square, with two sets of UVs that run opposite ways. `changes` replace its members.
pub fn square_gltf(changes: Value) -> String {
    let corners = [[0.0f32, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let numbers = [
        corners.map(|[x, y]| [x, y, 0.0]).concat(),
        corners.concat(),
        corners.map(|[x, y]| [1.0 - x, y]).concat(),
    ]
    .concat();
    let accessor = |offset: usize, kind: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 6, "type": kind });
    let mut gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 2 }, "material": 0 }] }],
        "materials": [{}],
        "accessors": [accessor(0, "VEC3"), accessor(72, "VEC2"), accessor(120, "VEC2")],
        "bufferViews": [{ "buffer": 0, "byteLength": 168 }],
        "buffers": [{ "byteLength": 168, "uri": data_uri(bytemuck::cast_slice(&numbers)) }],
    });
    gltf.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    gltf.to_string()
}

/// A box as OBJ statements, which may follow any others.
pub fn box_obj(low: [f64; 3], size: [f64; 3]) -> String {
    let corner = |nth: usize| {
        [0, 1, 2].map(|axis| (low[axis] + size[axis] * (nth >> axis & 1) as f64).to_string()).join(" ")
    };
    let faces = [[1, 3, 4, 2], [5, 6, 8, 7], [1, 2, 6, 5], [3, 7, 8, 4], [1, 5, 7, 3], [2, 4, 8, 6]];
    let faces =
        faces.map(|face| format!("f {}\n", face.map(|corner: i32| (corner - 9).to_string()).join(" ")));
    (0..8).map(|nth| format!("v {}\n", corner(nth))).chain(faces).collect()
}

pub fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default().compression_level(Some(2))).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn unzipped(zip: &[u8], name: &str) -> String {
    let mut text = String::new();
    zip::ZipArchive::new(Cursor::new(zip)).unwrap().by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}

/// The sRGB colour at a place in a triangle.
pub fn color_at(mesh: &Mesh, triangle: usize, weights: Vec3) -> [u8; 4] {
    bytes_from_linear(mesh.color(mesh.material_of(triangle), mesh.triangles[triangle], weights))
}

/// The colour of each corner of each triangle.
pub fn corner_colors(mesh: &Mesh) -> Vec<[[u8; 4]; 3]> {
    (0..mesh.triangles.len())
        .map(|triangle| Vec3::AXES.map(|weights| color_at(mesh, triangle, weights)))
        .collect()
}

pub fn part_names(mesh: &Mesh) -> Vec<&str> {
    mesh.named_parts().iter().map(|named| named.name).collect()
}

pub fn packed_fixture(name: &str) -> Vec<u8> {
    std::fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/packed").join(name)).unwrap()
}

/// A KTX2 file of one row of plain pixels. It lacks the description of its format, which withy does not read.
pub fn plain_ktx(texels: &[[u8; 4]]) -> Vec<u8> {
    const R8G8B8A8_SRGB: u32 = 43;
    let header = [R8G8B8A8_SRGB, 1, texels.len() as u32, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let level = [104, 4 * texels.len() as u64, 4 * texels.len() as u64];
    [
        b"\xABKTX 20\xBB\r\n\x1A\n",
        bytemuck::cast_slice(&header),
        bytemuck::cast_slice(&level),
        texels.as_flattened(),
    ]
    .concat()
}
