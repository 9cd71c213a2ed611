//! 3MF, Draco and meshopt: what they hold, and what they may not ask for.

use crate::desk::*;
use glam::Vec3;
use serde_json::json;
use std::path::Path;
use withy::mesh::{Mesh, corners};
use withy::scene::{Format, Model};

pub const TETRAHEDRON: &str = r#"<mesh><vertices><vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/><vertex x="0" y="0" z="1"/></vertices>
<triangles><triangle v1="0" v2="2" v3="1"/><triangle v1="0" v2="1" v3="3"/><triangle v1="0" v2="3" v3="2"/><triangle v1="1" v2="2" v3="3"/></triangles></mesh>"#;

pub fn model_xml(header: &str, resources: &str, items: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><model {header}><resources>{resources}</resources><build>{items}</build></model>"#
    )
}

fn parse(bytes: Vec<u8>, format: Format) -> withy::Result<Model> {
    withy::format::parse(bytes, format, Path::new("nowhere/model"))
}

fn parse_3mf(xml: &str) -> withy::Result<Model> {
    parse(zipped(&[("3D/3dmodel.model", xml.as_bytes())]), Format::ThreeMf)
}

/// Every kind of property, on a triangle each.
pub fn painted_xml() -> String {
    let groups = r##"<basematerials id="1"><base name="ruby" displaycolor="#FF000000"/><base name="sky" displaycolor="#0000ff"/></basematerials>
        <m:colorgroup id="2"><m:color color="#FF0000"/><m:color color="#00FF00FF"/><m:color color="#0000FF"/></m:colorgroup>
        <m:texture2d id="3" path="/3D/Textures/a.png" filter="nearest"/><m:texture2dgroup id="4" texid="3"><m:tex2coord u="0.75" v="0.5"/></m:texture2dgroup>
        <m:compositematerials id="5" matid="1" matindices="0 1"><m:composite values="0 0.4"/></m:compositematerials>
        <m:multiproperties id="6" pids="1 2"><m:multi pindices="0 1"/></m:multiproperties>"##;
    let properties = [
        "",
        r#"pid="2" p1="0" p2="1" p3="2""#,
        r#"pid="5" p1="0""#,
        r#"pid="6" p1="0""#,
        r#"pid="4" p1="0""#,
    ];
    let triangles = properties.map(|own| format!(r#"<triangle v1="0" v2="1" v3="2" {own}/>"#)).concat();
    let mesh =
        format!("{}<triangles>{triangles}</triangles></mesh>", TETRAHEDRON.split_once('\n').unwrap().0);
    model_xml(
        "",
        &format!(r#"{groups}<object id="7" pid="1" pindex="0">{mesh}</object>"#),
        r#"<item objectid="7"/>"#,
    )
}

#[test]
fn a_3mf_is_built_from_its_items_components_units_and_other_files() {
    let header = r#"unit="inch" requiredextensions="p" xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06""#;
    let assembly = r#"<object id="1" name="pair &amp; more"><components><component p:path="/3D/Objects/part%20one.model" objectid="1"/>
        <component p:path="/3D/Objects/part%20one.model" objectid="1" transform="-1 0 0 0 1 0 0 0 1 -1 0 0"/></components></object>"#;
    let root = model_xml(
        header,
        assembly,
        r#"<item objectid="1"/><item objectid="1" transform="2 0 0 0 2 0 0 0 2 0 10 0"/>"#,
    );
    let part = model_xml(r#"unit="inch""#, &format!(r#"<object id="1">{TETRAHEDRON}</object>"#), "");
    let start = r#"<Relationships><Relationship Target="/3D/Root.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;
    let desk = Desk::new();
    desk.put(
        "m.3mf",
        zipped(&[
            ("_rels/.rels", start.as_bytes()),
            ("3D/root.model", root.as_bytes()),
            ("3D/Objects/part one.model", part.as_bytes()),
        ]),
    );
    desk.run("m.3mf -o again.3mf");
    for name in ["m.3mf", "again.3mf"] {
        assert_near(desk.corners(name)[0], [-4.0 * 25.4, 0.0, 0.0], 1e-4);
        assert_near(desk.corners(name)[1], [2.0 * 25.4, 12.0 * 25.4, 2.0 * 25.4], 1e-4);
        let model = desk.load(name);
        // The mirrored ones are right side out too.
        assert!((model.mesh().area_and_volume().1 / 25.4f64.powi(3) - 18.0 / 6.0).abs() < 1e-5);
        assert_eq!(
            part_names(model.mesh()),
            ["pair & more", "pair & more.2", "pair & more.3", "pair & more.4"]
        );
    }
    assert_eq!(unzipped(&desk.read("again.3mf"), "3D/3dmodel.model").matches("<item ").count(), 2);
}

#[test]
fn a_3mf_has_its_materials_colours_mixtures_layers_and_textures() {
    let package =
        zipped(&[("3D/3dmodel.model", painted_xml().as_bytes()), ("3D/Textures/a.png", &png(&[RED, GREEN]))]);
    let model = parse(package, Format::ThreeMf).unwrap();
    assert_eq!(
        corner_colors(model.mesh()),
        [[RED; 3], [RED, GREEN, BLUE], [BLUE; 3], [GREEN; 3], [GREEN; 3]]
    );
    assert_eq!(model.mesh().parts[0].material.name, "ruby");
}

#[test]
fn a_slicers_names_are_read_and_its_modifiers_are_not_shown() {
    let objects = format!(r#"<object id="1">{TETRAHEDRON}</object>"#);
    let prusa = r#"<config><object id="1"><metadata type="object" key="name" value="boat"/>
        <volume firstid="0" lastid="2"><metadata key="name" value="hull"/><metadata key="volume_type" value="ModelPart"/></volume>
        <volume firstid="3" lastid="3"><metadata key="volume_type" value="SupportBlocker"/></volume></object></config>"#;
    let assembly = r#"<object id="3"><components><component objectid="1"/><component objectid="2"/></components></object>"#;
    let bambu = r#"<config><object id="3"><metadata key="name" value="boat"/><part id="1" subtype="normal_part"><metadata key="name" value="hull"/></part>
        <part id="2" subtype="modifier_part"/></object></config>"#;
    for (model, config, text, triangles) in [
        (model_xml("", &objects, r#"<item objectid="1"/>"#), "Metadata/Slic3r_PE_model.config", prusa, 3),
        (
            model_xml(
                "",
                &format!("{objects}{}{assembly}", objects.replacen('1', "2", 1)),
                r#"<item objectid="3"/>"#,
            ),
            "Metadata/model_settings.config",
            bambu,
            4,
        ),
    ] {
        let desk = Desk::new();
        let model = desk
            .put("m.3mf", zipped(&[("3D/3dmodel.model", model.as_bytes()), (config, text.as_bytes())]))
            .load("m.3mf");
        assert_eq!((part_names(model.mesh()), model.mesh().triangles.len()), (vec!["hull"], triangles));
        assert_says(&model.warnings[0], "modifiers");
        assert_says(&desk.run("m.3mf -o a.3mf"), "slicer settings");
    }
}

/// Whether each edge between two of the file's vertices has one face each way.
fn is_manifold(mesh: &Mesh) -> bool {
    let triangles = mesh.triangles.iter().map(|triangle| triangle.map(|vertex| mesh.original(vertex)));
    let edges: Vec<[u32; 2]> = triangles.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let distinct: std::collections::HashSet<&[u32; 2]> = edges.iter().collect();
    distinct.len() == edges.len() && edges.iter().all(|&[a, b]| distinct.contains(&[b, a]))
}

#[test]
fn cubes_that_touch_stay_two_manifolds_whatever_they_were_read_from() {
    let desk = Desk::new();
    for second in [[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [1.0, 0.0, 0.0], [0.0, -1.0, 1.0]] {
        desk.put("cubes.obj", box_obj([0.0; 3], [1.0; 3]) + &box_obj(second, [1.0; 3]));
        // An STL shares every corner, and a GLB none at a hard edge.
        for through in ["obj", "stl", "glb"] {
            desk.run(&format!("cubes.obj -o through.{through}"));
            desk.run(&format!("through.{through} -o a.3mf"));
            let model = desk.load("a.3mf");
            assert!(is_manifold(model.mesh()), "{second:?} through {through}");
            assert_eq!(
                (model.mesh().original_count(), model.mesh().triangles.len()),
                (16, 24),
                "{second:?} through {through}"
            );
        }
    }
}

#[test]
fn a_3mf_turns_a_solid_right_side_out_and_leaves_a_sheet_as_it_is() {
    let desk = Desk::new();
    desk.put("sheet.obj", "v 0 -1 0\nv 0 -1 1\nv 1 -1 0\nf 1 2 3\n").run("sheet.obj -o a.3mf");
    assert_eq!(desk.load("a.3mf").mesh().normals[0], Vec3::Z);
    desk.put("inward.obj", box_obj([0.0; 3], [-0.01, 0.01, 0.01])).run("inward.obj -o a.3mf");
    assert!((desk.load("a.3mf").mesh().area_and_volume().1 - 1000.0).abs() < 1e-2);
}

#[test]
fn a_broken_3mf_or_a_bomb_is_refused_with_its_cause() {
    let whole =
        model_xml("", &format!(r#"<object id="1">{TETRAHEDRON}</object>"#), r#"<item objectid="1"/>"#);
    let nested = |leaf: &str, levels: usize| {
        let level = |id: usize| {
            format!(
                r#"<object id="{id}"><components>{}</components></object>"#,
                format!(r#"<component objectid="{}"/>"#, id - 1).repeat(10)
            )
        };
        let objects: String = (2..=levels + 1).map(level).collect();
        model_xml(
            "",
            &format!(r#"<object id="1">{leaf}</object>{objects}"#),
            &format!(r#"<item objectid="{}"/>"#, levels + 1),
        )
    };
    let heavy = TETRAHEDRON
        .replace("<triangles>", &format!("<triangles>{}", r#"<triangle v1="0" v2="2" v3="1"/>"#.repeat(500)));
    for (xml, cause) in [
        (whole[..whole.len() - 30].to_owned(), "3D/3dmodel.model: line 2: its XML is"),
        (whole.replace(r#"v3="3""#, r#"v3="4""#), "names vertex 4"),
        (whole.replace(r#"x="1""#, r#"x="NaN""#), "not a finite number"),
        (whole.replace(r#"objectid="1""#, r#"objectid="9""#), "the object 9"),
        (whole.replace("<model ", r#"<model unit="furlong""#), "furlong"),
        (
            whole.replace(
                "<model ",
                r#"<model requiredextensions="b" xmlns:b="http://a/beamlattice/2017/02""#,
            ),
            "beamlattice",
        ),
        (nested(r#"<components><component objectid="1"/></components>"#, 1), "hold themselves"),
        (nested(TETRAHEDRON, 30), "a million components"),
        (nested(&heavy, 5), "the limit for a file of its size"),
        ("<a>".repeat(500), "nest over"),
    ] {
        assert_says(&parse_3mf(&xml).unwrap_err().to_string(), cause);
    }
    let mut package = zipped(&[("3D/3dmodel.model", whole.as_bytes())]);
    assert_says(
        &parse(package[..package.len() / 2].to_vec(), Format::ThreeMf).unwrap_err().to_string(),
        "not a whole zip",
    );
    let unpacked_size = memchr::memmem::rfind(&package, b"PK\x01\x02").unwrap() + 24;
    package[unpacked_size..][..4].copy_from_slice(&3_000_000_000u32.to_le_bytes());
    assert_says(
        &parse(package, Format::ThreeMf).unwrap_err().to_string(),
        "the limit for a file of its size",
    );
}

/// The three fixtures are one rigged plant: as it was, and as glTF-Transform and gltfpack compressed it.
#[test]
fn draco_and_meshopt_give_the_mesh_that_was_packed_and_save_with_its_skin() {
    let plain = parse(packed_fixture("plain.glb"), Format::Glb).unwrap();
    let middles = |mesh: &Mesh| -> Vec<(Vec3, Vec3)> {
        let mean = |values: &[Vec3], triangle| corners(values, triangle).iter().sum::<Vec3>() / 3.0;
        mesh.triangles
            .iter()
            .map(|&triangle| (mean(&mesh.positions, triangle), mean(&mesh.normals, triangle)))
            .collect()
    };
    let wanted = middles(plain.mesh());
    for name in ["draco.glb", "meshopt.glb"] {
        let desk = Desk::new();
        assert_says(&desk.put(name, packed_fixture(name)).run(&format!("{name} -o a.glb")), "compression");
        for model in [desk.load(name), desk.load("a.glb")] {
            assert_eq!(
                (model.mesh().triangles.len(), model.source.bones),
                (wanted.len(), plain.source.bones)
            );
            assert_eq!(model.mesh().uvs.len(), model.mesh().positions.len());
            for (position, normal) in middles(model.mesh()) {
                assert!(
                    wanted.iter().any(|own| own.0.distance(position) < 1e-3 && own.1.distance(normal) < 0.03),
                    "{name}: {position}"
                );
            }
        }
    }
}

#[test]
fn packed_data_that_is_cut_short_or_boasts_is_refused() {
    let desk = Desk::new();
    for (name, pointer, value, cause) in [
        ("draco.glb", "/accessors/0/count", 4_000_000_000u64, "limit"),
        ("draco.glb", "/bufferViews/1/byteLength", 200, "damaged"),
        ("meshopt.glb", "/bufferViews/0/extensions/EXT_meshopt_compression/count", 999_999_999, "limit"),
        ("meshopt.glb", "/bufferViews/0/extensions/EXT_meshopt_compression/byteLength", 40, "damaged"),
    ] {
        let bytes = packed_fixture(name);
        assert_says(
            &parse(bytes[..bytes.len() - 100].to_vec(), Format::Glb).unwrap_err().to_string(),
            "cut short",
        );
        let mut json = desk.put(name, &bytes).gltf_json(name);
        let binary = memchr::memmem::find(&bytes, b"BIN\0").unwrap() + 4;
        json["buffers"][0]["uri"] = data_uri(&bytes[binary..]).into();
        *json.pointer_mut(pointer).unwrap() = value.into();
        assert_says(&parse(json.to_string().into_bytes(), Format::Gltf).unwrap_err().to_string(), cause);
    }
}

#[test]
fn gpu_instances_are_all_shown_and_primitives_share_their_vertices() {
    let primitive = json!({ "attributes": { "POSITION": 0 } });
    let gltf = square_gltf(json!({
        "extensionsRequired": ["EXT_mesh_gpu_instancing"],
        "nodes": [{ "mesh": 0, "name": "tiles", "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } } }],
        "meshes": [{ "primitives": [primitive, primitive] }],
    }));
    let model = parse(gltf.into_bytes(), Format::Gltf).unwrap();
    assert_eq!((model.mesh().triangles.len(), model.mesh().original_count()), (24, 36));
    assert_eq!((model.rig.bounds().max, part_names(model.mesh())), (Vec3::new(2.0, 2.0, 0.0), vec!["tiles"]));
}
