//! Commands on a whole figure: finding its limbs, ready poses, fists and pins.

use super::{Editor, Level, Selection, Tool};
use crate::format::pose_file::ready;
use crate::rig::{BodyKind, Hints, LimbId, Pin, Puppet, Role};
use crate::scene::{Object, ObjectId, Scene, Stage};
use glam::Vec3;

/// What the user says was guessed wrong of a figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Correction {
    /// It is of this kind.
    Kind(BodyKind),
    /// It faces this way, in its model's coordinates.
    Facing(Vec3),
    /// This way is up.
    Up(Vec3),
}

impl Editor {
    /// Finds all the selected object's limbs, in place of any that it has.
    pub fn find_limbs(&mut self, correction: Option<Correction>) {
        let Some(mut object) = self.selected_object().cloned() else { return };
        let hints = self.corrections.with(&object, correction);
        let known = self.stage.clone();
        self.stop_playing();
        self.use_tool(Tool::Pose);
        let find = move || {
            let stage = known.rebuilt(Scene { objects: vec![object.clone()] })?;
            match object.find_limbs(stage.rig(0), &hints) {
                Ok(()) => stage.rebuilt(Scene { objects: vec![object] }).map(Ok),
                Err(nothing) => Ok(Err(nothing)),
            }
        };
        self.spawn("Finding limbs".into(), find, move |editor, found| match found {
            Ok(stage) => editor.take_found(stage),
            Err(nothing) if correction.is_some() => {
                editor.tell(Level::Warning, format_args!("Nothing changed: {nothing}."))
            }
            Err(_) => editor.tell(
                Level::Warning,
                "No limbs were found: this does not look like a person, an animal or a hand. \
                 Say what it is in the panel, or press J and click a limb in.",
            ),
        });
    }

    fn take_found(&mut self, stage: Stage) {
        let found = stage.scene().objects[0].clone();
        let is_unchanged = |object: &Object| object.id == found.id && object.skeleton == found.skeleton;
        if self.scene.objects.iter().any(|object| is_unchanged(object) && object.clips().next().is_some()) {
            return self.tell(Level::Done, "It already has the limbs that were found, so its clips stay.");
        }
        self.history.begin(&self.scene, self.timeline.seconds);
        let Some(object) = self.scene.object_mut(found.id).filter(|object| object.shape == found.shape)
        else {
            return;
        };
        let before = object.world_from_model();
        let lost = super::limbs::lost_with_limbs(object);
        let Object { skeleton, pose, animation, shelf, pins, convention, .. } = found;
        *object = Object { skeleton, pose, animation, shelf, pins, convention, ..object.clone() };
        object.stand_up();
        let has_turned = object.world_from_model() != before;
        let found = object.describe_figure();
        self.selection = Selection { object: object.id, limb: None, joint: None };
        self.notices.retain(|notice| notice.level == Level::Done);
        stage.bridge_warnings().for_each(|warning| self.tell(Level::Warning, warning));
        self.catch_up(stage);
        if has_turned {
            self.frame_all();
        }
        lost.into_iter().for_each(|lost| self.tell(Level::Warning, lost));
        self.tell(Level::Done, format_args!("Found {found}."));
    }

    /// Asks something of the selected object as a puppet, once its rig has caught up with its limbs.
    pub fn with_puppet<T>(&self, ask: impl FnOnce(&Object, &Puppet) -> T) -> Option<T> {
        let object = self.selected_object().filter(|object| object.takes_limbs())?;
        let index = self.stage.scene().index_of(object.id)?;
        let is_bound = self.stage.scene().objects[index].skeleton == object.skeleton;
        is_bound.then(|| ask(object, &object.puppet(self.stage.rig(index))))
    }

