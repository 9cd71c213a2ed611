//! Every parser, on seeded mutations of good files. `WITHY_FUZZ_SECONDS` runs each for that long, on new seeds.

use crate::desk::{Desk, data_uri, image_file, packed_fixture, plain_ktx, png, zipped};
use crate::packed::{TETRAHEDRON, model_xml, painted_xml};
use crate::support::*;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use withy::format::{self, Export, ExportOptions, pose_file, project};
use withy::mesh::Texture;
use withy::recipe::Recipe;
use withy::scene::{Format, Stage};

const WORDS: [&str; 34] = [
    "0",
    "-1",
    "1",
    "2",
    "3",
    "4",
    "99",
    "4294967295",
    "18446744073709551615",
    "1e38",
    "1e-38",
    "1e300",
    "nan",
    "inf",
    "0.5",
    "\n",
    "\r",
    " ",
    "/",
    "\\\n",
    "#",
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    "\"",
    ",",
    "null",
    "[]",
    "{}",
    "\u{feff}",
    "树",
];

fn mutated(seeds: &[Vec<u8>], random: &mut Random) -> Vec<u8> {
    let mut bytes = seeds[random.random_range(0..seeds.len())].clone();
    for _ in 0..random.random_range(1..4) {
        let (at, word) =
            (random.random_range(0..=bytes.len()), WORDS[random.random_range(0..WORDS.len())].as_bytes());
        let end = (at + random.random_range(0..12)).min(bytes.len());
        let digit = at + bytes[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
        let number = digit
            ..digit
                + bytes[digit..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
        let (place, new) = match random.random_range(0..12) {
            0..6 => (number, WORDS[random.random_range(0..15)].as_bytes().to_vec()),
            6 => (at..end, word.to_vec()),
            7 => (at..at, word.to_vec()),
            8 => (at..end, Vec::new()),
            9 => (at..end, (at..end).map(|_| random.random()).collect()),
            10 => (at..at, bytes[random.random_range(0..=at)..].iter().take(40).copied().collect()),
            _ => (at..bytes.len(), Vec::new()),
        };
        bytes.splice(place, new);
    }
    bytes
}

/// `read` says whether it accepted its input; some must be, and some not.
fn fuzz(name: &str, seeds: &[Vec<u8>], runs: usize, read: impl Fn(&[u8]) -> bool) {
    let time =
        std::env::var("WITHY_FUZZ_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let mut random =
        Random::seed_from_u64(time.map_or(1, |_| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()));
    assert!(seeds.iter().all(|seed| read(seed)));
    let (start, mut verdicts) = (Instant::now(), [0; 2]);
    while time.map_or(verdicts[0] + verdicts[1] < runs, |time| start.elapsed() < time) {
        let bytes = mutated(seeds, &mut random);
        let Ok(accepted) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&bytes))) else {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("find.{name}"));
            std::fs::write(&path, bytes).unwrap();
            panic!("the input is in {}", path.display());
        };
        verdicts[usize::from(accepted)] += 1;
    }
    println!("{name}: {} refused, {} accepted", verdicts[0], verdicts[1]);
    assert!(verdicts[0] > 0 && verdicts[1] > 0);
}

/// What is read is also moved and written back, since writers parse the source again.
fn fuzz_model(format: Format, mut seeds: Vec<Vec<u8>>, stage: &Stage) {
    let folder = tempfile::tempdir().unwrap();
    let [source, target] =
        ["source", "target"].map(|name| folder.path().join(name).with_extension(format.extension()));
    save(stage, &source);
    seeds.push(std::fs::read(&source).unwrap());
    let (options, count) = (
        ExportOptions { height: Some(2.0), bake: true, ..ExportOptions::default() },
        std::cell::Cell::new(0),
    );
    fuzz(format.extension(), &seeds, 3000, |bytes| {
        let Ok(model) = format::parse(bytes.to_vec(), format, &source) else { return false };
        assert!(model.mesh().is_sound());
        if count.replace(count.get() + 1) % 8 == 0 {
            let _ = Export::new(&Stage::of(model).unwrap(), format, &options)
                .and_then(|export| export.save(&target));
        }
        true
    });
}

fn stick() -> Stage {
    let text = "wood = tubes\nsides = 3\nleaf = none\naxiom: FF[+F]";
    let mut stick = plant(Recipe { text: text.into(), ..Recipe::default() });
    stick.pose.wind.strength = 1.0;
    Stage::of(stick).unwrap()
}

