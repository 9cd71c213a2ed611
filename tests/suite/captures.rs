//! Motion from one body on another: BVH as tools write it, and the clips of glTF and FBX files.

use crate::desk::{Desk, assert_says};
use crate::gaits::footing;
use crate::support::*;
use glam::{EulerRot, Quat, Vec3, vec3};
use withy::format;
use withy::motion::{Animation, Gait, Pace};
use withy::scene::Stage;

const FRAMES: usize = 21;
const SECONDS_APART: f32 = 0.05;

/// A person in a T, who squats while the left forearm comes forward and up. Its fields are how a tool writes that.
#[derive(Clone, Copy)]
pub struct Capture {
    order: EulerRot,
    /// From a Y-up world to the file's, with its unit.
    axes: Quat,
    unit: f32,
    places: Places,
    has_names: bool,
    starts_in_a_t: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Places {
    OnRoot,
    Whole,
    Changes,
}

impl Default for Capture {
    fn default() -> Self {
        Self {
            order: EulerRot::ZXY,
            axes: Quat::IDENTITY,
            unit: 100.0,
            places: Places::OnRoot,
            has_names: true,
            starts_in_a_t: false,
        }
    }
}

/// Each joint's depth, name and offset. Those with no name are ends.
fn joints() -> Vec<(usize, String, Vec3)> {
    let mut joints = vec![(0, "Hips".to_owned(), Vec3::ZERO)];
    let mut chain = |depth: usize, side: &str, sign: f32, links: &[(&str, Vec3)]| {
        for (nth, (name, offset)) in links.iter().enumerate() {
            let name = if name.is_empty() { String::new() } else { format!("{side} {name}").trim().into() };
            joints.push((depth + nth, name, *offset * vec3(sign, 1.0, 1.0)));
        }
    };
    let sides = [("Left", 1.0), ("Right", -1.0)];
    let leg = [
        ("Thigh", vec3(0.1, 0.0, 0.0)),
        ("Shin", Vec3::Y * -0.45),
        ("Foot", Vec3::Y * -0.45),
        ("", vec3(0.0, -0.08, 0.15)),
    ];
    sides.iter().for_each(|&(side, sign)| chain(1, side, sign, &leg));
    chain(
        1,
        "",
        1.0,
        &[
            ("Spine", Vec3::Y * 0.1),
            ("Chest", Vec3::Y * 0.25),
            ("Neck", Vec3::Y * 0.2),
            ("Head", Vec3::Y * 0.1),
            ("", Vec3::Y * 0.2),
        ],
    );
    let arm = [
        ("Upper Arm", vec3(0.2, 0.15, 0.0)),
        ("Forearm", Vec3::X * 0.3),
        ("Hand", Vec3::X * 0.27),
        ("", Vec3::X * 0.15),
    ];
    sides.iter().for_each(|&(side, sign)| chain(3, side, sign, &arm));
    joints
}

/// The turn at a joint, at a share of the clip.
fn turn(name: &str, share: f32) -> Quat {
    match name.split_once(' ').unwrap_or(("", name)) {
        (_, "Thigh" | "Foot") => Quat::from_rotation_x(-0.8 * share),
        (_, "Shin") => Quat::from_rotation_x(1.6 * share),
        ("Left", "Upper Arm") => Quat::from_rotation_z(-1.0) * Quat::from_rotation_x(-0.6 * share),
        ("Left", "Forearm") => Quat::from_rotation_y(-1.4 * share),
        _ => Quat::IDENTITY,
    }
}

impl Capture {
    pub fn text(self) -> String {
        let place = |place: Vec3| {
            (self.axes * place * self.unit).to_array().map(|part| format!("{part:.5}")).join(" ")
        };
        let rotations: Vec<String> =
            format!("{:?}", self.order).chars().map(|axis| format!("{axis}rotation")).collect();
        let has_places = |depth: usize| depth == 0 || self.places != Places::OnRoot;
        let mut text = "HIERARCHY\n".to_owned();
        let mut open = 0;
        for (nth, (depth, name, offset)) in joints().into_iter().enumerate() {
            text += &"}\n".repeat(open - depth);
            open = depth + 1;
            let title = if self.has_names { name.clone() } else { format!("j{nth}") };
            let kind = if depth == 0 { "ROOT" } else { "JOINT" };
            let count = if has_places(depth) { "6 Xposition Yposition Zposition" } else { "3" };
            text += &match name.is_empty() {
                true => format!("End Site\n{{\nOFFSET {}\n", place(offset)),
                false => format!(
                    "{kind} {title}\n{{\nOFFSET {}\nCHANNELS {count} {}\n",
                    place(offset),
                    rotations.join(" ")
                ),
            };
        }
        text += &format!("{}MOTION\nFrames: {FRAMES}\nFrame Time: {SECONDS_APART}\n", "}\n".repeat(open));
        for frame in 0..FRAMES {
            let share = frame as f32 / (FRAMES - 1) as f32;
            for (depth, name, offset) in joints().into_iter().filter(|joint| !joint.1.is_empty()) {
                match (depth, self.places) {
                    (0, _) => text += &(place(Vec3::Y * (0.08 + 0.9 * (0.8 * share).cos())) + " "),
                    (_, Places::Whole) => text += &(place(offset) + " "),
                    (_, Places::Changes) => text += "0 0 0 ",
                    _ => {}
                }
                let own = if frame == 0 && self.starts_in_a_t { Quat::IDENTITY } else { turn(&name, share) };
                let angles: [f32; 3] = (self.axes * own * self.axes.conjugate()).to_euler(self.order).into();
                text += &angles.map(|angle| format!("{:.4} ", angle.to_degrees())).concat();
            }
            text += "\n";
        }
        text
    }
}

fn fitted(stage: &Stage, text: impl AsRef<[u8]>) -> withy::Result<Animation> {
    let desk = Desk::new();
    first(stage).fitted(stage.rig(0), &format::motion::load(desk.put("a.bvh", text).path("a.bvh"))?, 0)
}

/// Where the bone that starts at a joint points, at a moment.
fn pointing(stage: &Stage, clip: &Animation, seconds: f32, limb: &str, joint: usize) -> Vec3 {
    let (puppet, limb) = (first(stage).puppet(stage.rig(0)), first(stage).limb_named(limb).unwrap());
    let [head, tail] = [joint, joint + 1]
        .map(|joint| puppet.joint_place(&clip.sample(seconds).unwrap(), limb, joint).unwrap());
    (tail - head).normalize()
}

#[test]
fn limbs_point_as_the_performers_do_from_another_rest_pose() {
    for stage in [format::person().unwrap(), walker()] {
        let clip = fitted(&stage, Capture::default().text()).unwrap();
        let upper = turn("Left Upper Arm", 1.0);
        for (limb, joint, wanted) in [
            ("arm.L", 0, upper * Vec3::X),
            ("arm.L", 1, upper * turn("Left Forearm", 1.0) * Vec3::X),
            ("arm.R", 1, -Vec3::X),
            ("leg.L", 0, Quat::from_rotation_x(-0.8) * -Vec3::Y),
            ("leg.R", 1, Quat::from_rotation_x(0.8) * -Vec3::Y),
        ] {
            let degrees = pointing(&stage, &clip, 1.0, limb, joint).angle_between(wanted).to_degrees();
            assert!(degrees < 7.0, "{limb} {joint}: {degrees}");
        }
        let footing = footing(&stage, &clip);
        assert!(footing.slide.max(footing.sink) < 0.01 && footing.down > 0.99, "{footing:?}");
    }
}

#[test]
fn every_way_of_writing_a_capture_gives_the_same_motion() {
    let (stage, plain) = (walker(), Capture::default());
    let text = plain.text();
    let z_up = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let orders = [EulerRot::XYZ, EulerRot::XZY, EulerRot::YXZ, EulerRot::YZX, EulerRot::ZYX]
        .map(|order| Capture { order, ..plain });
    let others = [
        Capture { axes: z_up, ..plain },
        Capture { axes: z_up, has_names: false, ..plain },
        Capture { unit: 0.45, has_names: false, ..plain },
        Capture { places: Places::Whole, ..plain },
        Capture { places: Places::Changes, ..plain },
    ];
    let spellings = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(' ', "\t"),
        text.replace("\n{", " {").replace('\n', " \n\n"),
        text.replace("Frames: ", "Frames:").replace("Time: 0.", "time : ."),
        text.replace("rotation", "Rotation").replace("End Site", "End site"),
        text.replace('.', ","),
        format!("\u{feff}{}", text.trim_end()),
    ];
    let frames = |text: &str| {
        let clip = fitted(&stage, text).unwrap();
        [0.0, 0.52, 1.0].map(|seconds| stage.rig(0).posed(&clip.sample(seconds).unwrap()).positions).concat()
    };
    for (nth, variant) in orders.into_iter().chain(others).map(Capture::text).chain(spellings).enumerate() {
        assert!(gap(&frames(&variant), &frames(&text)) < 0.002, "variant {nth}");
    }
}

