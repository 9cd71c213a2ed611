//! The tests that go through withy's public interfaces. They are one program, so that it links once.

mod bodies;
mod cli;
mod desk;
mod dirty;
mod editor;
mod figures;
mod finding;
mod formats;
mod fractals;
mod fuzz;
mod grammars;
mod jobs;
mod layers;
mod materials;
mod menagerie;
mod ops;
mod packed;
mod panels;
mod parts;
mod plants;
mod privacy;
mod projects;
mod properties;
mod puppet;
mod saving;
mod skins;
mod support;
mod textures;
mod trial;
mod twins;
#[cfg(target_os = "linux")]
mod window;
