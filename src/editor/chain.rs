//! Making a limb: from clicks to joints.

use super::pick::Solid;
use super::{Editor, Selection, Tool};
use crate::rig::{center_joints, trace_limb};
use glam::{Vec2, Vec3};
use std::sync::Arc;

/// A solid this many times as thick as the limb is taken to be the body.
const BODY_THICKNESS: f32 = 2.2;

/// A click, and the solids under it.
#[derive(Clone)]
pub struct Click {
    pub place: Vec2,
    solids: Vec<Solid>,
}

impl Click {
    pub fn new(place: Vec2, solids: Vec<Solid>) -> Self {
        Self { place, solids }
    }

    pub fn solid(&self) -> Option<&Solid> {
        self.solids.first()
    }

    /// Goes on to the next solid, and from the last back to the first.
    pub fn step(&mut self) {
        let one = self.solids.len().min(1);
        self.solids.rotate_left(one);
    }
}

/// A joint for each click, at rest and as shown.
///
/// It is midway through the solid. But a click on a hip goes through the whole body, whose middle
/// is not the leg's; there the joint goes as deep as its neighbour is.
pub fn joints(clicks: &[Click]) -> Vec<(Vec3, Vec3)> {
    let solids: Vec<&Solid> = clicks.iter().filter_map(Click::solid).collect();
    let thickness = |solid: &Solid| solid.posed[0].distance(solid.posed[1]);
    let mut shares = vec![0.5; solids.len()];
    for at in (1..solids.len()).rev() {
        let ([enter, leave], next) = (solids[at - 1].posed, solids[at]);
        let limb = thickness(next) * 2.0 * f32::min(shares[at], 1.0 - shares[at]);
        if thickness(solids[at - 1]) > BODY_THICKNESS * limb {
            let level = (next.posed[0].lerp(next.posed[1], shares[at]) - enter).dot(leave - enter);
            let margin = (0.5 * limb / thickness(solids[at - 1])).max(0.2);
            shares[at - 1] = (level / enter.distance_squared(leave)).clamp(margin, 1.0 - margin);
        }
    }
    let inside = |[enter, leave]: [Vec3; 2], share: f32| enter.lerp(leave, share);
    solids
        .iter()
        .zip(shares)
        .map(|(solid, share)| (inside(solid.rest, share), inside(solid.posed, share)))
        .collect()
}

impl Editor {
    /// The click that `place` would make on the selected object, if it is on that.
    pub(super) fn click_at(&self, place: Vec2) -> Option<Click> {
        let (object, rig) = self.shown_selection().filter(|(object, _)| object.takes_limbs())?;
        let solids = self.picker.solids(&object, &rig, self.ray(place));
        (!solids.is_empty()).then(|| Click::new(place, solids))
    }

    pub(super) fn add_joint(&mut self, place: Vec2) {
        if self.clicks.is_empty() {
            self.stop_playing();
            let under = self.pick_along(self.ray(place), |object| object.takes_limbs());
            self.selection.object = under.map_or(self.selection.object, |picked| picked.object);
        }
        let last = self.clicks.last().and_then(Click::solid).map(|solid| solid.rest[0]);
        let click = self.click_at(place);
        // The second click of a double-click is no new joint.
        self.clicks.extend(click.filter(|click| click.solid().map(|solid| solid.rest[0]) != last));
    }

    pub(super) fn make_limb(&mut self) {
        let Some((object, rig)) = self.shown_selection() else { return };
        let clicked: Vec<Vec3> = joints(&self.clicks).into_iter().map(|(rest, _)| rest).collect();
        self.use_tool(Tool::Pose);
        let find = move || match clicked[..] {
            [root, tip] => Ok(trace_limb(rig.surface(), root, tip)),
            _ => Ok(center_joints(rig.surface(), &clicked)),
        };
        self.spawn("Finding the limb".into(), find, move |editor, joints| {
            if editor.scene.objects.iter().any(|now| now.id == object.id && now.shape == object.shape) {
                let mut limb = None;
                editor.selection.object = object.id;
                if object.has_own_rig() {
                    super::limbs::lost_with_limbs(&object)
                        .into_iter()
                        .for_each(|lost| editor.tell(super::Level::Warning, lost));
                    editor.change_object(|object| object.replace_skeleton(Default::default()));
                }
                editor.change_object(|object| {
                    limb = Some(Arc::make_mut(&mut object.skeleton).add_limb("limb", joints))
                });
                editor.selection = Selection { object: object.id, limb, joint: None };
            }
        });
    }
}
