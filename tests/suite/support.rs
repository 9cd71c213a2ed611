//! Small shapes, and hands for the editor.

use glam::{Vec2, Vec3};
use std::path::{Path, PathBuf};
use std::process::{Command as Process, Output};
use std::sync::Arc;
use withy::editor::{Button, Command, Editor, Keys, Level, Tool};
use withy::format::{self, Export, ExportOptions, pose_file};
use withy::mesh::{Mesh, Vertices, shapes};
use withy::recipe::Recipe;
use withy::rig::{Edit, LimbId, Pose, Rig, Skeleton};
use withy::scene::{Format, Object, Shape, Stage};

pub const LIMB: LimbId = LimbId(0);
pub const TUBE_RADIUS: f32 = 0.2;

/// From y = −2 to y = 4.
pub fn tube() -> Mesh {
    shapes::tube(
        &(0..=150).map(|ring| Vec3::Y * (ring as f32 / 25.0 - 2.0)).collect::<Vec<_>>(),
        TUBE_RADIUS,
        16,
    )
}

/// With a root at the origin, a knee at y = 2 and a tip at y = 4.
pub fn with_limb(mesh: Mesh) -> Arc<Rig> {
    bound(mesh, &[&[0.0, 2.0, 4.0].map(|y| Vec3::Y * y)])
}

pub fn bound(mesh: Mesh, limbs: &[&[Vec3]]) -> Arc<Rig> {
    let mut skeleton = Skeleton::default();
    limbs.iter().for_each(|joints| _ = skeleton.add_limb("limb", joints.to_vec()));
    Arc::new(Rig::new(Arc::new(mesh)).bind(&skeleton).unwrap())
}

pub fn pose(rig: &Rig, edits: &[Edit]) -> Pose {
    let mut pose = Pose::default();
    edits.iter().for_each(|&edit| pose.apply(rig, LIMB, edit).unwrap());
    pose
}

pub fn knee(degrees: f32) -> Edit {
    Edit::Turn { joint: 1, rotation: Vec3::Z * degrees.to_radians() }
}

/// The greatest distance between like-numbered points.
pub fn gap(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|point| point.is_finite()));
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

/// The least and the greatest ratio of an edge's posed length to its length at rest.
pub fn strain(mesh: &Mesh, posed: &[Vec3]) -> (f32, f32) {
    let edges = mesh
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
        .map(|edge| edge.map(|end| end as usize));
    let ratios =
        edges.map(|[a, b]| posed[a].distance(posed[b]) / mesh.positions[a].distance(mesh.positions[b]));
    ratios
        .filter(|ratio| ratio.is_finite())
        .fold((f32::MAX, 0.0), |(low, high), ratio| (low.min(ratio), high.max(ratio)))
}

/// Fails if an edge is squashed or stretched by more than a crisp joint needs to.
#[track_caller]
pub fn assert_unstrained(mesh: &Mesh, posed: &[Vec3], what: impl std::fmt::Debug) {
    let (squash, stretch) = strain(mesh, posed);
    assert!(squash > 0.08 && stretch < 2.3, "{what:?}: {squash} to {stretch}");
}

pub fn model_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("models").join(name)
}

pub fn motion_fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/motion").join(name)
}

/// A small person with a rig and a walk of its file's own.
pub fn walker() -> Stage {
    format::open(&motion_fixture("walker.glb")).unwrap().0
}

/// The stage with its first object changed.
pub fn changed(stage: &Stage, change: impl FnOnce(&mut Object)) -> Stage {
    let mut scene = stage.scene().clone();
    change(&mut scene.objects[0]);
    stage.rebuilt(scene).unwrap()
}

pub fn first(stage: &Stage) -> &Object {
    &stage.scene().objects[0]
}

pub fn clip_names(stage: &Stage) -> Vec<&str> {
    first(stage).clips().map(|clip| clip.title()).collect()
}

/// The first object's vertices at a moment of one of its clips.
pub fn frame_of(stage: &Stage, clip: &str, seconds: f32) -> Vec<Vec3> {
    let playing = first(stage).showing(Some(first(stage).clip_named(clip).unwrap()));
    stage.rig(0).posed(&playing.pose_at(seconds)).positions
}

