//! Opening and saving, each as a job. A failure leaves the open work as it was.

use super::{Editor, Level, Tool};
use crate::format::{self, Export, ExportOptions, generated, motion, pose_file, project};
use crate::rig::Rig;
use crate::scene::{Camera, Format, Object, Scene, Stage};
use crate::{Error, Result};
use std::path::{Path, PathBuf};

const RECENT_FILES: usize = 10;

pub(super) fn name_of(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or_default().display()
}

fn load(paths: &[PathBuf]) -> Result<(Stage, Option<Camera>)> {
    format::open_all(paths).map(|(stage, camera)| (readied(stage), camera))
}

/// Welds what the first click would otherwise wait for.
pub(super) fn readied(stage: Stage) -> Stage {
    for (_, rig) in stage.objects().filter(|(object, _)| object.takes_limbs()) {
        rig.surface();
    }
    stage
}

impl Editor {
    /// The project file that the work is saved in, if it has one.
    pub fn project_path(&self) -> Option<&Path> {
        self.document.0.as_deref()
    }

    /// Says which files the stage came from: they become recent, and a lone project is where Save goes.
    pub fn came_from(&mut self, paths: &[PathBuf]) {
        paths.iter().for_each(|path| self.remember(path));
        if let [path] = paths {
            self.document.0 = project::is_project(path).then(|| path.clone());
        }
    }

    /// Starts again with an empty scene. The caller asks first about unsaved work.
    pub fn clear(&mut self) {
        self.start_on(Stage::default(), Some(Camera::default()));
    }

    /// Opens files in place of the work. The caller asks first about unsaved work.
    pub fn open(&mut self, paths: Vec<PathBuf>) {
        if paths.iter().any(|path| generated::is_fractint(path)) {
            return self.add_files(paths);
        }
        let Some(first) = paths.first() else { return };
        let (given_up, loaded) = (self.scene.clone(), paths.clone());
        self.spawn(
            format!("Opening {}", name_of(first)),
            move || load(&loaded),
            move |editor, (stage, camera)| {
                // What was done while it loaded was never given up.
                if editor.scene != given_up && !editor.scene.objects.is_empty() {
                    return editor.add_loaded(stage, &paths);
                }
                editor.start_on(stage, camera);
                editor.came_from(&paths);
            },
        );
    }

    /// Adds files to the scene; with none, the built-in creature. A Fractint file gives [`Self::entries`].
    pub fn add_files(&mut self, paths: Vec<PathBuf>) {
        let (loaded, first) = (paths.clone(), paths.first().cloned().unwrap_or_default());
        if generated::is_fractint(&first) {
            return self.spawn(
                "Reading".into(),
                move || generated::entries(&first),
                |editor, entries| editor.entries = entries,
            );
        }
        self.spawn(
            format!("Adding {}", name_of(&first)),
            move || load(&loaded),
            move |editor, (stage, _)| editor.add_loaded(stage, &paths),
        );
    }

