//! Materials: as files mean them, as they are drawn, and through every format.

use crate::desk::*;
use glam::{Vec2, Vec3, Vec4};
use serde_json::{Value, json};
use withy::mesh::{Alpha, Material, Mesh};
use withy::render::{Backdrop, Gpu, Look, Quality, Renderer, raster};
use withy::scene::{Camera, Stage, View};

/// Each map of these materials is this row, unless they name the second image, which is one blue texel.
const ROW: [[u8; 4]; 2] = [RED, [0, 255, 0, 90]];

fn with_material(material: Value, sampler: Value) -> String {
    square_gltf(json!({
        "images": [{ "uri": data_uri(&png(&ROW)) }, { "uri": data_uri(&png(&[[128, 128, 255, 255]])) }],
        "samplers": [sampler],
        "textures": [{ "source": 0, "sampler": 0 }, { "source": 1 }],
        "materials": [material],
    }))
}

/// One glTF for each thing that a material can have, with the word that names its loss.
fn cases() -> Vec<(&'static str, String)> {
    let base = |members: Value| {
        let mut surface = json!({ "metallicFactor": 0, "roughnessFactor": 0.55 });
        surface.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        json!({ "doubleSided": true, "pbrMetallicRoughness": surface })
    };
    let plain = |mut material: Value, members: Value| {
        material.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        with_material(material, json!({}))
    };
    let mapped = |used: Value| base(json!({ "baseColorTexture": used }));
    let textured = || mapped(json!({ "index": 0 }));
    let moved =
        |transform: Value| json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
    let tiled = || mapped(moved(json!({ "scale": [2.5, 1], "offset": [-0.6, 0] })));
    let bare = || base(json!({}));
    let clear = || base(json!({ "baseColorFactor": [0.2, 0.4, 1, 0.3] }));
    vec![
        ("colours", plain(base(json!({ "baseColorFactor": [0.8, 0.1, 0.2, 1] })), json!({}))),
        ("textures", plain(textured(), json!({}))),
        (
            "textures",
            plain(
                base(json!({ "baseColorFactor": [0.5, 0.1, 1, 1], "baseColorTexture": { "index": 0 } })),
                json!({}),
            ),
        ),
        ("textures", plain(mapped(json!({ "index": 0, "texCoord": 1 })), json!({}))),
        (
            "textures",
            plain(
                mapped(moved(json!({ "scale": [2, 3], "rotation": 0.7, "offset": [0.1, 0.3] }))),
                json!({}),
            ),
        ),
        ("transparency", plain(clear(), json!({ "alphaMode": "BLEND" }))),
        ("transparency", plain(textured(), json!({ "alphaMode": "BLEND" }))),
        ("alpha", plain(textured(), json!({ "alphaMode": "MASK" }))),
        ("alpha", plain(textured(), json!({ "alphaMode": "MASK", "alphaCutoff": 0.8 }))),
        ("emission", plain(clear(), json!({ "emissiveFactor": [1, 0.5, 0] }))),
        (
            "emission",
            plain(
                clear(),
                json!({ "emissiveFactor": [1, 0.5, 0], "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 4 } } }),
            ),
        ),
        (
            "emission",
            plain(
                tiled(),
                json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": moved(json!({ "scale": [3, 2], "offset": [0.2, 0.1] })) }),
            ),
        ),
        (
            "lie differently|textures|emission",
            plain(
                textured(),
                json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0, "texCoord": 1 } }),
            ),
        ),
        ("unlit", plain(textured(), json!({ "extensions": { "KHR_materials_unlit": {} } }))),
        (
            "occlusion",
            plain(clear(), json!({ "occlusionTexture": { "index": 0, "texCoord": 1, "strength": 0.7 } })),
        ),
        ("normal maps|textures", plain(bare(), json!({ "normalTexture": { "index": 1, "scale": 0.5 } }))),
        ("metalness", plain(base(json!({ "metallicFactor": 0.8 })), json!({}))),
        ("roughness", plain(base(json!({ "roughnessFactor": 0.1 })), json!({}))),
        (
            "roughness maps|textures",
            plain(base(json!({ "metallicRoughnessTexture": { "index": 0 } })), json!({})),
        ),
        ("culling", plain(bare(), json!({ "doubleSided": false }))),
        ("samplers|textures", with_material(textured(), json!({ "magFilter": 9728 }))),
        ("samplers|textures", with_material(tiled(), json!({ "wrapS": 33648 }))),
        ("clamping|textures", with_material(tiled(), json!({ "wrapS": 33071, "wrapT": 33071 }))),
    ]
}

