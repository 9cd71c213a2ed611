//! From the manifests of versions 1 and 2 to today's.

use crate::mesh::Alpha;
use crate::scene::{Placement, Scene};
use serde_json::{Value, json};

/// The first version that needs none of this.
pub const FIRST_NEW_VERSION: u64 = 3;

pub fn migrated(mut manifest: Value) -> Value {
    for shape in items(&mut manifest, "shapes") {
        for key in ["mesh", "source"] {
            shape.get_mut(key).into_iter().for_each(migrate_mesh);
        }
        if let Some(Value::String(grammar)) = shape.pointer_mut("/made/plant/text") {
            *grammar = migrated_grammar(grammar);
        }
        if let Some(Value::Object(source)) = shape.pointer_mut("/made/model/source") {
            source.insert("is_read_by_primitive".into(), true.into());
        }
    }
    manifest
}

fn items<'a>(holder: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    holder.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Every line that started with `#` was a comment, and `/*` was a roll and a symbol.
fn migrated_grammar(text: &str) -> String {
    let line = |line: &str| match line.trim_start().strip_prefix('#') {
        Some(comment) if comment.starts_with(char::is_alphabetic) => line.replacen('#', "# ", 1),
        _ => line.replace("/*", "/ *").replace("#(", "# ("),
    };
    text.split_inclusive(['\n', '\r']).map(line).collect()
}

fn migrate_mesh(mesh: &mut Value) {
    for material in
        items(mesh, "parts").filter_map(|part| part.get_mut("material")).filter(|found| found.is_object())
    {
        // `cutout` stood for both masks and blending, and never looked at the colour's own alpha.
        let is_clear = material["color"][3].as_f64().is_some_and(|alpha| alpha < 1.0);
        if material["cutout"] == true {
            material["alpha"] = json!(if is_clear { Alpha::Blend } else { Alpha::CUTOUT });
        }
    }
    // A map was the number of its texture.
    for map in items(mesh, "maps").filter_map(Value::as_array_mut).flatten().filter(|map| map.is_number()) {
        *map = json!({ "texture": map });
    }
}

/// Each file that was far from its origin was shown at the world's, and saved where it had been. Those that the
/// user did not move get that place in the world too.
pub fn restore_places(scene: &mut Scene) {
    let before = scene.clone();
    for object in scene
        .objects
        .iter_mut()
        .filter(|object| object.model().is_some() && object.placement == Placement::default())
    {
        object.offset = object.origin() - before.origin_in(object.convention);
    }
}

#[test]
fn old_materials_and_grammars_keep_their_meaning() {
    let part =
        |cutout: bool, alpha: f32| json!({ "material": { "cutout": cutout, "color": [1, 1, 1, alpha] } });
    let mesh =
        json!({ "parts": [part(false, 0.3), part(true, 1.0), part(true, 0.3)], "maps": [[4, null, null]] });
    let made = json!({ "plant": { "text": "#ignore: +\n #my tree\nc = #aabbcc\naxiom: F/*F" } });
    let shape = &migrated(json!({ "shapes": [{ "mesh": mesh, "made": made }] }))["shapes"][0];
    let alphas = [0, 1, 2].map(|nth| shape["mesh"]["parts"][nth]["material"]["alpha"].clone());
    assert_eq!(alphas, [Value::Null, json!(Alpha::CUTOUT), json!(Alpha::Blend)]);
    assert_eq!(shape["mesh"]["maps"], json!([[{ "texture": 4 }, null, null]]));
    assert_eq!(shape["made"]["plant"]["text"], "# ignore: +\n # my tree\nc = #aabbcc\naxiom: F/ *F");
}