    /// Takes files that were dropped on the window. A model replaces only an untouched built-in one.
    pub fn take_dropped(&mut self, paths: Vec<PathBuf>) {
        let (poses, others): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| format::has_extension(path, &["toml"]));
        let (motions, models): (Vec<_>, Vec<_>) = others.into_iter().partition(|path| motion::is_bvh(path));
        match &models[..] {
            [] => {}
            [path] if format::has_extension(path, &motion::EXTENSIONS) => {
                self.load_motion_or_model(path.clone())
            }
            _ if self.is_untouched_sample() => self.open(models),
            _ => self.add_files(models),
        }
        poses.into_iter().for_each(|path| self.load_pose(path));
        motions.into_iter().for_each(|path| self.load_motion(path));
    }

    pub(super) fn is_untouched_sample(&self) -> bool {
        let is_built_in =
            self.scene.objects.iter().all(|object| object.model().is_some_and(|model| model.is_built_in()));
        is_built_in && !self.has_unsaved_work() && self.document.0.is_none() && self.busy_with().is_none()
    }

    /// Opens a project that autosave left, as work that is not saved yet.
    pub fn recover(&mut self, path: PathBuf) {
        let loaded = path.clone();
        self.spawn(
            "Recovering".into(),
            move || load(&[loaded]),
            |editor, (stage, camera)| {
                editor.start_on(stage, camera);
                (editor.document.1, editor.recovered) = (Scene::default(), Some(path));
            },
        );
    }

    /// Saves the work as a project.
    pub fn save_project(&mut self, path: PathBuf) {
        self.end_step();
        let (scene, camera, target) = (self.scene.clone(), self.view.camera, path.clone());
        self.write(&path, move |stage| project::save(stage, &camera, &target).map(|()| String::new()), {
            let path = path.clone();
            |editor| editor.document = (Some(path), scene)
        });
    }

    /// Saves the visible objects as a model, in the format that the extension names.
    pub fn export(&mut self, path: PathBuf, options: ExportOptions) {
        let target = path.clone();
        let save = move |stage: &Stage| {
            let unknown =
                || Error::new("the name must end in obj, stl, ply, glb, gltf or 3mf").in_file(&target);
            let report =
                Export::new(stage, Format::of(&target).ok_or_else(unknown)?, &options)?.save(&target)?;
            Ok(if report.is_empty() { String::new() } else { format!(": {report}") })
        };
        self.write(&path, save, |_| ());
    }

    /// Saves the selected object's limbs, pose and clips.
    pub fn save_pose(&mut self, path: PathBuf) {
        self.save_pose_by(path, pose_file::save);
    }

    /// Saves its pose and clips so that they fit any figure of its kind.
    pub fn save_pose_for_any(&mut self, path: PathBuf) {
        self.save_pose_by(path, pose_file::save_for_any);
    }

    /// Adds the built-in person to the scene.
    pub fn add_person(&mut self) {
        self.spawn("Adding the person".into(), format::person, |editor, stage| editor.add_loaded(stage, &[]));
    }

    fn save_pose_by(&mut self, path: PathBuf, save: fn(&Object, &Rig, &Path) -> Result<()>) {
        let Some(index) = self.selected_object().and_then(|object| self.scene.index_of(object.id)) else {
            return;
        };
        let target = path.clone();
        let save = move |stage: &Stage| save(&stage.scene().objects[index], stage.rig(index), &target);
        self.write(&path, move |stage| save(stage).map(|()| String::new()), |_| ());
    }

    /// Gives the selected object the limbs, pose and clips in a pose file.
    pub fn load_pose(&mut self, path: PathBuf) {
        // The object that it is meant for may still be loading.
        self.spawn(format!("Reading {}", name_of(&path)), || Ok(()), |editor, ()| editor.read_pose(path));
    }

    fn read_pose(&mut self, path: PathBuf) {
        let Some(object) = self.selected_object().cloned() else { return };
        let (known, label) = (self.stage.clone(), format!("Reading {}", name_of(&path)));
        let read = move || pose_file::load(&known.rebuilt(Scene { objects: vec![object] })?, 0, &path);
        self.spawn(label, read, |editor, stage| {
            let posed = stage.scene().objects[0].clone();
            editor.notices.retain(|notice| notice.level != Level::Error);
            stage.bridge_warnings().for_each(|warning| editor.tell(Level::Warning, warning));
            editor.history.begin(&editor.scene, editor.timeline.seconds);
            if let Some(object) =
                editor.scene.object_mut(posed.id).filter(|object| object.shape == posed.shape)
            {
                (object.skeleton, object.pose, object.animation) =
                    (posed.skeleton, posed.pose, posed.animation);
                object.shelf = posed.shelf;
                object.pins = posed.pins;
            }
            // Its pose is no edit to the clip that was shown.
            editor.history.end(&editor.scene);
            editor.catch_up(stage);
            editor.timeline.playing = false;
            editor.find_play_head();
        });
    }

    /// Runs `save` on the work as it is now. It returns what more there is to say; then `saved` is called.
    pub fn write(
        &mut self,
        path: &Path,
        save: impl FnOnce(&Stage) -> Result<String> + Send + 'static,
        saved: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        self.end_step();
        let (known, scene, path) = (self.stage.clone(), self.scene.clone(), path.to_owned());
        let token = self.jobs.saves.clone();
        self.spawn(
            format!("Saving {}", name_of(&path)),
            move || Ok((save(&known.rebuilt(scene)?)?, token)),
            move |editor, (more, _)| {
                saved(editor);
                editor.remember(&path);
                editor.tell(Level::Done, format_args!("Saved {}{more}", path.display()));
            },
        );
    }

    /// A name for a new file: beside the work, named after it, with `suffix`, and not one that is taken.
    pub fn propose(&self, suffix: &str, extension: &str) -> PathBuf {
        let source = self.scene.inputs().last();
        let beside = self.document.0.clone().or(source).and_then(|path| Some(path.parent()?.to_owned()));
        let folder = beside
            .filter(|folder| folder.is_dir())
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        let named =
            self.project_path().and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
        let stem = format::plain_name(
            &named.or_else(|| Some(self.scene.objects.first()?.name.clone())).unwrap_or_default(),
        );
        let numbered = |nth: u32| {
            folder.join(format!(
                "{stem}{suffix}{}.{extension}",
                if nth > 1 { format!("-{nth}") } else { String::new() }
            ))
        };
        (1..10_000).map(numbered).find(|path| !path.exists()).unwrap_or_else(|| numbered(1))
    }

    pub(super) fn start_on(&mut self, stage: Stage, camera: Option<Camera>) {
        (self.history, self.selection, self.timeline, self.gesture, self.picker) = Default::default();
        (self.scene, self.notices, self.pivot) = (stage.scene().clone(), Vec::new(), None);
        (self.parts, self.keying) = Default::default();
        self.document = (None, self.scene.clone());
        for warning in self.scene.warnings().chain(stage.bridge_warnings()).collect::<Vec<_>>() {
            self.tell(Level::Warning, warning);
        }
        self.stage = stage;
        self.catch_up(Stage::default());
        self.find_play_head();
        self.use_tool(if self.selected_object().is_some_and(|object| object.is_explorable()) {
            Tool::Explore
        } else {
            Tool::Pose
        });
        self.view.camera = camera.unwrap_or_default();
        if camera.is_none() {
            self.frame_all();
        }
        self.prepare_picking();
    }

    /// Adds what was read from `paths` to the scene.
    pub fn add_loaded(&mut self, stage: Stage, paths: &[PathBuf]) {
        stage.scene().warnings().for_each(|warning| self.tell(Level::Warning, warning));
        paths.iter().for_each(|path| self.remember(path));
        self.add_stage(stage, false);
    }

    fn remember(&mut self, path: &Path) {
        let opens = project::is_project(path) || Format::of(path).is_some();
        if let Some(path) = std::path::absolute(path).ok().filter(|_| opens) {
            self.recent.retain(|other| *other != path);
            self.recent.insert(0, path);
            self.recent.truncate(RECENT_FILES);
        }
    }
}