#[test]
fn obj() {
    let text = "mtllib source.mtl\no a\nv 0 0 0 1 0 0\nv 2 0 0\nv 2 2 0\nv 1 0.5 0\nv 0 2 1\nvt 0 0\nvt 1 1\nvn 0 0 1\ng b\nusemtl bark\ns 1\nf 1/1/1 2/2/1 3/1/1 4/2/1 5/1/1\nf -1 -2 -3\nl 1 2\n";
    fuzz_model(Format::Obj, vec![text.into()], &stick());
}

/// Saves what was read in one of the formats, a different one each time.
fn save_somehow(model: withy::scene::Model, desk: &Desk, count: &std::cell::Cell<usize>) {
    assert!(model.mesh().is_sound());
    let nth = count.replace(count.get() + 1);
    if let Some(format) = Format::ALL.get(nth % 16) {
        let options = ExportOptions::default();
        let stage = Stage::of(model).unwrap();
        let export = Export::new(&stage, *format, &options).unwrap();
        export.losses();
        let _ = export.save(&desk.path(&format!("target.{}", format.extension())));
    }
}

#[test]
fn mtl() {
    let desk = Desk::new();
    desk.put("a b.png", png(&[[9, 99, 200, 255], [0; 4]])).put("x.png", png(&[[99, 99, 99, 255], [255; 4]]));
    let text = "newmtl a\nKd 0.5 0.2 1\nKe 2 1 0\nNs 10\nd 0.5\nTr 0.1\nPr 0.2\nmap_Kd -s 2 1 1 -o 0.5 -clamp on a b.png\nmap_d -s 3 x.png\nbump -bm 2 x.png\nmap_Ks x.png\nnewmtl b\nKd 0.5\n";
    let count = Default::default();
    fuzz("mtl", &[text.into()], 500, |bytes| {
        let model = desk.put("a.mtl", bytes).put("a.obj", crate::desk::TRIANGLE).load("a.obj");
        let is_whole = model.warnings.is_empty();
        save_somehow(model, &desk, &count);
        is_whole
    });
}