#[test]
fn a_first_frame_for_calibration_is_passed_over() {
    let stage = walker();
    let clip = fitted(&stage, Capture { starts_in_a_t: true, ..Capture::default() }.text()).unwrap();
    assert!(pointing(&stage, &clip, 0.0, "arm.L", 0).y < -0.8);
}

#[test]
fn a_cut_or_miscounted_file_has_its_line_named() {
    let text = Capture::default().text();
    let lines: Vec<&str> = text.lines().collect();
    let (last, line_of) =
        (lines.len(), |start: &str| 1 + lines.iter().position(|line| line.starts_with(start)).unwrap());
    for (damaged, line, words) in [
        (lines[..last - 3].join("\n"), last - 3, "ends after 18 frames"),
        (text[..text.len() - 60].into(), last, "frame 21 has"),
        (text.replace("Frames: 21", "Frames: 19"), last - 1, "promises 19, and there are 21"),
        (lines[..10].join("\n"), 10, "cut short"),
        (text.replacen("CHANNELS 3", "CHANNELS 4", 1), line_of("CHANNELS 3"), "promises 4"),
        (text.replacen("CHANNELS 3", "CHANNELS 2", 1), line_of("CHANNELS 3"), "\"Yrotation\" stands where"),
        (text.replacen("}\nMOTION", "\nMOTION", 1), line_of("MOTION"), "no closing brace"),
        (text.replace("Time: 0.05", "Time: 0"), line_of("Frame Time"), "cannot last"),
        (text.replace("Time: 0.05", "Time: 500"), line_of("Frame Time"), "the limit is"),
        (format!("{} x", text.trim_end()), last, "\"x\" is not a number"),
    ] {
        let error = fitted(&walker(), damaged).unwrap_err().to_string();
        assert_says(&error, &format!("a.bvh: line {line}: "));
        assert_says(&error, words);
    }
}

