//! The selected object's clips: choosing, adding and removing them, gaits, and motions from files.

use super::{Command, Editor, Level};
use crate::Result;
use crate::format::motion::{self, Found};
use crate::motion::{Animation, Gait, Motion, Pace};
use crate::scene::{Object, Scene, Stage};
use std::path::PathBuf;
use std::sync::Arc;

/// A file whose clips the user is to choose from.
pub struct Offer {
    /// Where it is.
    pub path: PathBuf,
    /// Its clips.
    pub motion: Arc<Motion>,
    /// Its model, if it was dropped and so may be meant as one.
    pub model: Option<Stage>,
}

impl Editor {
    /// Shows the selected object's clip at this place, or none. It is no undo step.
    pub fn show_clip(&mut self, place: Option<usize>) {
        let Some(id) = self.selected_object().map(|object| object.id) else { return };
        self.end_step();
        self.scene.object_mut(id).into_iter().for_each(|object| object.show_clip(place));
        self.scrub(0.0);
    }

    /// Shows that clip, and starts it if it moves.
    pub fn play_clip(&mut self, place: Option<usize>) {
        self.show_clip(place);
        self.timeline.playing =
            self.selected_object().is_some_and(|object| object.animation.duration() > 0.0);
    }

    /// Changes the clip that is shown. The pose follows.
    pub fn change_clip(&mut self, change: impl FnOnce(&mut Animation)) {
        self.record_edits();
        let seconds = self.timeline.seconds;
        self.change_object(|object| {
            if object.shown_clip().is_some() {
                change(Arc::make_mut(&mut object.animation));
                object.go_to(seconds);
            }
        });
    }

    /// Renames it, with a number if another has that name.
    pub fn rename_clip(&mut self, name: &str) {
        let object =
            self.selected_object().filter(|object| !name.trim().is_empty() && object.animation.name != name);
        if let Some(name) = object.map(|object| object.free_clip_name(name)) {
            self.change_clip(|clip| clip.name = name);
        }
    }

    /// Has it travel or stay in place.
    pub fn set_travels(&mut self, travels: bool) {
        self.change_clip(|clip| clip.set_travels(travels));
        self.keep_clip_in_view();
    }

    /// Works its gait out anew. Its name stays, and its keys keep their places in the cycle.
    pub fn change_gait(&mut self, gait: Gait) {
        let Some(rig) = self.selected_rig().cloned() else { return };
        match self.with_puppet(|object, _| object.gait(&rig, gait)) {
            Some(Ok(mut new)) => {
                self.record_edits();
                let old = self.selected_object().and_then(|object| object.animation.gait());
                let slower = old.map_or(1.0, |old| old.speed / gait.speed);
                self.history.begin(&self.scene, self.timeline.seconds);
                self.timeline.seconds *= slower;
                self.change_clip(|clip| {
                    new.set_travels(clip.travels() == Some(true));
                    clip.base = new.base;
                    clip.keys.iter_mut().for_each(|key| key.seconds *= slower);
                })
            }
            Some(Err(error)) => self.tell(Level::Error, error),
            None => {}
        }
    }

    /// Sets how much of a morph target the selected object has.
    pub fn set_morph(&mut self, number: usize, weight: f32) {
        let Some(rest) = self.selected_rig().and_then(|rig| Some(rig.morphs.get(number)?.rest)) else {
            return;
        };
        self.stop_playing();
        self.change_object(|object| object.pose.set_morph(number, weight - rest));
    }

    /// It starts from the pose that is shown, which is yet to be keyed.
    pub(super) fn add_empty_clip(&mut self) {
        self.stop_playing();
        self.change_object(|object| {
            let mut names = (1..).map(|number| format!("Clip {number}"));
            let name = names.find(|name| object.free_clip_name(name) == *name).unwrap_or_default();
            let pose = object.pose.clone();
            object.add_clip(Animation { name, looped: true, ..Animation::default() });
            object.pose = pose;
        });
        self.timeline.seconds = 0.0;
    }

    pub(super) fn duplicate_clip(&mut self) {
        self.change_object(|object| {
            object.add_clip(Animation {
                name: object.animation.title().into(),
                ..Animation::clone(&object.animation)
            })
        });
        self.scrub(0.0);
    }

    pub(super) fn delete_clip(&mut self) {
        self.change_object(|object| {
            let shown = object.animation.clone();
            object.retain_clips(|clip| !Arc::ptr_eq(clip, &shown));
        });
        self.scrub(0.0);
    }

    /// A frame of a walk is nothing to start a whole new pose from.
    pub(super) fn leave_base(&mut self) {
        let clip = self.selected_object().map(|object| object.animation.clone());
        if let Some(clip) = clip.filter(|clip| clip.base.is_some()) {
            self.show_clip(None);
            self.tell(
                Level::Done,
                format_args!("This is the pose with no clip. {} is as it was.", clip.title()),
            );
        }
    }

