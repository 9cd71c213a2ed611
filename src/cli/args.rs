//! The command line's words.

use crate::motion::{Gait, Pace};
use crate::render::{Device, Quality};
use crate::rig::BodyKind;
use crate::scene::{Axis, Convention, Length};
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;

const EXAMPLES: &str = "Without -o the window opens; with -o withy writes OUT and exits.

Examples:
  withy                                           open the window on a rigged creature
  withy scan.ply --up z                           open a model
  withy scan.ply --pose kneel.toml -o posed.ply   pose it and save it
  withy man.obj --auto-rig --pose run -o run.stl  find its limbs and give it a ready pose
  withy man.obj --auto-rig --gait walk -o man.glb  make it walk
  withy man.obj --auto-rig --motion a.bvh -o a.glb put motion capture on it
  withy knight.stl -o knight.glb                  convert it
  withy scan.ply --device cpu -o scan.png         draw it with no screen or driver
  withy grow oak --seed 7 -o oak.glb              grow a rigged tree
  withy grow birch --wind 1 -o birch.gif          film it in the wind
  withy fractal sponge --level 3 -o sponge.stl    build a fractal to print";

/// Click joints into a mesh and drag its limbs into a new pose; grow trees that come rigged.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Models (obj, stl, ply, glb, gltf, fbx, 3mf), or a project (withy)
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Subcommand)]
pub enum Command {
    /// Grow a plant that comes rigged
    #[command(mut_arg("name", |name| name.value_name("SPECIES|GRAMMAR").help("A species, or a grammar file")))]
    Grow {
        #[command(flatten)]
        options: Generate,
        /// The most triangles; 5000 still keeps a tree's silhouette
        #[arg(long, value_name = "N", help_heading = "Shape")]
        triangles: Option<u32>,
    },
    /// Build one of the classic fractal models
    Fractal {
        #[command(flatten)]
        options: Generate,
        /// Which entry of a Fractint file [default: the first]
        #[arg(long, value_name = "E", help_heading = "Shape")]
        entry: Option<String>,
        /// How many times it is refined
        #[arg(long, value_name = "N", help_heading = "Shape")]
        level: Option<u32>,
        /// The model to dissolve, to grow grass on, or to texture with an escape-time set
        #[arg(long, value_name = "FILE", help_heading = "Shape")]
        source: Option<PathBuf>,
    },
    /// Say what a file holds
    Info {
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Time loading, binding, picking, posing and drawing on this machine, as JSON
    Bench {
        model: PathBuf,
        /// With none, the model's own rig is timed as it plays its first clip
        #[arg(value_name = "POSE.toml")]
        pose: Option<PathBuf>,
        /// With cpu, the graphics adapter is left out
        #[arg(long, default_value = "auto")]
        device: Device,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Generate {
    /// A built-in fractal, or a Fractint .l or .ifs file
    #[arg(value_name = "NAME|FILE", required_unless_present = "list")]
    pub name: Option<PathBuf>,
    /// Print the built-in names, or a file's entries
    #[arg(long)]
    pub list: bool,
    /// Print what was made as one JSON object
    #[arg(long, requires = "out")]
    pub json: bool,
    /// Picks among its random forms
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Shape")]
    pub seed: u32,
    /// Set a parameter; may be given many times
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Shape")]
    pub set: Vec<String>,
    /// Print its parameters, with their values and ranges
    #[arg(long, help_heading = "Shape")]
    pub params: bool,
    /// From 0 to 3; a GLB or a GIF gets the sway as a loop
    #[arg(long, default_value_t = 0.0, value_parser = within(0.0, crate::rig::Wind::STRONGEST), help_heading = "Shape")]
    pub wind: f32,
    #[command(flatten, next_help_heading = None)]
    pub output: Output,
}

#[derive(Args, Clone)]
pub struct Output {
    /// Limbs, edits and clips for the first object; or a ready pose: stand, walk, run, sit, crouch, rear, wave, wind
    #[arg(long, value_name = "POSE.toml|NAME")]
    pub pose: Option<PathBuf>,
    /// Write a model (obj stl ply glb gltf 3mf), a picture (png gif), a pose file (toml) or a project (withy), and exit
    #[arg(short, long = "output", value_name = "OUT")]
    pub out: Option<PathBuf>,
    /// Allow OUT to be one of the inputs
    #[arg(long)]
    pub overwrite: bool,
    /// What deforms and draws
    #[arg(long, default_value = "auto")]
    pub device: Device,
    /// The input's up axis [default: z for STL and 3MF, else y]
    #[arg(long, ignore_case = true)]
    pub up: Option<Axis>,
    /// The input's unit: mm, cm, m, in or ft. An STL then gets millimetres [default: mm for STL and 3MF, else m]
    #[arg(long, value_parser = Convention::unit_named)]
    pub units: Option<f32>,
    /// Leave out a named part, as `withy info` lists them; may be given many times
    #[arg(long, value_name = "PART")]
    pub hide: Vec<String>,

    /// Find every limb of the first object
    #[arg(long, help_heading = "Figures")]
    pub auto_rig: bool,
    /// What it is, if that is guessed wrong
    #[arg(long, requires = "auto_rig", help_heading = "Figures")]
    pub kind: Option<BodyKind>,
    /// The way that it faces, if that is guessed wrong: x, -x, y, -y, z or -z
    #[arg(long, value_name = "AXIS", requires = "auto_rig", value_parser = Axis::direction_named, allow_hyphen_values = true, help_heading = "Figures")]
    pub facing: Option<glam::Vec3>,
    /// Exchange left and right in the pose
    #[arg(long, help_heading = "Figures")]
    pub flip: bool,
    /// In a pose file, write edits alone, which fit any figure of the kind
    #[arg(long, help_heading = "Figures")]
    pub any_figure: bool,

    /// The clip to show, or the one to take from --motion
    #[arg(long, value_name = "NAME", help_heading = "Motion")]
    pub clip: Option<String>,
    /// Put the clips of a bvh, glb, gltf or fbx file on the first object; may be given many times
    #[arg(long, value_name = "FILE", help_heading = "Motion")]
    pub motion: Vec<PathBuf>,
    /// Give it looping clips that are worked out from its limbs, as in idle,walk,run
    #[arg(long, value_delimiter = ',', ignore_case = true, help_heading = "Motion")]
    pub gait: Vec<Pace>,
    /// A factor on a gait's steps a second, from 0.25 to 3
    #[arg(long, requires = "gait", value_parser = within(*Gait::SPEEDS.start(), *Gait::SPEEDS.end()), help_heading = "Motion")]
    pub speed: Option<f32>,
    /// A factor on their length, from 0.3 to 1.4
    #[arg(long, requires = "gait", value_parser = within(*Gait::STRIDES.start(), *Gait::STRIDES.end()), help_heading = "Motion")]
    pub stride: Option<f32>,
    /// A factor on the bob and sway, from 0 to 3
    #[arg(long, requires = "gait", value_parser = within(*Gait::BOUNCES.start(), *Gait::BOUNCES.end()), help_heading = "Motion")]
    pub bounce: Option<f32>,
    /// Stay on the spot, as on a treadmill [default for --gait]
    #[arg(long, help_heading = "Motion")]
    pub in_place: bool,
    /// Go where the steps lead [default for --motion]
    #[arg(long, conflicts_with = "in_place", help_heading = "Motion")]
    pub travel: bool,

    /// Scale to this height: in OUT's own unit, or with one, as in 32mm
    #[arg(long, help_heading = "Models")]
    pub height: Option<Length>,
    /// In glTF, write the posed surface with no skin
    #[arg(long, help_heading = "Models")]
    pub bake: bool,
    /// In glTF, write withy's limbs in place of the source's own skin and clips
    #[arg(long, conflicts_with = "bake", help_heading = "Models")]
    pub replace_rig: bool,
    /// The most bones in an object's skin [default: a root and one a segment, and more where a limb curves]
    #[arg(long, value_parser = clap::value_parser!(u16).range(3..=30_000), help_heading = "Models")]
    pub bones: Option<u16>,

    /// [default: 1280x720, and 640x480 for a GIF]
    #[arg(long, value_name = "WxH", value_parser = resolution, help_heading = "Pictures")]
    pub resolution: Option<[u32; 2]>,
    /// Leave the background transparent
    #[arg(long, help_heading = "Pictures")]
    pub no_background: bool,
    /// Degrees round the model; 0 looks at its front [default: 35]
    #[arg(long, value_parser = within(-3600.0, 3600.0), allow_negative_numbers = true, help_heading = "Pictures")]
    pub azimuth: Option<f32>,
    /// Degrees above the horizon [default: 15]
    #[arg(long, value_parser = within(-90.0, 90.0), allow_negative_numbers = true, help_heading = "Pictures")]
    pub elevation: Option<f32>,
    /// 1 frames the model; 2 is twice as near
    #[arg(long, default_value_t = 1.0, value_parser = within(0.001, 10_000.0), help_heading = "Pictures")]
    pub zoom: f32,
    /// [default: full]
    #[arg(long, help_heading = "Pictures")]
    pub quality: Option<Quality>,
    /// In a GIF, go round the model even if it has a clip or wind
    #[arg(long, help_heading = "Pictures")]
    pub turntable: bool,
    /// Pose as the clip and the wind have it at this moment
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0, 3600.0))]
    pub time: Option<f32>,
}

pub fn within(low: f32, high: f32) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        text.trim()
            .parse()
            .ok()
            .filter(|number| (low..=high).contains(number))
            .ok_or(format!("give a number from {low} to {high}"))
    }
}

fn resolution(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=8192).contains(side));
    let sides =
        text.split_once(['x', 'X', '×', ',']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| "give a width and a height from 1 to 8192, as in 1280x720".into())
}
