//! Binding: from a skeleton and a mesh to each vertex's few bones and weights.
//!
//! Plain heat diffusion, the usual method, has one sharpness for the whole figure, so it either melts a face
//! or tears a hip. Here the skin is first divided among the bones, and each joint then blends across its own
//! seam, over a width that suits it. The steps, in order:
//!
//! | File | Finds |
//! |---|---|
//! | `proxy`, `cells` | A coarse stand-in for the mesh, on which most of the rest works |
//! | `survey`, `hierarchy` | Each limb's thickness and region, and what it hangs on |
//! | `territory`, `claims` | The one bone that owns each place |
//! | `conduction`, `fading`, `ramps`, `heat` | The weights that blend from one owner to the next |
//! | `loose` | What carries props, plates and hair |
//! | `volume` | How each joint keeps its volume |
//! | `vicinity`, `transfer`, `marks`, `influences` | The same on the mesh itself, with the user's marks kept exactly |
//!
//! `grown` and `given` make the same kind of skin from what a plant or a file already knows.

mod cells;
mod claims;
mod conduction;
mod fading;
mod figure;
mod given;
mod graph;
mod grown;
mod heat;
mod hierarchy;
mod influences;
mod loose;
mod marks;
mod proxy;
mod ramps;
mod survey;
mod territory;
mod transfer;
mod vicinity;
mod volume;
mod weights;

pub(crate) use given::Given;
pub use given::Weight;
pub use grown::{Branch, Place};

use super::{LimbId, Rig, Skeleton};
use crate::mesh::Segment;
use crate::{Error, Result};
use conduction::Conduction;
use figure::Figure;
use loose::Shells;
use marks::Marked;
use proxy::Proxy;
use rayon::prelude::*;
use survey::Survey;
use territory::Territories;
use transfer::Transfer;
use vicinity::Vicinities;
use weights::Hold;

/// Something that is amiss with a limb.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// Which.
    pub limb: LimbId,
    /// What.
    pub kind: FlawKind,
}

/// What can be amiss with a limb.
#[derive(Clone, Debug, PartialEq)]
pub enum FlawKind {
    /// It is fused to the body at these points, away from its root.
    Fused(Vec<u32>),
    /// Most of it runs through the air.
    Outside,
    /// It is nowhere near the mesh.
    Adrift,
    /// Its region is empty.
    Skinless,
}

impl Rig {
    /// The same mesh with `skeleton` as its limbs. It fails, naming the limb, if one would move nothing.
    pub fn bind(&self, skeleton: &Skeleton) -> Result<Self> {
        let rig = self.bind_as_stored(skeleton)?;
        for flaw in &rig.flaws {
            let cause = match flaw.kind {
                FlawKind::Adrift => {
                    "its joints are far from the mesh: they lie neither inside it nor next to it"
                }
                FlawKind::Skinless => "its region holds no part of the mesh beyond its root",
                FlawKind::Fused(_) | FlawKind::Outside => continue,
            };
            if let Some(limb) = skeleton.limb(flaw.limb) {
                return Err(limb.blame(Error::new(cause)));
            }
        }
        Ok(rig)
    }

    /// The same for work that was saved, and must open whole: a limb that moves nothing is only a flaw.
    pub(crate) fn bind_as_stored(&self, skeleton: &Skeleton) -> Result<Self> {
        if skeleton.limbs.is_empty() {
            return Ok(self.bare());
        }
        skeleton.check(self.bounds())?;
        let surface = self.surface();
        let joint_pairs = skeleton.limbs.iter().flat_map(|limb| limb.joints.windows(2));
        let segments: Vec<Segment> = joint_pairs.map(|pair| Segment::new(pair[0], pair[1])).collect();
        let proxy = Proxy::new(surface, &segments);
        let surveyed = || -> Result<_> {
            let surveys = skeleton.limbs.par_iter().map(|limb| Survey::new(surface, &proxy, limb)).collect();
            let figure = hierarchy::arrange(surface, &proxy, surveys)?;
            Ok((holds_at_nodes(&figure), figure))
        };
        let (surveyed, vicinities) = rayon::join(surveyed, || Vicinities::new(&proxy));
        let ((at_nodes, is_rigid), figure) = surveyed?;
        let (transfer, lopsidedness) = rayon::join(
            || Transfer::new(&proxy, &vicinities, &at_nodes, &is_rigid),
            || volume::lopsidedness(&figure, &at_nodes),
        );
        let marked = Marked::new(&figure, &transfer, &skeleton.rigid);
        let skin = influences::skin(&figure, |point, scratch| match &marked {
            Some(marked) => marked.at(point),
            None => transfer.at(point, surface.position(point), scratch),
        });
        let rigid = marked.map(|marked| marked.rigid).unwrap_or_default();
        let flaws = figure.surveys.iter().filter_map(|survey| survey.flaw(&proxy)).collect();
        let mut armature = figure.armature;
        armature.bones.iter_mut().zip(lopsidedness).for_each(|(bone, found)| bone.lopsidedness = found);
        Ok(Self { flaws, rigid, ..self.with(armature, skin) })
    }
}

/// How each node follows the bones, and whether it does so rigidly.
fn holds_at_nodes(figure: &Figure) -> (Vec<Hold>, Vec<bool>) {
    let mut shells = Shells::new(figure);
    let territories = Territories::new(figure, &shells);
    shells.release_unclaimed(figure, &territories.owners);
    let conduction = Conduction::new(figure, &shells, &territories.owners);
    let mut holds = ramps::across(figure, &territories, &conduction);
    let is_rigid = shells.stiffen(figure, &territories, &mut holds);
    (holds, is_rigid)
}
