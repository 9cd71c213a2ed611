//! The tests that go through withy's public interfaces. They are one program, so that it links once.

mod bodies;
mod cli;
mod dirty;
mod editor;
mod figures;
mod formats;
mod fractals;
mod fuzz;
mod grammars;
mod jobs;
mod layers;
mod ops;
mod panels;
mod plants;
mod projects;
mod properties;
mod skins;
mod support;
mod trial;
mod twins;
#[cfg(target_os = "linux")]
mod window;
