//! The turtle of *The Algorithmic Beauty of Plants*, right-handed and Y-up.
//!
//! In its own frame the heading is Y, left is −X and up is Z.

use super::derive::Word;
use super::sketch::{Pen, Sketch, Tuft};
use crate::Result;
use crate::random::Key;
use glam::{DQuat, DVec3, Vec3};

/// Each `'` multiplies the colour by this.
const COLOR_STEP: Vec3 = Vec3::new(1.0, 0.9, 0.75);

#[derive(Clone, Copy)]
struct Turtle {
    position: DVec3,
    frame: DQuat,
    width: f32,
    tint: Vec3,
    tropism: f64,
    /// In radians.
    crook: f64,
}

impl Turtle {
    /// Lets chance and gravity turn the heading.
    fn wander(&mut self, key: Key) {
        if self.crook != 0.0 || self.tropism != 0.0 {
            let heading = self.frame * DVec3::Y;
            let turn = heading.cross(DVec3::Y * self.tropism + key.vector(0).as_dvec3() * self.crook);
            // For a small turn this is the quaternion, with no sine to find.
            self.frame = (DQuat::from_vec4((turn / 2.0).extend(1.0)) * self.frame).normalize();
        }
    }

    /// Rolls until its left is level.
    fn level(&mut self) {
        let heading = self.frame * DVec3::Y;
        if let Some(right) = heading.cross(DVec3::Y).try_normalize() {
            self.frame = DQuat::from_mat3(&glam::DMat3::from_cols(right, heading, right.cross(heading)));
        }
    }
}

pub fn follow(word: &Word, grammar: &super::Grammar) -> Result<Sketch> {
    let params = &grammar.params;
    let [step, angle, jitter, thinning, foliage, floor] =
        ["step", "angle", "jitter", "thinning", "foliage", "floor"].map(|name| params.exact(name));
    let has = |symbols: &[char]| word.symbols().any(|(symbol, _)| symbols.contains(&symbol));
    let has_wood = has(&['F']) || has(&grammar.drawing);
    let end_leaves = if has(&['~']) || !has_wood { 0.0 } else { params.exact("end_leaves") };
    let (pieces, has_leaves) =
        (if params.exact("bow") > 0.0 { 4 } else { 1 }, params.choice("leaf") != "none");
    let (tropism, crook) = (params.exact("tropism"), params.exact("crook").to_radians());
    let mut turtle =
        Turtle { position: DVec3::ZERO, frame: DQuat::IDENTITY, width: 1.0, tint: Vec3::ONE, tropism, crook };
    let (mut pen, mut saved, mut polygons) = (Pen::default(), Vec::new(), Vec::<Vec<Vec3>>::new());
    // After a `%`, how many brackets are open in what is being cut off.
    let mut cut = None;
    for (symbol, values, key) in word.keyed() {
        let symbol = if grammar.drawing.contains(&symbol) { 'F' } else { symbol };
        cut = match (cut, symbol) {
            (Some(0), ']') | (None, _) => None,
            (Some(open), '[') => Some(open + 1),
            (Some(open), ']') => Some(open - 1),
            (open, _) => open,
        };
        if cut.is_some() {
            continue;
        }
        let value = |nth: usize, otherwise: f64| values.get(nth).copied().unwrap_or(otherwise);
        let turn = || (value(0, angle) + jitter * f64::from(key.signed(0))).to_radians();
        let mut sprout = |turtle: &Turtle, count: f64, span: f64, size: f64, is_lone: bool| {
            let count = if is_lone { 1 } else { (count * foliage + f64::from(key.unit(1))).min(1e4) as u32 };
            let (foothold, offset, frame) =
                (pen.foothold(), turtle.position.as_vec3() - pen.held_at(), turtle.frame.as_quat());
            let (span, size) = (span.clamp(0.0, 1e9) as f32, size.clamp(1e-3, 1e3) as f32);
            pen.sketch.tufts.extend((has_leaves && count > 0).then_some(Tuft {
                foothold,
                offset,
                frame,
                count,
                span,
                size,
                tint: turtle.tint,
                is_lone,
                key,
            }));
        };
        match symbol {
            'F' | 'f' | 'G' => {
                let (from, by) = (turtle.position, turtle.frame * DVec3::Y * value(0, step).clamp(-1e9, 1e9));
                if by.y < 0.0 && from.y + by.y < floor {
                    continue;
                }
                turtle.position += by;
                if symbol == 'f' && polygons.is_empty() {
                    pen.lift();
                }
                for piece in (0..pieces).filter(|_| symbol != 'f' && polygons.is_empty()) {
                    let [start, end] = [piece, piece + 1]
                        .map(|piece| (from + by * f64::from(piece) / f64::from(pieces)).as_vec3());
                    pen.line(start, end, turtle.width, turtle.tint)?;
                }
                // As in the textbook, F and f trace a polygon's edge; G only moves, for `.` to mark corners.
                polygons
                    .last_mut()
                    .filter(|_| symbol != 'G')
                    .into_iter()
                    .for_each(|corners| corners.push(turtle.position.as_vec3() - pen.held_at()));
                turtle.wander(key);
            }
            '+' => turtle.frame *= DQuat::from_rotation_z(turn()),
            '-' => turtle.frame *= DQuat::from_rotation_z(-turn()),
            '&' => turtle.frame *= DQuat::from_rotation_x(-turn()),
            '^' => turtle.frame *= DQuat::from_rotation_x(turn()),
            '/' => turtle.frame *= DQuat::from_rotation_y(turn()),
            '\\' => turtle.frame *= DQuat::from_rotation_y(-turn()),
            '|' => turtle.frame *= DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0),
            '$' => turtle.level(),
            '!' => turtle.width = value(0, f64::from(turtle.width) * thinning).clamp(0.0, 1e3) as f32,
            '\'' => {
                turtle.tint = if values.len() == 3 {
                    Vec3::from([0, 1, 2].map(|nth| value(nth, 1.0).clamp(0.0, 1.0) as f32))
                } else {
                    turtle.tint * COLOR_STEP
                }
            }
            '@' => turtle.tropism = value(0, tropism).clamp(-10.0, 10.0),
            '?' => {
                turtle.crook = values.first().map_or(crook, |degrees| degrees.to_radians().clamp(-10.0, 10.0))
            }
            '~' => sprout(&turtle, value(0, 1.0), value(1, 0.0), value(2, 1.0), values.is_empty()),
            '[' => {
                pen.push(key)?;
                saved.push(turtle);
                turtle.width *= thinning as f32;
            }
            ']' => {
                sprout(&turtle, end_leaves, 0.0, 1.0, false);
                pen.pop();
                turtle = saved.pop().unwrap_or(turtle);
            }
            '%' => cut = Some(0),
            '{' => polygons.push(Vec::new()),
            '.' => polygons
                .last_mut()
                .into_iter()
                .for_each(|corners| corners.push(turtle.position.as_vec3() - pen.held_at())),
            '}' => {
                let corners = polygons.pop().map(|mut corners| {
                    corners.dedup();
                    corners
                });
                pen.sketch.polygons.extend(
                    corners
                        .filter(|corners| corners.len() > 2)
                        .map(|corners| (pen.foothold(), corners))
                        .into_iter()
                        .collect::<Vec<_>>(),
                );
            }
            _ => {}
        }
    }
    pen.finish(params)
}

