//! What a model may pull in, and what a save gives away.

use crate::desk::*;
use serde_json::json;

const SECRET: &str = "the safe opens with 4711";

/// Saves `model` in every way that carries companions, and returns all the bytes that were written.
fn everything_saved(desk: &Desk, model: &str) -> Vec<u8> {
    std::fs::create_dir_all(desk.path("out")).unwrap();
    for extension in ["obj", "ply", "glb", "gltf", "3mf", "withy"] {
        desk.run(&format!("{model} -o out/a.{extension}"));
    }
    desk.run(&format!("out/a.withy -o out/again.{}", model.rsplit('.').next().unwrap()));
    desk.list("out").iter().flat_map(|name| desk.read(&format!("out/{name}"))).collect()
}

fn textured_gltf(uri: &str) -> String {
    square_gltf(json!({
        "images": [{ "uri": uri }],
        "textures": [{ "source": 0 }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
    }))
}

fn textured_ply(image: &str) -> String {
    format!(
        "ply\nformat ascii 1.0\ncomment TextureFile {image}\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        property float s\nproperty float t\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
    )
}

#[test]
fn a_file_that_is_no_image_goes_into_no_save() {
    for reference in ["../private/notes.txt", "../private/notes.png", "notes.txt", "notes.png"] {
        let models = [
            ("m.gltf", textured_gltf(reference)),
            ("m.gltf", square_gltf(json!({ "images": [{ "uri": reference }] }))),
            ("m.obj", format!("mtllib m.mtl\n{TRIANGLE}")),
            ("m.obj", format!("mtllib {reference}\n{TRIANGLE}")),
            (
                "m.obj",
                format!("mtllib gone.mtl /home/private/gone.mtl\n{}", TRIANGLE.replace("usemtl a", "")),
            ),
            ("m.ply", textured_ply(reference)),
        ];
        for (name, text) in models {
            let desk = Desk::new();
            desk.put(&format!("download/{reference}"), SECRET).put(&format!("download/{name}"), &text);
            desk.put("download/m.mtl", format!("newmtl a\nmap_Ks {reference}\nmap_Kd {reference}\n"));
            let saved = everything_saved(&desk, &format!("download/{name}"));
            assert!(!holds(&saved, SECRET), "{text}");
            assert!(!holds(&saved, "private"), "{text}");
        }
    }
}

#[test]
fn an_image_that_no_material_in_use_names_is_not_pulled_in() {
    let desk = Desk::new();
    desk.put("photo.png", png(&[RED]))
        .put("m.gltf", square_gltf(json!({ "images": [{ "uri": "photo.png" }] })));
    desk.put("m.obj", format!("mtllib m.mtl\n{TRIANGLE}"))
        .put("m.mtl", "newmtl a\nnewmtl unused\nmap_Kd photo.png\n");
    for model in ["m.gltf", "m.obj"] {
        assert!(!holds(&everything_saved(&desk, model), "IHDR"), "{model}");
    }
}

#[test]
fn a_buffer_comes_from_the_models_folder_or_below() {
    let desk = Desk::new();
    let data: Vec<u8> =
        bytemuck::cast_slice(&(0..42).map(|nth| (nth * nth % 7) as f32).collect::<Vec<_>>()).to_vec();
    desk.put("private/data.bin", &data).put("download/below/own.bin", &data);
    let with_buffer = |uri: &str| square_gltf(json!({ "buffers": [{ "byteLength": 168, "uri": uri }] }));
    desk.put("download/m.gltf", with_buffer("below/own.bin")).run("info download/m.gltf");
    let absolute = desk.path("private/data.bin").to_str().unwrap().replace('\\', "/");
    for uri in ["../private/data.bin", "below/../../private/data.bin", "%2E%2E/private/data.bin", &absolute] {
        assert_says(
            &desk.put("download/m.gltf", with_buffer(uri)).ending_in(1, "info download/m.gltf"),
            "outside the model's folder",
        );
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private/data.bin", desk.path("download/link.bin")).unwrap();
        let said = desk.put("download/m.gltf", with_buffer("link.bin")).ending_in(1, "info download/m.gltf");
        assert_says(&said, "outside the model's folder");
    }
}

#[test]
fn an_image_from_outside_is_named_and_shown_but_its_path_goes_nowhere() {
    for name in ["m.gltf", "m.obj", "m.ply"] {
        let desk = Desk::new();
        let image = desk.path("private/skin.png").to_str().unwrap().replace('\\', "/");
        let library = desk.path("private/m.mtl").to_str().unwrap().to_owned();
        desk.put("private/skin.png", png(&[GREEN]))
            .put("private/m.mtl", format!("# {SECRET}\nnewmtl a\nmap_Kd {image}\n"));
        desk.put("download/m.gltf", textured_gltf(&image)).put("download/m.ply", textured_ply(&image));
        desk.put("download/m.obj", format!("mtllib {library}\n{TRIANGLE}"));
        let model = format!("download/{name}");
        assert_says(
            &desk.run(&format!("info {model}")),
            "\"skin.png\" comes from outside the model's folder",
        );
        let saved = everything_saved(&desk, &model);
        for private in [desk.0.path().file_name().unwrap().to_str().unwrap(), "private", "download", SECRET] {
            assert!(!holds(&saved, private), "{name}: {private}");
        }
        assert_eq!(
            corner_colors(desk.load(&format!("out/again{}", &name[1..])).mesh())[0],
            [GREEN; 3],
            "{name}"
        );
    }
}

#[test]
fn a_project_still_guards_the_source_that_it_does_not_name() {
    let desk = Desk::new();
    desk.put("scans/m.obj", TRIANGLE).run("scans/m.obj -o a.withy");
    assert!(!holds(&desk.read("a.withy"), "scans"));
    desk.run("a.withy -o b.withy");
    assert_says(&desk.ending_in(1, "b.withy -o scans/m.obj"), "one of the inputs");
    desk.run("b.withy -o m.obj");
}