    /// The names of the ready poses that fit the selected object.
    pub fn ready_poses(&self) -> Vec<&'static str> {
        self.selected_object()
            .and_then(|object| object.skeleton.body)
            .map_or(Vec::new(), |body| ready::names(body.kind))
    }

    pub(super) fn take_ready_pose(&mut self, name: &str) {
        self.stop_playing();
        self.leave_base();
        let Some(rig) = self.selected_rig().cloned() else { return };
        match self.with_puppet(|object, _| ready::pose(name, object, &rig)) {
            Some(Ok(pose)) => {
                let was_in_view = self.is_all_in_view();
                self.change_object(|object| object.pose = pose);
                if was_in_view && !self.is_all_in_view() {
                    self.frame_all();
                }
            }
            Some(Err(error)) => self.tell(Level::Error, error),
            None => {}
        }
        if self.tool.works_at_rest() {
            self.use_tool(Tool::Pose);
        }
    }

    fn is_all_in_view(&self) -> bool {
        self.are_in_view(&self.shown().outline())
    }

    /// The hands that carry fingers, each with how far it is clenched, from 0 to 1.
    pub fn fists(&self) -> Vec<(LimbId, f32)> {
        let of_all = |object: &Object, puppet: &Puppet| {
            puppet.hands().into_iter().map(|hand| (hand, puppet.clenched(&object.pose, hand))).collect()
        };
        self.with_puppet(of_all).unwrap_or_default()
    }

    /// Clenches some hands by that much.
    pub fn clench(&mut self, hands: &[LimbId], amount: f32) {
        self.stop_playing();
        let clenched = self.with_puppet(|object, puppet| {
            let mut pose = object.pose.clone();
            hands.iter().for_each(|&hand| puppet.clench(&mut pose, hand, amount));
            pose
        });
        clenched.into_iter().for_each(|pose| self.change_object(|object| object.pose = pose));
    }

    /// The selected limb, or the one that carries it if it is a finger.
    pub fn selected_arm(&self) -> Option<LimbId> {
        let (id, _) = self.selected_limb()?;
        let is_digit = self.with_puppet(|_, puppet| puppet.role(id).is_some_and(Role::is_digit))?;
        if is_digit { self.parent_of_selected() } else { Some(id) }
    }

    /// The selected joint, as a pin.
    pub fn selected_pin(&self) -> Option<Pin> {
        self.selected_object().filter(|object| object.takes_limbs())?;
        match self.is_root_selected() {
            true => Some(Pin::ROOT),
            false => Some(Pin { limb: self.selected_limb()?.0, joint: self.selection.joint? }),
        }
    }

    /// Legs that bent to keep their feet planted straighten with it.
    pub(super) fn reset_root(&mut self) {
        let planted =
            self.with_puppet(|object, puppet| puppet.planted_legs(&object.pose)).unwrap_or_default();
        let legs = if self.rules.planted_feet { &planted[..] } else { &[] };
        self.change_root_pose(Default::default());
        self.change_object(|object| object.pose.limbs.retain(|limb, _| !legs.contains(limb)));
    }

    pub(super) fn toggle_pin(&mut self) {
        let Some(pin) = self.selected_pin() else { return };
        self.change_object(|object| {
            if !object.pins.remove(&pin) {
                object.pins.insert(pin);
            }
        });
    }
}

/// What the user has said of a figure so far, so that putting one thing right does not undo another.
#[derive(Default)]
pub struct Corrections {
    object: ObjectId,
    up: Option<Vec3>,
    forward: Option<Vec3>,
}

impl Corrections {
    fn with(&mut self, object: &Object, correction: Option<Correction>) -> Hints {
        let body = object.skeleton.body.filter(|_| correction.is_some());
        // What Undo has taken back no longer holds.
        let still = |said: Option<Vec3>, now: Option<Vec3>| {
            said.filter(|said| self.object == object.id && now.is_some_and(|now| now.dot(*said) > 0.7))
        };
        let across = |own: Option<Vec3>, said: Vec3| own.filter(|own| own.dot(said).abs() < 0.7);
        let usual = object.hints();
        let known = Hints {
            kind: None,
            up: still(self.up, body.map(|body| body.up)),
            forward: still(self.forward, body.map(|body| body.forward)),
            usual_up: body.map_or(usual.usual_up, |body| body.up),
            usual_forward: body.map_or(usual.usual_forward, |body| body.forward),
        };
        let hints = match correction {
            None => known,
            Some(Correction::Kind(kind)) => Hints { kind: Some(kind), ..known },
            Some(Correction::Facing(forward)) => Hints {
                kind: body.map(|body| body.kind),
                forward: Some(forward),
                up: across(body.map(|body| body.up), forward),
                ..known
            },
            Some(Correction::Up(up)) => Hints { up: Some(up), forward: across(known.forward, up), ..known },
        };
        *self = Self { object: object.id, up: hints.up, forward: hints.forward };
        hints
    }
}
