//! What is remembered from one run to the next.

use crate::format::{read_text, write_atomically};
use crate::rig::Rules;
use directories::ProjectDirs;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub dark: bool,
    pub grid: bool,
    pub snap: bool,
    pub rules: Rules,
    pub recent: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { dark: false, grid: true, snap: false, rules: Rules::default(), recent: Vec::new() }
    }
}

fn folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "withy")
}

impl Settings {
    pub fn autosave_folder() -> Option<PathBuf> {
        Some(folders()?.data_local_dir().join("autosave"))
    }

    /// The defaults, if there is no readable file.
    pub fn load() -> Self {
        let text = folders().and_then(|folders| read_text(&folders.config_dir().join("settings.toml")).ok());
        text.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
    }

    /// Settings are a convenience, so a home that cannot be written is no error.
    pub fn save(mut self) {
        self.recent.retain(|path| path.to_str().is_some());
        if let (Some(folders), Ok(text)) = (folders(), toml::to_string(&self)) {
            let _ = std::fs::create_dir_all(folders.config_dir());
            let write = |out: &mut dyn std::io::Write| Ok(out.write_all(text.as_bytes())?);
            let _ = write_atomically(&folders.config_dir().join("settings.toml"), |out| write(out));
        }
    }
}