/// All that a material does to the square's first triangle, as numbers.
fn effect(mesh: &Mesh) -> Vec<f32> {
    let material = mesh.material_of(0);
    let alpha = mesh.alpha_in_effect()(material);
    let mut numbers =
        vec![material.metallic, material.roughness, material.unlit.into(), material.one_sided.into()];
    numbers.push(material.normal_map.as_ref().map_or(0.0, |_| material.normal_strength));
    numbers.push(material.finish_map.is_some().into());
    for step in 0..40 {
        let weights = Vec3::new(1.0 - step as f32 / 41.0, step as f32 / 61.5, step as f32 / 123.0);
        let color = mesh.color(material, mesh.triangles[0], weights);
        let cover = match alpha {
            Alpha::Opaque => 1.0,
            Alpha::Mask(cutoff) => f32::from(color.w >= cutoff),
            Alpha::Blend => color.w,
        };
        numbers.extend(color.with_w(cover).to_array());
        numbers.extend(mesh.emission(material, mesh.triangles[0], weights).to_array());
        numbers.push(mesh.openness(material, mesh.triangles[0], weights));
    }
    numbers
}

#[test]
fn each_property_of_a_material_survives_each_format_or_its_loss_is_named() {
    let desk = Desk::new();
    desk.put("other.obj", "v 5 0 0\nv 6 0 0\nv 5 1 0\nf 1 2 3\n");
    for (nth, (words, gltf)) in cases().into_iter().enumerate() {
        let wanted = effect(desk.put("m.gltf", gltf).load("m.gltf").mesh());
        for format in ["glb", "withy", "obj", "ply", "3mf", "stl"] {
            let said = desk.run(&format!("m.gltf other.obj -o a.{format}"));
            let back = withy::format::open(&desk.path(&format!("a.{format}"))).unwrap().0;
            let survives = effect(&back.rig(0).mesh).iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 0.01);
            let is_named = words.split('|').any(|word| said.contains(word));
            assert!(survives || is_named, "case {nth} in {format}: {said}");
            assert!(survives || !["glb", "withy"].contains(&format), "case {nth} in {format}");
        }
    }
}

fn from_the_front(stage: &Stage) -> View {
    let camera = Camera { azimuth: 0.0, elevation: 0.0, ..Camera::default() };
    let mut view = View { camera, size: Vec2::splat(96.0) };
    view.camera.frame(&stage.outline(), 1.0);
    view
}

#[test]
fn the_rasterizers_draw_each_property_alike_and_otherwise_than_the_rest() {
    let desk = Desk::new();
    let mut renderer = Renderer::new(&Gpu::shared().unwrap());
    let mut seen = Vec::new();
    for (nth, (words, gltf)) in cases().into_iter().enumerate() {
        let stage = Stage::of(desk.put("m.gltf", gltf).load("m.gltf")).unwrap();
        let view = from_the_front(&stage);
        for backdrop in [Backdrop::Clear, Backdrop::Light] {
            let on_gpu =
                renderer.picture(&stage, &view, &Look { backdrop, ..Look::new(Quality::Plain) }).unwrap();
            let on_cpu = raster::draw(&stage, &view, backdrop);
            let differing =
                on_gpu.pixels().zip(on_cpu.pixels()).filter(|(a, b)| (0..4).any(|c| a[c].abs_diff(b[c]) > 5));
            assert!(differing.count() < 96 * 2, "case {nth} on {backdrop:?}");
        }
        let full = renderer.picture(&stage, &view, &Look::new(Quality::Full)).unwrap();
        assert!(!seen.contains(&full) || words == "culling", "case {nth} shows nothing new");
        seen.push(full);
    }
}

