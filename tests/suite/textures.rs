//! The kinds of image file that textures come in.

use crate::desk::*;
use image::ImageFormat;
use serde_json::json;
use withy::mesh::Texture;

const ROW: [[u8; 4]; 2] = [RED, [0, 255, 0, 90]];

#[test]
fn textures_come_in_webp_tiff_and_ktx2() {
    for format in [ImageFormat::WebP, ImageFormat::Tiff] {
        assert_eq!(Texture::decode(image_file(&ROW, format)).unwrap().image.into_raw(), ROW.concat());
    }
    assert_eq!(Texture::decode(plain_ktx(&ROW)).unwrap().image.into_raw(), ROW.concat());
    for name in ["etc1s.ktx2", "uastc.ktx2"] {
        let image = Texture::decode(packed_fixture(name)).unwrap().image;
        for (place, wanted) in
            [((2, 2), [220, 20, 20, 255]), ((13, 2), [20, 20, 220, 255]), ((13, 13), [20, 20, 220, 0])]
        {
            assert!(
                image[place].0.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) < 12),
                "{name}: {:?}",
                image[place]
            );
        }
    }
    // glTF has no TIFF, so one that it names has to be converted.
    let desk = Desk::new();
    desk.put("a.tif", image_file(&[GREEN], ImageFormat::Tiff)).put(
        "m.gltf",
        square_gltf(json!({
            "images": [{ "uri": "a.tif" }],
            "textures": [{ "source": 0 }],
            "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        })),
    );
    desk.run("m.gltf -o a.glb");
    assert_eq!(desk.gltf_json("a.glb")["images"][0]["mimeType"], "image/png");
    assert_eq!(corner_colors(desk.load("a.glb").mesh())[0], [GREEN; 3]);
}

#[test]
fn an_image_that_boasts_or_is_cut_short_is_refused() {
    let files = [
        image_file(&ROW, ImageFormat::WebP),
        image_file(&ROW, ImageFormat::Tiff),
        plain_ktx(&ROW),
        packed_fixture("uastc.ktx2"),
    ];
    for file in files {
        assert!(Texture::decode(file[..file.len() / 2].to_vec()).is_err());
    }
    let mut wide = plain_ktx(&ROW);
    wide[20..24].copy_from_slice(&70_000u32.to_le_bytes());
    assert_says(&Texture::decode(wide.clone()).unwrap_err().to_string(), "past the limit");
    wide[20..28].copy_from_slice(bytemuck::bytes_of(&[16_000u32; 2]));
    let desk = Desk::new();
    desk.put("a.ktx2", &wide)
        .put("b.ktx2", &wide)
        .put("m.mtl", "newmtl a\nmap_Kd a.ktx2\nmap_Ke b.ktx2")
        .put("m.obj", TRIANGLE);
    assert_says(&desk.run("info m.obj"), "512000000 pixels are past the limit");
    let mut swollen = packed_fixture("uastc.ktx2");
    swollen[96..104].copy_from_slice(&(1u64 << 40).to_le_bytes());
    assert_says(&Texture::decode(swollen).unwrap_err().to_string(), "unpacks to more");
}
