//! The tools, and what the mouse does in each.

use super::{Editor, Outline};

/// What a click or a drag in the viewport does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// Dragging a joint reaches; its rings turn it.
    Pose,
    /// Curls a limb.
    Bend,
    /// The paper's rotation.
    Rotate,
    /// Twists a limb about its centre line.
    Twist,
    /// The paper's translation.
    Move,
    /// Scales a limb along and across.
    Scale,
    /// Drags the surface itself.
    Pull,
    /// Clicks joints into the mesh.
    AddLimb,
    /// Moves, inserts and deletes joints.
    EditJoints,
    /// Changes what a limb moves, and marks rigid areas.
    Region,
    /// Moves, turns and scales a whole object.
    Place,
    /// Pans and zooms within an escape-time picture.
    Explore,
}

impl Tool {
    /// Every tool.
    pub const ALL: [Self; 12] = [
        Self::Pose,
        Self::Bend,
        Self::Rotate,
        Self::Twist,
        Self::Move,
        Self::Scale,
        Self::Pull,
        Self::AddLimb,
        Self::EditJoints,
        Self::Region,
        Self::Place,
        Self::Explore,
    ];

    /// Whether it edits the skeleton of a model that is shown at rest meanwhile.
    pub fn works_at_rest(self) -> bool {
        matches!(self, Self::EditJoints | Self::Region)
    }
}

impl Editor {
    /// The tool in hand.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    /// One line on what the mouse does now.
    pub fn hint(&self) -> &'static str {
        let Some(object) = self.selected_object() else {
            return "Drop a model on the window, or pick something from the Add menu.";
        };
        let has_limbs = self.selected_rig().is_some_and(|rig| !rig.limbs.is_empty());
        let joints = self
            .selected_limb()
            .zip(self.selected_rig())
            .map_or(0, |((_, index), rig)| rig.limbs[index].joints.len());
        let has_rings = self.selection.joint.is_some_and(|joint| joint + 1 < joints);
        let has_limb = self.selected_limb().is_some();
        match self.tool {
            _ if self.is_dragging() => "Hold Ctrl for steps of 15°. Esc cancels.",
            _ if self.timeline.playing => "Space stops the clip. Drag along the timeline to scrub.",
            _ if !self.selected_keys().is_empty() => {
                "Drag a key to move it, or with Alt to copy it. Ctrl+click selects more, and Delete removes them."
            }
            Tool::AddLimb => match self.clicks.len() {
                0 => "Click where the limb leaves the body. A drag still orbits.",
                1 => "Click the limb's tip, or each of its joints on the way there.",
                _ => "Enter makes the limb. Click for more joints; Backspace drops one, Tab sends it deeper.",
            },
            Tool::Pull => "Drag the surface to pull it. [ and ] change the reach.",
            Tool::Place => {
                "Drag the dot over the ground, an arrow to move, a ring to turn, the square to scale."
            }
            Tool::Explore if object.recipe().is_some_and(|recipe| recipe.kind == "mandelbrot") => {
                "On the picture, drag to pan and scroll to zoom. A click shows that point's Julia set."
            }
            Tool::Explore => "On the picture, drag to pan and scroll to zoom.",
            _ if !self.selected_parts().is_empty() => {
                "H hides the selected parts, and Delete removes them. Ctrl+click selects more."
            }
            _ if !has_limbs && !object.takes_limbs() => "Drag to orbit. The panel has its parameters.",
            _ if !has_limbs && object.has_own_rig() => {
                "Drag to orbit. The panel has its clips and morph targets."
            }
            _ if !has_limbs => {
                "Press Find limbs. Or press J, click a limb's root and its tip, then press Enter."
            }
            _ if !has_limb && object.brings_limbs() => "Click a branch to get its handles. Drag to orbit.",
            Tool::Pose if object.animation.base.is_some() => {
                "Drag a dot to change the clip: that sets a key, which adds to the motion. Space plays."
            }
            Tool::Pose if object.shown_clip().is_some() => {
                "Go to a moment and drag a dot: that sets a key there. Space plays."
            }
            Tool::Pose if self.is_root_selected() => {
                "Drag the diamond to move the pelvis, or a ring to turn it. Untick Plant feet to take the feet along."
            }
            Tool::Pose if has_rings => {
                "Drag a joint to move it, or a ring to turn it. A double-click pins it."
            }
            Tool::Pose => {
                "Drag a dot to pose its limb, or the diamond to move the pelvis. Drag anywhere else to orbit."
            }
            Tool::Bend => "Drag a limb's tip to curl it.",
            Tool::Rotate => "Drag a limb's tip to swing it about its root.",
            Tool::Move => "Drag a limb's tip to stretch it there.",
            Tool::EditJoints => {
                "Drag a joint to move it; click a bone to insert one. Delete removes it, Tab sends it deeper."
            }
            _ if !has_limb => "Click a limb.",
            Tool::Twist => "Drag the ring to twist the limb.",
            Tool::Scale => "Drag a square to scale the limb along or across.",
            Tool::Region => match self.marking.outline {
                Outline::Rectangle | Outline::Lasso => "Drag around an area. Alt+drag orbits.",
                Outline::Polygon => "Click the corners of an area, then press Enter.",
                Outline::Search => "Click where the area starts, then where it ends.",
            },
        }
    }
}