    pub(super) fn add_gait(&mut self, pace: Pace) {
        let make =
            move |object: &Object, stage: &Stage| Ok(vec![object.gait(stage.rig(0), Gait::new(pace))?]);
        self.add_clips("Working out the gait", make);
    }

    /// Puts clips of `motion`, by their numbers, on the selected object.
    pub fn put_motion(&mut self, motion: Arc<Motion>, clips: Vec<usize>) {
        let make = move |object: &Object, stage: &Stage| {
            clips.iter().map(|&clip| object.fitted(stage.rig(0), &motion, clip)).collect()
        };
        self.add_clips("Fitting the motion", make);
    }

    /// `make` gets the selected object as a figure, alone on a stage. One with no limbs first has them found.
    fn add_clips(
        &mut self,
        label: &str,
        make: impl FnOnce(&Object, &Stage) -> Result<Vec<Animation>> + Send + 'static,
    ) {
        if self.selected_object().is_some_and(|object| object.skeleton.limbs.is_empty()) {
            self.run(Command::FindLimbs);
        }
        let label = label.to_owned();
        // The finding has to end first.
        self.spawn(
            label.clone(),
            || Ok(()),
            move |editor, ()| {
                let Some(object) = editor.selected_object().cloned() else { return };
                let (known, made_for) = (editor.stage.clone(), object.clone());
                let work = move || make(&object, &known.rebuilt(Scene { objects: vec![object.clone()] })?);
                editor.spawn(label, work, move |editor, clips| editor.take_clips(&made_for, clips));
            },
        );
    }

    fn take_clips(&mut self, made_for: &Object, clips: Vec<Animation>) {
        let is_same = |object: &&Object| object.id == made_for.id && object.skeleton == made_for.skeleton;
        let Some(first) = self.scene.objects.iter().find(is_same).map(|object| object.clips().count()) else {
            return;
        };
        self.selection.object = made_for.id;
        self.change_object(|object| clips.into_iter().for_each(|clip| object.add_clip(clip)));
        self.play_clip(Some(first));
        self.notices.retain(|notice| notice.level != Level::Error);
        self.keep_clip_in_view();
    }

    /// Frames the whole way that the clip goes, unless that is in view.
    fn keep_clip_in_view(&mut self) {
        const MOMENTS: usize = 8;
        let at = |step: usize| self.stage.at(self.keys_duration() * step as f32 / MOMENTS as f32).outline();
        let points: Vec<glam::Vec3> = (0..=MOMENTS).flat_map(at).collect();
        if !self.are_in_view(&points) {
            self.frame_points(&points);
        }
    }

    /// Puts a file's clip on the selected object. If it has several, that gives [`Self::offer`].
    pub fn load_motion(&mut self, path: PathBuf) {
        let read = path.clone();
        self.spawn(
            "Reading the motion".into(),
            move || motion::load(read),
            |editor, motion| editor.take_motion(path, motion, None),
        );
    }

    /// Takes a dropped file that may be a motion, a model, or both.
    pub(super) fn load_motion_or_model(&mut self, path: PathBuf) {
        let read = path.clone();
        let find = move || match motion::find(&read)? {
            Found::Motion(motion) => Ok((Some(motion), None)),
            Found::Model(model) => {
                Ok((motion::of_model(&model).ok(), Some(super::files::readied(Stage::of(*model)?))))
            }
        };
        let given_up = self.is_untouched_sample().then(|| self.scene.clone());
        self.spawn(
            format!("Reading {}", super::files::name_of(&path)),
            find,
            move |editor, found| match found {
                (Some(motion), None) => editor.take_motion(path, motion, None),
                (_, Some(stage)) if given_up.is_some_and(|scene| scene == editor.scene) => {
                    editor.start_on(stage, None);
                    editor.came_from(&[path]);
                }
                (Some(motion), Some(stage))
                    if editor.with_puppet(|_, puppet| motion.check_fits(puppet).is_ok()) == Some(true) =>
                {
                    editor.take_motion(path, motion, Some(stage))
                }
                (_, stage) => editor.add_loaded(stage.unwrap_or_default(), &[path]),
            },
        );
    }

    fn take_motion(&mut self, path: PathBuf, motion: Motion, model: Option<Stage>) {
        let misfit =
            self.with_puppet(|object, puppet| object.skeleton.body.and(motion.check_fits(puppet).err()));
        if !self.selected_object().is_some_and(Object::takes_limbs) {
            self.tell(Level::Error, "A motion needs a model to go on. Open or select one first.");
        } else if let Some(error) = misfit.flatten() {
            self.tell(Level::Error, error.in_file(&path));
        } else if model.is_none() && motion.clips().count() == 1 {
            self.put_motion(Arc::new(motion), vec![0]);
        } else {
            self.offer = Some(Offer { path, motion: Arc::new(motion), model });
        }
    }
}
