//! A skin's bones as glTF nodes, and an object's clips and wind as their animations.

use super::accessor::F32;
use super::bones::{FileBone, FileBones};
use super::channels::{Baked, Clips, each_playing, set_transform};
use super::document::Document;
use crate::motion::own::{Local, Property};
use crate::rig::{Pose, PosedBones, Rig};
use crate::scene::Object;
use glam::{Affine3A, DVec3, Mat4, Quat};
use serde_json::json;

/// A bone has not left its place if it is within this share of the model's size; it is only rounding.
const ROUNDING: f32 = 2e-5;

fn nearest(transform: Affine3A) -> Local {
    Local::nearest(transform.as_daffine3(), DVec3::ONE)
}

/// A skin's bones, placed in a file's coordinates.
pub struct Nodes<'a> {
    rig: &'a Rig,
    bones: &'a [FileBone],
    file_from_model: Affine3A,
    /// At rest. Each bone's Y runs along its limb.
    rests: Vec<Affine3A>,
}

impl<'a> Nodes<'a> {
    pub fn new(rig: &'a Rig, bones: &'a FileBones, file_from_model: Affine3A) -> Self {
        let upright = file_from_model.to_scale_rotation_translation().1;
        let rest = |(nth, bone): (usize, &FileBone)| {
            let along_y =
                (upright * bone.frame * Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)).normalize();
            let rotation = if nth == 0 { Quat::IDENTITY } else { along_y };
            Affine3A::from_rotation_translation(rotation, file_from_model.transform_point3(bone.head))
        };
        Self {
            rig,
            bones: &bones.list,
            file_from_model,
            rests: bones.list.iter().enumerate().map(rest).collect(),
        }
    }

    /// Each node's transform from its parent in `pose`, and in the file's coordinates.
    fn posed(&self, pose: &Pose) -> (Vec<Local>, Vec<Affine3A>) {
        let posed = PosedBones::new(self.rig, pose);
        let model_from_file = self.file_from_model.inverse();
        let rounding = ROUNDING * self.rig.bounds().transformed(self.file_from_model).size();
        let mut locals: Vec<Local> = Vec::new();
        let mut placed: Vec<Affine3A> = Vec::new();
        for (bone, &rest) in self.bones.iter().zip(&self.rests) {
            let wanted = self.file_from_model
                * posed.motion(self.rig, &[bone.follows], bone.head)
                * model_from_file
                * rest;
            let (above, above_at_rest) =
                placed.get(bone.parent).map_or(Default::default(), |&above| (above, self.rests[bone.parent]));
            let at_rest = nearest(above_at_rest.inverse() * rest);
            // A parent that is scaled to nothing has no inverse, and leaves nothing of its children to place.
            let mut local =
                Some(above.inverse() * wanted).filter(Affine3A::is_finite).map_or(at_rest, nearest);
            if bone.halves.is_some() {
                local.rotation = at_rest.rotation.slerp(local.rotation, 0.5);
            }
            if !bone.stretches {
                local.scale = DVec3::ONE;
            }
            if local.translation.distance(at_rest.translation) <= rounding.into() {
                local.translation = at_rest.translation;
            }
            locals.push(local);
            placed.push(above * local.affine().as_affine3a());
        }
        (locals, placed)
    }

    /// How the nodes, as they are written, move the rest shape in the model's coordinates.
    pub fn motions(&self, pose: &Pose) -> Vec<Affine3A> {
        let motion = |(placed, rest): (Affine3A, &Affine3A)| {
            self.file_from_model.inverse() * placed * rest.inverse() * self.file_from_model
        };
        self.posed(pose).1.into_iter().zip(&self.rests).map(motion).collect()
    }

    /// Adds the nodes, posed, and returns the skin's number. The root goes under `holder`, if there is one.
    pub fn add(
        &self,
        document: &mut Document,
        object: &Object,
        holder: Option<usize>,
        clips: &mut Clips,
    ) -> usize {
        let still = self.posed(&object.still_pose()).0;
        let mut nodes: Vec<usize> = Vec::new();
        for (bone, &local) in self.bones.iter().zip(&still) {
            let mut described = json!({ "name": bone.name });
            set_transform(&mut described, local);
            nodes.push(document.push_node(nodes.get(bone.parent).copied().or(holder), described));
        }
        for playing in each_playing(object) {
            let baked = Baked::new(&playing, |pose, _| self.posed(pose).0);
            let mut clip = clips.named(playing.animation.title(), document);
            // Every bone gets a rotation track. Others go only to the root, and to bones that shift or scale.
            for (nth, &node) in nodes.iter().enumerate() {
                let shifts = nth == 0 || baked.leaves(nth, Property::Translation, still[nth]);
                let tracks = [
                    (Property::Rotation, true),
                    (Property::Translation, shifts),
                    (Property::Scale, self.bones[nth].stretches),
                ];
                for (property, _) in tracks.into_iter().filter(|&(_, is_wanted)| is_wanted) {
                    baked.write(&mut clip, nth, node, property);
                }
            }
        }
        let inverses: Vec<Mat4> = self.rests.iter().map(|rest| rest.inverse().into()).collect();
        let inverses = document.push_accessor(&inverses, F32, "MAT4", None);
        document.push("skins", json!({ "name": object.name, "joints": nodes, "skeleton": nodes[0], "inverseBindMatrices": inverses }))
    }
}