/// A checksum would catch every change to the zip, so mostly its members are changed and packed again.
#[test]
fn threemf() {
    let sets = r#"<t:trianglesets><t:triangleset name="a"><t:ref index="0"/><t:refrange startindex="1" endindex="2"/></t:triangleset></t:trianglesets></mesh>"#;
    let assembly = r#"<object id="2"><components><component objectid="1"/><component objectid="7" p:path="/b.model" transform="-1 0 0 0 1 0 0 0 1 2 0 0"/></components></object>"#;
    let objects =
        format!(r#"<object id="1" name="a">{}</object>{assembly}"#, TETRAHEDRON.replace("</mesh>", sets));
    let root = model_xml(r#"unit="inch""#, &objects, r#"<item objectid="2"/><item objectid="1"/>"#);
    let config = r#"<config><object id="1"><volume firstid="0" lastid="1"/><volume firstid="2" lastid="3"><metadata key="volume_type" value="x"/></volume></object></config>"#;
    let painted = painted_xml();
    let image = png(&[[255; 4]]);
    let members = [
        ("3D/3dmodel.model", root.as_bytes()),
        ("b.model", painted.as_bytes()),
        ("Metadata/Slic3r_PE_model.config", config.as_bytes()),
        ("3D/Textures/a.png", &image),
    ];
    // Each seed starts with its member's number, or else is the whole zip.
    let mut seeds: Vec<Vec<u8>> = (0..3).map(|nth| [&[nth as u8], members[nth].1].concat()).collect();
    seeds.push(zipped(&members));
    let desk = Desk::new();
    let count = Default::default();
    fuzz("3mf", &seeds, 2000, |bytes| {
        let mut members = members;
        let package = match bytes.split_first() {
            Some((&nth @ 0..3, member)) => {
                members[usize::from(nth)].1 = member;
                zipped(&members)
            }
            _ => bytes.to_vec(),
        };
        format::parse(package, Format::ThreeMf, &desk.path("a.3mf"))
            .map(|model| save_somehow(model, &desk, &count))
            .is_ok()
    });
}

/// A GLB's lengths would catch most changes, so its JSON or its data is changed and the two are joined again.
fn fuzz_packed(name: &str) {
    let desk = Desk::new();
    let glb = packed_fixture(name);
    let mut json = desk.put(name, &glb).gltf_json(name);
    json["buffers"][0]["uri"] = "DATA".into();
    let json = json.to_string();
    let data = &glb[memchr::memmem::find(&glb, b"BIN\0").unwrap() + 4..];
    let count = Default::default();
    fuzz(name, &[json.clone().into(), data.into()], 1000, |bytes| {
        let gltf = match bytes.first() {
            Some(b'{') => String::from_utf8_lossy(bytes).replace("DATA", &data_uri(data)),
            _ => json.replace("DATA", &data_uri(&[bytes, &[0; 64]].concat())),
        };
        format::parse(gltf.into(), Format::Gltf, &desk.path("a.gltf"))
            .map(|model| save_somehow(model, &desk, &count))
            .is_ok()
    });
}

#[test]
fn draco() {
    fuzz_packed("draco.glb");
}

#[test]
fn meshopt() {
    fuzz_packed("meshopt.glb");
}

fn fuzz_image(name: &str, seeds: &[Vec<u8>]) {
    fuzz(name, seeds, 1000, |bytes| Texture::decode(bytes.to_vec()).is_ok());
}

fn stripes(format: image::ImageFormat) -> Vec<u8> {
    image_file(
        &(0..=255)
            .map(|level: u8| [level, level / 64 * 60, level.wrapping_mul(37), 255 - level])
            .collect::<Vec<_>>(),
        format,
    )
}

#[test]
fn webp() {
    fuzz_image("webp", &[stripes(image::ImageFormat::WebP), packed_fixture("lossy.webp")]);
}

#[test]
fn tiff() {
    fuzz_image("tiff", &[stripes(image::ImageFormat::Tiff), packed_fixture("lzw.tif")]);
}

#[test]
fn ktx2() {
    fuzz_image(
        "ktx2",
        &[packed_fixture("etc1s.ktx2"), packed_fixture("uastc.ktx2"), plain_ktx(&[[9; 4]; 3])],
    );
}

#[test]
fn ply() {
    let text = "ply\nformat ascii 1.0\ncomment TextureFile a.png\nelement vertex 4\nproperty float x\nproperty double y\nproperty short z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\nelement face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nproperty int texnumber\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n0 0 0 1 2 3\n2 0 0 1 2 3\n2 2 0 1 2 3\n0 2 1 1 2 3\n4 0 1 2 3 8 0 0 1 0 1 1 0 1 0\n3 0 1 3 0 0\n5 0 1 2 3 -1\n";
    fuzz_model(Format::Ply, vec![text.into()], &stick());
}

#[test]
fn stl() {
    fuzz_model(Format::Stl, vec!["solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 4 1\nendloop\nendfacet\nendsolid a\n".into()], &stick());
}

#[test]
fn gltf() {
    let text = r#"{"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[0,1]}],"nodes":[{"mesh":0,"scale":[-1,1,2],"weights":[0.5]},{"mesh":0,"matrix":[1,0,0,0,0,1,0,0,0,0,1,0,3,0,0,1]}],
        "meshes":[{"primitives":[{"mode":5,"material":0,"attributes":{"POSITION":0,"TEXCOORD_0":2},"targets":[{"POSITION":1}]}]}],"materials":[{"pbrMetallicRoughness":{"baseColorFactor":[1,1,1,1],"baseColorTexture":{"index":0}}}],"textures":[{"source":0}],"images":[{"bufferView":0}],
        "accessors":[{"bufferView":0,"byteOffset":0,"componentType":5121,"count":4,"type":"VEC3"},{"componentType":5121,"count":4,"type":"VEC3","sparse":{"count":1,"indices":{"bufferView":0,"componentType":5121},"values":{"bufferView":0,"byteOffset":4}}},{"bufferView":0,"componentType":5121,"normalized":true,"count":4,"type":"VEC2"}],
        "bufferViews":[{"buffer":0,"byteOffset":0,"byteLength":16,"byteStride":4}],"buffers":[{"byteLength":16,"uri":"data:;base64,AAAAAAIAAAAAAgAAAgIBAA=="}]}"#;
    let folder = tempfile::tempdir().unwrap();
    let still = stick().reposed(0.0, |_| Default::default());
    save(&still, &folder.path().join("a.glb"));
    fuzz_model(Format::Gltf, vec![text.into(), std::fs::read(folder.path().join("a.glb")).unwrap()], &still);
}

#[test]
fn gltf_rigs() {
    let desk = Desk::new();
    fuzz("rig.gltf", &[crate::own_rigs::flag_gltf().to_string().into()], 1500, |bytes| {
        let Ok(model) = format::parse(bytes.to_vec(), Format::Gltf, &desk.path("a.gltf")) else {
            return false;
        };
        let stage = changed(&Stage::of(model).unwrap(), |object| object.show_clip(Some(0))).at(0.7);
        assert!(stage.rig(0).is_sound());
        let keyed = changed(&stage, |object| {
            std::sync::Arc::make_mut(&mut object.animation).set_key(0.5, &Default::default())
        });
        let _ = Export::new(&keyed, Format::Glb, &ExportOptions::default())
            .and_then(|export| export.save(&desk.path("b.glb")));
        vertices(&stage, 0).positions.len() == stage.rig(0).mesh.positions.len()
    });
}

#[test]
fn fbx() {
    let desk = Desk::new();
    fuzz("fbx", &[std::fs::read(motion_fixture("walker.fbx")).unwrap()], 500, |bytes| {
        let model = format::parse(bytes.to_vec(), Format::Fbx, &desk.path("a.fbx"));
        model
            .map(|model| {
                vertices(&changed(&Stage::of(model).unwrap(), |object| object.show_clip(Some(0))), 0)
            })
            .is_ok()
    });
}

/// What is read is also put on a figure, as its numbers may be anything.
#[test]
fn bvh() {
    let (desk, stage) = (Desk::new(), walker());
    let seeds = [
        crate::captures::Capture::default().text().into(),
        std::fs::read(motion_fixture("walker.bvh")).unwrap(),
    ];
    fuzz("bvh", &seeds, 2000, |bytes| {
        let motion = format::motion::load(desk.put("a.bvh", bytes).path("a.bvh"));
        let clip = motion.and_then(|motion| first(&stage).fitted(stage.rig(0), &motion, 0));
        let posed = clip.map(|clip| stage.rig(0).posed(&clip.sample(0.3).unwrap()));
        posed.map(|posed| assert!(posed.positions.iter().all(|position| position.is_finite()))).is_ok()
    });
}

#[test]
fn pose_files_with_clips() {
    let stage = walker();
    let frames = "[[clip]]\nname = 'c'\n[clip.frames]\nseconds_apart = 0.5\nshifts = [[0, 0, 0], [0, 1, 0]]\ntravel = [[0, 0, 0], [1, 0, 0]]\n\
        track = [{ limb = 'neck', joint = 1, turns = [[0, 0, 0, 1], [0, 1, 0, 1]] }]\n";
    fuzz("toml", &[format!("{}{frames}", crate::clips::CLIPS).into()], 500, |bytes| {
        let Ok(posed) = pose_file::apply(&stage, 0, &String::from_utf8_lossy(bytes)) else { return false };
        first(&posed)
            .clips()
            .for_each(|clip| drop(posed.rig(0).posed(&clip.sample(0.4).unwrap_or_default())));
        pose_file::to_text(first(&posed), posed.rig(0)).is_ok()
    });
}

#[test]
fn pose_files_for_any_figure() {
    let stage = withy::format::person().unwrap();
    let text = r#"space = "figure"
kind = "person"
edit = [
  { op = "root", by = [0, -0.2, 0], axis = [1, 0, 0], degrees = 10 },
  { limb = "spine", op = "curve", axis = [0, 1, 0], degrees = 20 },
  { limb = "neck", op = "turn", joint = 1, axis = [0, 1, 0], degrees = 20 },
  { limb = "arm.L", op = "fold", degrees = 70 },
  { limb = "arm.R", op = "fist", amount = 0.5 },
  { limb = "leg.L", op = "reach", joint = 2, by = [0, 0.1, 0.3] },
  { op = "ground" },
]"#;
    fuzz("toml", &[text.into()], 500, |bytes| {
        pose_file::apply(&stage, 0, &String::from_utf8_lossy(bytes))
            .inspect(|posed| {
                assert!(vertices(posed, 0).positions.iter().all(|position| position.is_finite()))
            })
            .is_ok()
    });
}

#[test]
fn pose_files() {
    let text = "loop = true\n[[limb]]\nname = 'a'\njoints = [[0, 0.3, 0], [0, 1, 0], [0, 1.9, 0]]\nsoftness = [1, 2, 1]\nregion = { start = 'auto', strokes = [{ add = { from = [0, 2, 0], to = [0, 1, 0] } }] }\n\
        [[rigid]]\noutline = [[-1, 1.8, 0], [1, 1.8, 0], [0, 3, 0]]\nview = [0, 0, 1]\n[[edit]]\nlimb = 'a'\nop = 'reach'\nto = [1, 1, 0]\njoint = 2\n[[edit]]\nlimb = 'a'\nop = 'scale'\nalong = 2\nacross = [1, 2]\n\
        [[edit]]\nop = 'pull'\nat = [0, 1, 0]\nradius = 0.5\nby = [1, 0, 0]\n[[key]]\nseconds = 1\n[[key.edit]]\nlimb = 'a'\nop = 'turn'\njoint = 1\naxis = [1, 0, 0]\ndegrees = 30\n";
    let folder = tempfile::tempdir().unwrap();
    save(
        &Stage::of(plant(Recipe {
            text: "wood = tubes\nthickness = 0.05\nleaf = none\nstep = 0.2\naxiom: FFFFFFFFFF".into(),
            ..Recipe::default()
        }))
        .unwrap(),
        &folder.path().join("a.ply"),
    );
    let stage = format::open(&folder.path().join("a.ply")).unwrap().0;
    fuzz("toml", &[text.into()], 2000, |bytes| {
        pose_file::apply(&stage, 0, &String::from_utf8_lossy(bytes))
            .map(|posed| [vertices(&posed, 0), vertices(&posed.at(0.5), 0)])
            .is_ok()
    });
}

#[test]
fn grammars() {
    let texts = [
        "h = 2 in 1.0..4\nc = #aabbcc\nsteps = 3\nbow = 0.1\nfit = 2\ntriangles = 900\nleaf = heart\naxiom: ?(5)@(0.2)A(h)\nA(x) : x > 0.5 && !(x == 3) -> F(x)'[&(rand(9, 40))!A(x / 2)~(3, 1, 2)]/$A(if(x < 1, 2x, x ^ 0.5)) : 0.5\nA(x) -> {f+f.G+f}%F\n",
        "#define r 2 /* a */\n#ignore: +\nvariables : X F\nn=2, δ=30°\nstart : X\nrules : (X → F(r)[−X]X), (B → F_lFl)\nF=FF\nFl → F\n",
        "n = 4\nwood = lines\nfurrows = 0\naxiom: B(1)F[+F]F~\nignore: +\nB(a) < F > F -> B(a + 1)F|\nF -> F[-F] (0.5)\n",
    ];
    fuzz("txt", &texts.map(Into::into), 1000, |bytes| {
        let grown =
            withy::plant::grow(&Recipe { text: String::from_utf8_lossy(bytes).into(), ..Recipe::default() });
        grown.map(|grown| assert!(grown.rig.is_sound() && grown.rig.mesh.is_sound())).is_ok()
    });
}

#[test]
fn fractint_files() {
    let texts = [
        "A { ; x\nAngle 6\nAxiom c3F@IQ2[+X]\\30D|\nF=F<1-G!F\nX=/4.5M@.5X\n}\n",
        "b (3D) {\n.5 0 0 0 .5 0 0 0 .5 0 0 0 .4\n.5 0 0 0 .5 0 0 0 .5 1 2 3 .6 }\nc {\n.5 0 0 .5 1 0 .5\n0 .5 .5 0 0 1 .5\n}",
    ];
    fuzz("l", &texts.map(Into::into), 1000, |bytes| {
        let entries = [false, true]
            .map(|is_ifs| withy::fractal::fractint::entries(&String::from_utf8_lossy(bytes), is_ifs))
            .concat();
        let built = entries.into_iter().filter_map(|entry| {
            withy::fractal::build(&entry.recipe.with("level", 3.0).with("points", 1000.0)).ok()
        });
        built.map(|rig| assert!(rig.is_sound() && rig.mesh.is_sound())).count() > 0
    });
}

/// A checksum would catch every change to the zip, so its members are changed and packed again.
#[test]
fn projects() {
    let (folder, mut zip) = (
        tempfile::tempdir().unwrap(),
        zip::ZipArchive::new(std::fs::File::open(crate::projects::fixture()).unwrap()).unwrap(),
    );
    let member = |nth: usize| {
        let (mut entry, mut bytes) = (zip.by_index(nth).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().to_string(), bytes)
    };
    let members: Vec<(String, Vec<u8>)> =
        (0..zip::ZipArchive::new(std::fs::File::open(crate::projects::fixture()).unwrap()).unwrap().len())
            .map(member)
            .collect();
    // Each seed starts with its member's number; the manifest is there many times.
    let numbered = members.iter().enumerate().flat_map(|(nth, (name, bytes))| {
        vec![[&[nth as u8][..], bytes].concat(); if name.ends_with("json") { 20 } else { 1 }]
    });
    fuzz("withy", &numbered.collect::<Vec<_>>(), 500, |bytes| {
        let path = folder.path().join("a.withy");
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (nth, (name, own)) in members.iter().enumerate() {
            zip.start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
            zip.write_all(if bytes.first() == Some(&(nth as u8)) { &bytes[1..] } else { own }).unwrap();
        }
        std::fs::write(&path, zip.finish().unwrap().into_inner()).unwrap();
        project::load(&path).map(|(stage, _)| stage.at(0.5).outline()).is_ok()
    });
}