#[test]
fn of_two_panes_the_nearer_is_in_front_whichever_comes_first() {
    let pane = |name: &str, z: f32| {
        format!("v -1 -1 {z}\nv 1 -1 {z}\nv 1 1 {z}\nv -1 1 {z}\nusemtl {name}\nf -4 -3 -2 -1\n")
    };
    let desk = Desk::new();
    desk.put("m.mtl", "newmtl red\nKd 1 0 0\nd 0.8\nnewmtl green\nKd 0 1 0\nTr 0.2\n");
    let mut renderer = Renderer::new(&Gpu::shared().unwrap());
    for panes in [pane("red", 0.1) + &pane("green", 0.0), pane("green", 0.0) + &pane("red", 0.1)] {
        let stage = Stage::of(desk.put("m.obj", panes).load("m.obj")).unwrap();
        let view = from_the_front(&stage);
        for picture in [
            raster::draw(&stage, &view, Backdrop::Light),
            renderer.picture(&stage, &view, &Look::new(Quality::Full)).unwrap(),
        ] {
            let [red, green, blue, _] = picture[(40, 44)].0;
            assert!(red / 2 > green && green > blue + 15 && blue > 4, "{red} {green} {blue}");
        }
    }
}

#[test]
fn glass_a_lamp_and_their_names_survive_a_merge() {
    let desk = Desk::new();
    let mesh = |material: usize| json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "material": material }] });
    desk.put("tri.obj", "v 5 0 0\nv 6 0 0\nv 5 1 0\nf 1 2 3\n").put("glass.gltf", square_gltf(json!({
        "scenes": [{ "nodes": [0, 1, 2] }],
        "nodes": [{ "mesh": 0, "name": "pane" }, { "mesh": 1, "name": "lamp" }, { "camera": 0 }],
        "meshes": [mesh(0), mesh(1)],
        "materials": [{ "alphaMode": "BLEND", "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 1, 0.3] } }, { "emissiveFactor": [1, 1, 0] }],
    })));
    assert_says(&desk.run("glass.gltf tri.obj -o a.glb"), "cameras");
    let materials = &desk.gltf_json("a.glb")["materials"];
    assert_eq!(materials[0]["alphaMode"], "BLEND");
    assert_eq!(desk.load("a.glb").mesh().parts[0].material.color.w, 0.3);
    assert_eq!(materials[1]["emissiveFactor"], json!([1.0, 1.0, 0.0]));
    assert_eq!(part_names(desk.load("a.glb").mesh()), ["pane", "lamp", "tri"]);
}

#[test]
fn all_of_a_material_library_goes_into_a_glb() {
    let desk = Desk::new();
    desk.put("white.png", png(&[WHITE]))
        .put("n.png", png(&[[128, 128, 255, 255]]))
        .put("mask.png", png(&[[0, 0, 0, 255], WHITE]));
    let tiled =
        "map_Kd -s 4 2 1 -o 0.5 0.25 white.png\nmap_Bump -bm 0.5 n.png\nmap_d -s 4 2 -o 0.5 0.25 mask.png";
    desk.put(
        "m.mtl",
        format!("newmtl glass\nd 0.3\nnewmtl lamp\nKe 1 1 0\nnewmtl tiled\nKd 1 0 0\n{tiled}\n"),
    );
    let parts =
        ["glass", "lamp", "tiled"].map(|name| format!("o {name}\nusemtl {name}\nf 1/1 2/2 3/3\n")).concat();
    assert_eq!(
        desk.put("m.obj", TRIANGLE.replace("usemtl a\nf 1/1 2/2 3/3\n", &parts)).run("m.obj -o a.glb"),
        ""
    );
    let model = desk.load("a.glb");
    assert_eq!(part_names(model.mesh()), ["glass", "lamp", "tiled"]);
    let [glass, lamp, tiled] = [0, 1, 2].map(|nth| &model.mesh().parts[nth].material);
    assert_eq!((glass.alpha, glass.color.w), (Alpha::Blend, 0.3));
    assert_eq!(lamp.emission, Vec3::new(1.0, 1.0, 0.0));
    assert_eq!((tiled.alpha, tiled.color), (Alpha::CUTOUT, Vec4::new(1.0, 0.0, 0.0, 1.0)));
    assert_eq!((tiled.normal_map.is_some(), tiled.normal_strength), (true, 0.5));
    let map = tiled.texture.as_ref().unwrap();
    assert_eq!(map.image.pixels().map(|pixel| pixel[3]).collect::<Vec<_>>(), [0, 255]);
    // OBJ's (1, 0) goes to (4.5, 0.25), which is 0.75 from the top.
    assert_eq!(model.mesh().place_in_image(map.mapping, model.mesh().triangles[2][1]), Vec2::new(4.5, 0.75));
}

#[test]
fn a_material_library_means_what_its_exporter_meant() {
    let desk = Desk::new();
    let grey = |level: u8| [level, level, level, 255];
    desk.put("green.png", png(&[GREEN]))
        .put("smoke.png", png(&[grey(100); 4]))
        .put("ramp.png", png(&[0, 60, 120, 180].map(grey)));
    let material = |statements: &str| -> Material {
        let model = desk.put("m.mtl", format!("newmtl a\n{statements}")).put("m.obj", TRIANGLE).load("m.obj");
        model.mesh().parts[0].material.clone()
    };
    for opaque in ["Tr 1", "Tr 0", "d 1\nTr 0.5", "d 0"] {
        assert_eq!(material(opaque).alpha, Alpha::Opaque, "{opaque}");
    }
    assert_eq!(material("Tr 0.75").color.w, 0.25);
    assert_eq!(material("map_d smoke.png").alpha, Alpha::Blend);
    for stand_in in ["0 0 0", "0.64 0.64 0.64", "0.02 0.95 0"] {
        assert_eq!(material(&format!("Kd {stand_in}\nmap_Kd green.png")).color, Vec4::ONE, "{stand_in}");
    }
    assert_eq!(material("Ke 0 0 0\nmap_Ke green.png").emission, Vec3::ONE);
    // Heights that rise to the right face left.
    let [across, up, out, _] = material("bump ramp.png").normal_map.unwrap().image[(1, 0)].0;
    assert!(across < 128 && up == 128 && out > 250, "{across} {up} {out}");
}

#[test]
fn blenders_libraries_are_linear_and_a_missing_material_is_named() {
    let desk = Desk::new();
    let statements = "newmtl a\nKd 1 0.5 0.2\nKe 5 2.5 0\nKa 0.8 0.8 0.8\nillum 3\n";
    let material = |text: &str| {
        desk.put("m.mtl", text).put("m.obj", TRIANGLE).load("m.obj").mesh().parts[0].material.clone()
    };
    let gold = material(&format!("# Blender 5.0.1 MTL File: 'None'\n{statements}"));
    assert_eq!(
        (gold.color, gold.emission, gold.metallic),
        (Vec4::new(1.0, 0.5, 0.2, 1.0), Vec3::new(5.0, 2.5, 0.0), 0.8)
    );
    let other = material(statements);
    assert!(
        (other.color.y - 0.214).abs() < 1e-3 && other.emission.abs_diff_eq(Vec3::new(5.0, 1.07, 0.0), 1e-2)
    );
    assert_says(&desk.put("m.mtl", "newmtl b").run("info m.obj"), "does not have \"a\"");
}

#[test]
fn colours_stay_on_their_faces_and_corners() {
    let desk = Desk::new();
    desk.put("m.mtl", "newmtl r\nKd 1 0 0\nnewmtl b\nKd 0 0 1\n");
    desk.put("m.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nusemtl r\nf 1 2 3\nusemtl b\nf 1 3 4\n");
    let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nelement face 2\n\
        property list uchar int vertex_indices\nproperty list uchar float color\nend_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n\
        3 0 1 2 9 1 0 0 0 1 0 0 0 1\n3 0 2 3 9 0 0 1 1 0 0 0 1 0\n";
    desk.put("corners.ply", ply).run("m.obj -o faces.stl");
    let mut stl = desk.read("faces.stl");
    stl[132..134].copy_from_slice(&0xfc00u16.to_le_bytes());
    stl[182..184].copy_from_slice(&0x801fu16.to_le_bytes());
    desk.put("faces.stl", stl);
    let by_face = [[RED; 3], [BLUE; 3]];
    for (source, wanted) in [
        ("m.obj", by_face),
        ("faces.stl", by_face),
        ("corners.ply", [[RED, GREEN, BLUE], [BLUE, RED, GREEN]]),
    ] {
        for format in ["3mf", "ply", "obj", "glb"] {
            desk.run(&format!("{source} -o a.{format}"));
            assert_eq!(
                corner_colors(desk.load(&format!("a.{format}")).mesh()),
                wanted,
                "{source} to {format}"
            );
        }
    }
}

#[test]
fn white_vertices_leave_a_materials_colour_and_coloured_ones_are_not_darkened_by_a_default() {
    let desk = Desk::new();
    for (vertex, diffuse, wanted) in
        [("1 1 1", "1 0 0", RED), ("0 0 1", "0.75 0.75 0.75", BLUE), ("1 0 1", "1 1 0", RED)]
    {
        desk.put("m.mtl", format!("newmtl a\nKd {diffuse}\n"));
        desk.put(
            "m.obj",
            format!("v 0 0 0 {vertex}\nv 1 0 0 {vertex}\nv 0 1 0 {vertex}\nusemtl a\nf 1 2 3\n"),
        )
        .run("m.obj -o a.glb");
        assert_eq!(corner_colors(desk.load("a.glb").mesh()), [[wanted; 3]], "{vertex} under {diffuse}");
    }
}

#[test]
fn a_plain_part_beside_a_textured_one_keeps_its_colour_through_ply() {
    let desk = Desk::new();
    desk.put("green.png", png(&[GREEN])).put("m.mtl", "newmtl a\nmap_Kd green.png\nnewmtl red\nKd 1 0 0\n");
    desk.put("m.obj", format!("{TRIANGLE}v 1 1 0\nusemtl red\nf 2/1 4/1 3/1\n")).run("m.obj -o a.ply");
    desk.run("a.ply -o a.glb");
    assert_eq!(corner_colors(desk.load("a.glb").mesh()), [[GREEN; 3], [RED; 3]]);
}

#[test]
fn a_tint_on_a_white_texture_survives_obj_and_ply() {
    let desk = Desk::new();
    desk.put("white.png", png(&[WHITE])).put("red.gltf", square_gltf(json!({
        "images": [{ "uri": "white.png" }],
        "textures": [{ "source": 0 }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1], "baseColorTexture": { "index": 0 } } }],
    })));
    for format in ["obj", "ply"] {
        desk.run(&format!("red.gltf -o a.{format}"));
        desk.run(&format!("a.{format} -o a.glb"));
        assert_eq!(corner_colors(desk.load("a.glb").mesh())[0], [RED; 3], "{format}");
    }
}

