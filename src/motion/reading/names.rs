//! What the names of a file's bones say. They settle only what the shape leaves in doubt.

use crate::rig::Side;

/// A name's words, in lower case: `mixamorig:LeftUpLeg` has `left`, `up` and `leg` among them.
#[derive(Clone, Default)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or_default().chars().collect();
        let mut spaced = String::new();
        for (at, &letter) in letters.iter().enumerate() {
            let follows_small = at > 0 && letters[at - 1].is_lowercase();
            let leads_small = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if !letter.is_alphabetic() || letter.is_uppercase() && (follows_small || leads_small) {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase().filter(|_| letter.is_alphabetic()));
        }
        Self(spaced.split_whitespace().map(String::from).collect())
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.0.iter().any(|word| wanted.contains(&word.as_str()))
    }

    pub fn side(&self) -> Option<Side> {
        match (self.has(&["left", "l", "lft"]), self.has(&["right", "r", "rgt"])) {
            (true, false) => Some(Side::Left),
            (false, true) => Some(Side::Right),
            _ => None,
        }
    }

    /// Whether it only marks where a bone ends.
    pub fn is_end(&self) -> bool {
        self.has(&["end", "nub", "site", "leaf", "tip"])
    }

    /// Whether it is something that an animator holds, and no part of the body.
    pub fn is_control(&self) -> bool {
        self.has(&["ik", "pole", "target", "ctrl", "control", "camera", "mch", "org"])
    }

    /// Whether it only keeps the skin in shape as another bone turns.
    pub fn is_corrective(&self) -> bool {
        self.has(&["helper", "twist", "roll"])
    }

    /// The name that withy has for this finger.
    pub fn digit(&self) -> Option<&'static str> {
        let digits: [(&str, &[&str]); 5] = [
            ("thumb", &["thumb"]),
            ("index", &["index"]),
            ("middle", &["middle", "mid"]),
            ("ring", &["ring"]),
            ("little", &["little", "pinky", "pinkie"]),
        ];
        digits.into_iter().find(|(_, words)| self.has(words)).map(|(name, _)| name)
    }
}

#[test]
fn names_are_read_as_tools_write_them() {
    for (name, side, word) in [
        ("mixamorig:LeftUpLeg", Some(Side::Left), "leg"),
        ("RHipJoint", Some(Side::Right), "hip"),
        ("Bip01 L Forearm", Some(Side::Left), "forearm"),
        ("thumb_01_r", Some(Side::Right), "thumb"),
        ("IKBackLeg.L", Some(Side::Left), "ik"),
        ("LowerBack", None, "back"),
    ] {
        assert_eq!(Words::of(name).side(), side, "{name}");
        assert!(Words::of(name).has(&[word]), "{name}");
    }
}