#[test]
fn a_walk_comes_alike_from_glb_fbx_and_blenders_bvh() {
    let stage = format::person().unwrap();
    let source = first(&walker()).clips().next().unwrap().clone();
    for file in ["walker.glb", "walker.fbx", "walker.bvh"] {
        let clip = first(&stage)
            .fitted(stage.rig(0), &format::motion::load(motion_fixture(file)).unwrap(), 0)
            .unwrap();
        let footing = footing(&stage, &clip);
        assert!(clip.looped, "{file}");
        assert!(footing.slide.max(footing.sink) < 0.01 && footing.down > 0.5, "{file}: {footing:?}");
        // Each leg is in the air then. On the floor, planting bends it as far as its own sole needs.
        for (seconds, limb) in [(0.8, "leg.L"), (0.3, "leg.R"), (0.6, "arm.L")] {
            let [own, theirs] = [(&stage, &clip), (&walker(), &source)]
                .map(|(stage, clip)| pointing(stage, clip, seconds, limb, 0));
            let degrees = own.angle_between(theirs).to_degrees();
            assert!(degrees < 6.0, "{file}: {limb} is {degrees}° out");
        }
    }
}

#[test]
fn a_gallop_that_was_made_in_place_travels_at_the_speed_of_its_feet() {
    let (desk, creature) = (Desk::new(), format::creature().unwrap());
    let gallop = first(&creature).gait(creature.rig(0), Gait::new(Pace::Run)).unwrap();
    save(&changed(&creature, |object| object.add_clip(gallop.clone())), &desk.path("a.glb"));
    let clip = first(&creature)
        .fitted(creature.rig(0), &format::motion::load(desk.path("a.glb")).unwrap(), 0)
        .unwrap();
    assert!((clip.ground_speed() / gallop.ground_speed() - 1.0).abs() < 0.15, "{}", clip.ground_speed());
    let footing = footing(&creature, &clip);
    assert!(footing.slide.max(footing.sink) < 0.01 && footing.down > 0.15, "{footing:?}");
}

#[test]
fn the_command_line_fits_a_motion_in_place_and_refuses_another_kind() {
    let desk = Desk::new();
    desk.put("walk.bvh", std::fs::read(motion_fixture("walker.bvh")).unwrap());
    desk.put("man.ply", std::fs::read(model_path("person.ply")).unwrap());
    let ahead = |more: &str| {
        desk.run(&format!("man.ply --auto-rig --motion walk.bvh --time 1 {more} -o a.ply"));
        desk.load("a.ply").rig.bounds().center().z
    };
    assert!(ahead("") > 1.0);
    assert!(ahead("--in-place").abs() < 0.2);
    assert_says(&desk.ending_in(1, "man.ply --motion walk.bvh -o a.glb"), "--auto-rig");
    assert_says(&desk.ending_in(1, "walk.bvh -o a.glb"), "--motion");
    assert_says(
        &desk.ending_in(1, "--motion walk.bvh -o a.glb"),
        "the clip is of a person, and the model is an animal on four legs",
    );
}

#[test]
fn a_figure_faces_its_own_way_unless_it_is_to_face_as_the_performer_does() {
    let (desk, creature) = (Desk::new(), format::creature().unwrap());
    let (object, rig) = (first(&creature), creature.rig(0));
    let turned = changed(&creature, |turned| {
        turned.add_clip(object.gait(rig, Gait::new(Pace::Walk)).unwrap());
        turned.placement.rotation = Quat::from_rotation_y(std::f32::consts::PI);
    });
    save(&turned, &desk.path("a.glb"));
    let motion = format::motion::load(desk.path("a.glb")).unwrap();
    let ahead = |clip: Animation| {
        let [start, end] = [0.0, clip.duration()].map(|seconds| clip.sample(seconds).unwrap().root.shift);
        (end - start).normalize().dot(object.skeleton.body.unwrap().forward).round()
    };
    let clips = [object.fitted(rig, &motion, 0), object.fitted_as_performed(rig, &motion, 0)];
    assert_eq!(clips.map(|clip| ahead(clip.unwrap())), [1.0, -1.0]);
}