/// The greatest distance from a point of either set to the nearest of the other.
pub fn shape_gap(a: &[Vec3], b: &[Vec3]) -> f32 {
    let nearest = |point: &Vec3, others: &[Vec3]| {
        others.iter().map(|other| other.distance(*point)).fold(f32::MAX, f32::min)
    };
    a.iter().map(|point| nearest(point, b)).chain(b.iter().map(|point| nearest(point, a))).fold(0.0, f32::max)
}

pub fn bare(name: &str) -> Stage {
    format::open(&model_path(&format!("{name}.ply"))).unwrap().0
}

/// One of the project's models with its limbs, and with `edits` as in a pose file.
pub fn rigged(name: &str, edits: &str) -> Stage {
    let limbs = std::fs::read_to_string(model_path(&format!("{name}.toml"))).unwrap();
    pose_file::apply(&bare(name), 0, &format!("{limbs}\n{edits}")).unwrap()
}

pub fn vertices(stage: &Stage, index: usize) -> Vertices {
    stage.rig(index).posed(&stage.scene().objects[index].pose)
}

pub fn plant(recipe: Recipe) -> Object {
    Object::generated(Shape::Plant(Arc::new(recipe)))
}

pub fn fractal(recipe: Recipe) -> Object {
    Object::generated(Shape::Fractal(Arc::new(recipe)))
}

pub fn sapling() -> Object {
    plant(withy::plant::species("birch").unwrap().with("triangles", 3000.0).with("age", 0.3))
}

pub fn save(stage: &Stage, path: &Path) -> withy::format::Report {
    Export::new(stage, Format::of(path).unwrap(), &ExportOptions::default()).unwrap().save(path).unwrap()
}

/// Runs the program in `folder`, with no display. Words are parted by blanks.
pub fn withy(folder: &Path, words: &str) -> Output {
    let mut program = Process::new(env!("CARGO_BIN_EXE_withy"));
    program
        .args(words.split(' ').filter(|word| !word.is_empty()))
        .current_dir(folder)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap()
}

pub struct Hands(pub Editor);

impl std::ops::Deref for Hands {
    type Target = Editor;
    fn deref(&self) -> &Editor {
        &self.0
    }
}

impl std::ops::DerefMut for Hands {
    fn deref_mut(&mut self) -> &mut Editor {
        &mut self.0
    }
}

impl Hands {
    /// Looking at the front.
    pub fn on(stage: Stage) -> Self {
        let mut hands = Self(Editor::new(stage, None, Vec2::new(1000.0, 720.0)));
        hands.press_key(Command::LookFrom(0.0, 0.0));
        hands
    }

    pub fn press_key(&mut self, command: Command) {
        assert!(self.can(command), "{command:?}");
        self.run(command);
        self.settle();
    }

    /// Where a point of the selected model is seen.
    pub fn place(&self, point: Vec3) -> Vec2 {
        self.view.project(self.selected_object().unwrap().world_from_model().transform_point3(point)).unwrap()
    }

    pub fn click(&mut self, place: Vec2) {
        self.drag(&[place]);
    }

    pub fn hold(&mut self, path: &[Vec2]) {
        self.point_at(Some(path[0]), Keys::default());
        self.press(path[0], Button::Left, Keys::default());
        path.iter().for_each(|&place| self.point_at(Some(place), Keys::default()));
    }

    pub fn drag(&mut self, path: &[Vec2]) {
        self.hold(path);
        self.release();
        self.settle();
    }

    pub fn add_limb(&mut self, points: &[Vec3]) -> LimbId {
        self.press_key(Command::Use(Tool::AddLimb));
        points.iter().for_each(|&point| self.click(self.place(point)));
        self.press_key(Command::Confirm);
        self.selected_limb().unwrap_or_else(|| panic!("{:?}", self.notices)).0
    }

    pub fn tip_place(&self, limb: LimbId) -> Vec2 {
        (0..20).filter_map(|joint| self.joint_place(limb, joint)).next_back().unwrap()
    }

    pub fn drag_tip(&mut self, limb: LimbId, by: Vec2) {
        let from = self.tip_place(limb);
        self.drag(&[from, from + by / 2.0, from + by]);
    }

    pub fn errors(&self) -> Vec<&str> {
        self.notices
            .iter()
            .filter(|notice| notice.level == Level::Error)
            .map(|notice| notice.text.as_str())
            .collect()
    }
}