#[test]
fn a_loss_of_morph_targets_is_called_that() {
    let desk = Desk::new();
    desk.put("m.gltf", square_gltf(json!({ "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": 0 }] }] }] })));
    assert_eq!(
        desk.run("m.gltf -o a.obj"),
        "withy: warning: this leaves out the source's own morph targets\n"
    );
    assert_eq!(desk.run("m.gltf -o a.glb"), "");
}

#[test]
fn each_library_has_its_own_images_and_takes_all_of_them_along() {
    let desk = Desk::new();
    desk.put("a/m.mtl", "newmtl a\nmap_Kd skin.png\nrefl -type cube_top x.png\nrefl -type cube_left y.png")
        .put("b/m.mtl", "newmtl b\nmap_Kd skin.png");
    desk.put("a/skin.png", png(&[RED]))
        .put("b/skin.png", png(&[BLUE]))
        .put("a/x.png", png(&[GREEN]))
        .put("a/y.png", png(&[WHITE]));
    desk.put("m.obj", format!("mtllib a/m.mtl b/m.mtl\n{TRIANGLE}usemtl b\nf 3/1 2/1 1/1\n"))
        .put("out/keep", "")
        .run("m.obj -o m.withy");
    for source in ["m.obj", "m.withy"] {
        desk.run(&format!("{source} -o out/m.obj"));
        let model = desk.load("out/m.obj");
        assert_eq!(corner_colors(model.mesh()), [[RED; 3], [BLUE; 3]]);
        assert_eq!((model.source.companions.len(), model.warnings), (6, vec![]));
    }
}
