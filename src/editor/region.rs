//! Drawing a limb's region and rigid areas, and the colours that show them.

use super::chain::Click;
use super::{Editor, Tool};
use crate::rig::{Area, FlawKind, Region, RegionStart, Rig, Stroke};
use crate::scene::ObjectId;
use glam::Vec2;
use std::sync::Arc;

/// How the region tool selects, and what becomes of the selection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Marking {
    /// The gesture.
    pub outline: Outline,
    /// The result.
    pub effect: Effect,
}

/// The gesture that selects an area.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outline {
    /// A drag around it.
    #[default]
    Lasso,
    /// A drag across it.
    Rectangle,
    /// Clicks at its corners.
    Polygon,
    /// Two clicks: all that is as near to the first, over the surface, as the second is.
    Search,
}

/// What becomes of a selected area.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Effect {
    /// It joins the limb's region.
    #[default]
    Add,
    /// It leaves the region.
    Subtract,
    /// It becomes the whole region.
    Replace,
    /// It moves with the limb, and never bends.
    Rigid,
}

/// For each vertex: its weight, and whether it is in the region, rigid, or on a bridge.
type Marks = Arc<Vec<[u8; 4]>>;

/// The last marks, with the rig and what they show of it.
#[derive(Default)]
pub struct TintCache(Option<(Arc<Rig>, Tinted, Marks)>);

#[derive(PartialEq)]
enum Tinted {
    Limb { index: usize, joint: Option<usize> },
    Parts(std::collections::BTreeSet<String>),
}

impl Editor {
    /// The colours for the selected limb or parts. Unless `always`, a limb's go once it is posed, to show the result.
    pub fn tint(&mut self, always: bool) -> Option<(ObjectId, Marks)> {
        let rig = self.selected_rig()?.clone();
        let tinted = Some(self.selected_parts())
            .filter(|names| !names.is_empty())
            .map(Tinted::Parts)
            .or_else(|| self.tinted_limb(always))?;
        let known = self.tint.0.take().filter(|known| Arc::ptr_eq(&known.0, &rig) && known.1 == tinted);
        let marks = match (known, &tinted) {
            (Some((.., marks)), _) => marks,
            (None, &Tinted::Limb { index, joint }) => Arc::new(marks(&rig, index, joint)),
            (None, Tinted::Parts(names)) => Arc::new(super::parts::marks(&rig.mesh, names)),
        };
        self.tint.0 = Some((rig, tinted, marks.clone()));
        Some((self.selected_object()?.id, marks))
    }

    fn tinted_limb(&self, always: bool) -> Option<Tinted> {
        let object = self.selected_object()?;
        let (limb, index) = self.selected_limb()?;
        let joints = self.selected_rig()?.limbs[index].joints.len();
        let is_fresh =
            !object.pose.limbs.contains_key(&limb) && !self.is_dragging() && !object.brings_limbs();
        let joint = self.selection.joint.filter(|joint| self.tool == Tool::Pose && joint + 1 < joints);
        (always || is_fresh || self.tool.works_at_rest()).then_some(Tinted::Limb { index, joint })
    }

    pub(super) fn click_region(&mut self, place: Vec2) {
        match self.marking.outline {
            Outline::Polygon if self.clicks.len() > 2 && self.clicks[0].place.distance(place) < 8.0 => {
                self.close_polygon()
            }
            Outline::Polygon => self.clicks.push(Click::new(place, Vec::new())),
            Outline::Search => {
                self.clicks.extend(self.click_at(place));
                let ends: Vec<_> =
                    self.clicks.iter().filter_map(Click::solid).map(|solid| solid.rest[0]).collect();
                if let [from, to] = ends[..] {
                    self.mark(Area::Search { from, to });
                }
            }
            Outline::Lasso | Outline::Rectangle => self.select_at(place, Default::default()),
        }
    }

    pub(super) fn close_polygon(&mut self) {
        self.mark_outline(&self.clicks.iter().map(|click| click.place).collect::<Vec<_>>());
    }

    /// The corners of what has been dragged along `path`.
    pub(super) fn outline_of(&self, path: &[Vec2]) -> Vec<Vec2> {
        match (self.marking.outline, path) {
            (Outline::Rectangle, &[a, .., b]) => vec![a, a.with_x(b.x), b, a.with_y(b.y)],
            _ => path.iter().step_by(path.len() / 256 + 1).copied().collect(),
        }
    }

    pub(super) fn mark_outline(&mut self, corners: &[Vec2]) {
        let Some(object) = self.selected_object().filter(|_| corners.len() > 2) else { return };
        let (to_model, camera) = (object.world_from_model().inverse(), self.view.camera);
        let corner = |&place: &Vec2| to_model.transform_point3(self.view.unproject(place, camera.target));
        self.mark(Area::Outline {
            outline: corners.iter().map(corner).collect(),
            view: to_model.transform_vector3(self.view.forward()).normalize(),
            eye: (!camera.orthographic).then(|| to_model.transform_point3(camera.eye())),
        });
    }

    fn mark(&mut self, area: Area) {
        self.clicks.clear();
        match self.marking.effect {
            Effect::Add => self.change_limb(|limb| limb.region.strokes.push(Stroke::Add(area))),
            Effect::Subtract => self.change_limb(|limb| limb.region.strokes.push(Stroke::Subtract(area))),
            Effect::Replace => self.change_limb(|limb| {
                limb.region = Region { start: RegionStart::None, strokes: vec![Stroke::Add(area)] }
            }),
            Effect::Rigid => {
                self.change_object(|object| Arc::make_mut(&mut object.skeleton).rigid.push(area))
            }
        }
    }
}

/// The tint fades out where the limb has less hold on the skin than this.
const FULL_TINT: f32 = 0.3;

fn marks(rig: &Rig, limb: usize, joint: Option<usize>) -> Vec<[u8; 4]> {
    let mut marks = vec![[0; 4]; rig.mesh.positions.len()];
    for ((vertex, weight), (_, hold)) in rig.weights(limb, joint).zip(rig.weights(limb, Some(0))) {
        marks[vertex as usize] = [(weight * 255.0) as u8, (hold / FULL_TINT * 255.0) as u8, 0, 0];
    }
    let flaws = rig.flaws.iter().filter(|flaw| flaw.limb == rig.limbs[limb].id);
    let bridge =
        flaws.flat_map(|flaw| if let FlawKind::Fused(points) = &flaw.kind { &points[..] } else { &[] });
    let special: Vec<(u32, usize)> =
        rig.rigid.iter().map(|&point| (point, 2)).chain(bridge.map(|&point| (point, 3))).collect();
    if !special.is_empty() {
        special.into_iter().for_each(|(point, channel)| marks[point as usize][channel] = 255);
        // Those were points; the copies of each take after it.
        for (vertex, &point) in rig.surface().point_of.iter().enumerate() {
            [marks[vertex][2], marks[vertex][3]] = [2, 3].map(|channel| marks[point as usize][channel]);
        }
    }
    marks
}