#[cfg(test)]
mod tests {
    use super::super::Grammar;
    use super::*;
    use crate::mesh::Bounds;

    fn sketched(text: &str) -> Sketch {
        let grammar = Grammar::parse(text, &Default::default()).unwrap();
        follow(&grammar.derive(1).unwrap(), &grammar).unwrap()
    }

    #[test]
    fn turns_are_right_handed_with_y_up() {
        for (word, end) in [
            ("+F", -Vec3::X),
            ("&F", -Vec3::Z),
            ("/+F", Vec3::Z),
            ("/&F", -Vec3::X),
            ("\\&F", Vec3::X),
            ("|F", -Vec3::Y),
            ("&/$^F", Vec3::Y),
        ] {
            assert!(
                sketched(&format!("angle = 90\naxiom: {word}")).nodes[1].position.abs_diff_eq(end, 1e-6),
                "{word}"
            );
        }
    }

    #[test]
    fn the_textbook_figures_have_their_extents() {
        for (text, [left, bottom, right, top]) in [
            ("steps=4\nangle=60\naxiom: F--F--F\nF→F+F--F+F", [-23.3827, 0.0, 70.1481, 81.0]),
            ("steps=5\nangle=25.7\naxiom: F\nF→F[+F]F[-F]F", [-35.1264, 0.0, 46.2590, 243.0]),
            ("steps=4\nangle=22.5\naxiom: F\nF→FF-[-F+F+F]+[+F-F-F]", [-11.1655, 0.0, 24.0738, 55.8983]),
            ("steps=5\nangle=22.5\naxiom: X\nX→F-[[X]+X]+F[+FX]-X\nF→FF", [-35.8745, 0.0, 18.6864, 80.1663]),
        ] {
            let Bounds { min, max } = sketched(text).nodes.iter().map(|node| node.position).collect();
            assert!(
                min.abs_diff_eq(Vec3::new(left, bottom, 0.0), 1e-4)
                    && max.abs_diff_eq(Vec3::new(right, top, 0.0), 1e-4),
                "{text}: {min} {max}"
            );
        }
    }

    #[test]
    fn a_cut_drops_the_rest_of_its_branch_only() {
        let sketch = sketched("axiom: F[+F%F[F]F]F");
        assert_eq!((sketch.nodes_of(0).len(), sketch.nodes_of(1).len(), sketch.branches.len()), (3, 2, 2));
    }

    #[test]
    fn a_fork_keeps_the_sum_of_its_pipes() {
        let sketch = sketched("pipe = 2\naxiom: F[+FF][-F]");
        let squared = |branch: usize, node: usize| sketch.nodes_of(branch)[node].radius.powi(2);
        assert!((squared(0, 1) / (squared(1, 0) + squared(2, 0)) - 1.0).abs() < 0.06);
    }
}
