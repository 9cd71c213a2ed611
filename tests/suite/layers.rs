//! Dependencies run one way.

use std::path::Path;

const ORDER: [&str; 17] = [
    "error", "progress", "random", "gpu", "mesh", "rig", "motion", "recipe", "plant", "fractal", "scene",
    "format", "render", "editor", "app", "cli", "main",
];

fn code_of(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code_of(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => {
            std::fs::read_to_string(path).unwrap()
        }
        Err(_) => String::new(),
    }
}

#[test]
fn each_module_uses_only_those_before_it() {
    for path in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| !path.ends_with("lib.rs"))
    {
        let (name, code) = (path.file_stem().unwrap().to_str().unwrap(), code_of(&path));
        let rank = ORDER
            .iter()
            .position(|&known| known == name)
            .unwrap_or_else(|| panic!("{name} has no place in the order"));
        for after in code.split("crate::").skip(1) {
            let ends = |c: char| if after.starts_with('{') { c == ';' } else { !c.is_alphanumeric() };
            let mut named = after.split(ends).next().unwrap().split(|c: char| !c.is_alphanumeric());
            assert_eq!(named.find(|word| ORDER[rank + 1..].contains(word)), None, "in {name}");
        }
        assert!(
            name == "app" || !(code.contains("egui::") || code.contains("winit::")),
            "{name} knows of the window"
        );
        assert!(
            ["gpu", "fractal", "render", "app", "cli"].contains(&name)
                || !(code.contains("wgpu::") || code.contains("Gpu")),
            "{name} knows of the GPU"
        );
    }
}
