"""Time withy beside Blender, F3D and ez-tree in one run, and print the table.

    benches/compare [MODEL POSE.toml] [--levels 0 2] [--only posing formats motion trees]

Each level splits every triangle of MODEL in four. `benches/compare` installs the peers and runs this.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benches" / "peers"
WITHY = str(ROOT / "target" / "release" / "withy")
FORMATS = ["obj", "ply", "stl", "glb"]
SUBJECTS = ["posing", "formats", "motion", "trees"]


def printed(*command: object, cwd: Path | None = None) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True, cwd=cwd).stdout


def last_json(*command: object) -> Any:
    return json.loads([line for line in printed(*command).splitlines() if line.startswith("{")][-1])


def whole_process(*command: object) -> tuple[float, float]:
    """The median milliseconds of five runs, and the peak megabytes."""
    times, peak = [], 0.0
    for _ in range(5):
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append((time.perf_counter() - start) * 1e3)
        if status:
            sys.exit(f"{command} failed")
        peak = max(peak, usage.ru_maxrss / 1024)
    return statistics.median(times), peak


def rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def row(work: str, own: float, peer: str, theirs: float) -> None:
    print(f"| {work} | {rounded(own)} | {peer} | {rounded(theirs)} | {theirs / own:.1f}x |", flush=True)


def whole_model_pose(model: Path, path: Path) -> Path:
    """A limb along the model's longest side, whose twist moves every vertex."""
    info = last_json(WITHY, "info", model, "--json")
    low, high = info["min"], info["max"]
    long = max(range(3), key=lambda axis: high[axis] - low[axis])
    joints = [
        [low[axis] + (high[axis] - low[axis]) * (share if axis == long else 0.5) for axis in range(3)]
        for share in (-0.02, 0.5, 1.0)
    ]
    path.write_text(
        f'[[limb]]\nname = "all"\nregion = "all"\njoints = {joints}\n'
        '[[edit]]\nlimb = "all"\nop = "turn"\njoint = 0\naxis = [1, 1, 1]\ndegrees = 40\n'
    )
    return path


def compare_posing(source: Path, pose: Path, level: int, folder: Path, tools: Path) -> None:
    files = {kind: folder / f"model.{kind}" for kind in FORMATS}
    printed(sys.executable, PEERS / "enlarge.py", source, level, *files.values())
    model = files["obj"]
    own = json.loads(printed(WITHY, "bench", model, pose))
    whole = json.loads(printed(WITHY, "bench", model, whole_model_pose(model, folder / "all.toml")))
    blender = last_json(tools / "blender/bin/python", PEERS / "blender_pose.py", model, pose, folder / "b.ply")
    process_ms, peak = whole_process(WITHY, model, "--pose", pose, "-o", folder / "posed.obj")
    print(f"\n{own['triangles']:,} triangles, on {own['adapter']}\n")
    print("| Work | withy, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    row("Bind", own["bind_ms"], "Blender", blender["bind_ms"])
    row("Load, bind, pose and save", process_ms, "Blender, load and bind", blender["load_ms"] + blender["bind_ms"])
    row("New pose, CPU", own["pose_cpu_ms"], "Blender", blender["pose_ms"])
    row("New pose, CPU, every vertex moving", whole["pose_cpu_ms"], "Blender", blender["pose_ms"])
    row("New pose, shader, every vertex moving", whole["pose_gpu_ms"], "Blender", blender["pose_ms"])
    frames = []
    for kind, path in files.items():
        f3d = last_json("xvfb-run", "-a", sys.executable, PEERS / "f3d_view.py", path, folder / "f3d.png")
        first_ms, _ = whole_process(WITHY, path, "--quality", "plain", "-o", folder / "withy.png")
        row(f"{kind.upper()} to first plain picture", first_ms, "F3D", f3d["first_picture_ms"])
        frames.append(f3d["frame_ms"])
    row("Plain orbit frame, as the window draws it", own["frame_ms"], "F3D", frames[0])
    row("Plain orbit frame, wgpu", own["frame_gpu_ms"], "F3D", frames[0])
    row("Plain orbit frame, CPU rasterizer", own["frame_cpu_ms"], "F3D", frames[0])
    print(
        f"\nA moved joint is bound and posed in {rounded(own['rebind_ms'])} ms. "
        f"A pick takes {own['pick_ms']} ms. Posing the OBJ peaks at {peak:.0f} MB. The shader moves "
        f"{whole['deform_gb_per_s']} GB/s, and a buffer copy {whole['copy_gb_per_s']} GB/s."
    )


def compare_formats(source: Path, level: int, folder: Path, tools: Path) -> None:
    def blender(*words: object) -> float:
        return float(last_json(tools / "blender/bin/python", PEERS / "blender_convert.py", *words)["convert_ms"])

    plain = folder / "model.obj"
    print(f"\n{printed(sys.executable, PEERS / 'enlarge.py', source, level, plain)}")
    print("| Work | withy, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    packed = {"3MF": folder / "model.3mf", "Draco": folder / "draco.glb", "meshopt": folder / "meshopt.glb"}
    printed(WITHY, plain, "-o", packed["3MF"])
    printed(WITHY, plain, "-o", folder / "plain.glb")
    blender(plain, packed["Draco"], "--draco")
    printed("npx", "gltfpack", "-i", folder / "plain.glb", "-o", packed["meshopt"], "-cc", cwd=tools)
    for name, path in packed.items():
        work = f"{name} to first plain picture"
        first_ms, _ = whole_process(WITHY, path, "--quality", "plain", "-o", folder / "withy.png")
        try:
            f3d = last_json("xvfb-run", "-a", sys.executable, PEERS / "f3d_view.py", path, folder / "f3d.png")
            row(work, first_ms, "F3D", f3d["first_picture_ms"])
        except subprocess.CalledProcessError:
            print(f"| {work} | {rounded(first_ms)} | F3D | cannot | |")
    for work, start, end in [
        ("OBJ to GLB", plain, "glb"),
        ("GLB to OBJ", folder / "plain.glb", "obj"),
        ("Draco to STL", packed["Draco"], "stl"),
    ]:
        own_ms, _ = whole_process(WITHY, start, "-o", folder / f"own.{end}")
        row(work, own_ms, "Blender", blender(start, folder / f"theirs.{end}"))
    print(f"| OBJ to 3MF | {rounded(whole_process(WITHY, plain, '-o', folder / 'own.3mf')[0])} | Blender | cannot | |")


def repeated_capture(source: Path, frames: int, path: Path) -> Path:
    """A BVH file whose frames go round until there are so many."""
    joints, motion = source.read_text().split("MOTION")
    _, frame_time, *rows = motion.strip().splitlines()
    lines = [f"{joints}MOTION", f"Frames: {frames}", frame_time, *(rows[nth % len(rows)] for nth in range(frames))]
    path.write_text("\n".join(lines) + "\n")
    return path


def compare_motion(source: Path, level: int, folder: Path, tools: Path) -> None:
    plain, skinned, capture = folder / "model.ply", folder / "walk.glb", folder / "walk.bvh"
    print(f"\n{printed(sys.executable, PEERS / 'enlarge.py', source, level, plain)}")
    print("| Work | withy, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    gait_ms, _ = whole_process(WITHY, plain, "--auto-rig", "--gait", "walk", "-o", skinned)
    own = json.loads(printed(WITHY, "bench", skinned))
    blender = last_json(tools / "blender/bin/python", PEERS / "blender_play.py", skinned, capture)
    row("Opening a skinned GLB", own["load_ms"] + own["bind_ms"], "Blender", blender["load_ms"])
    row("A frame of its clip", own["clip_frame_ms"], "Blender", blender["shaded_frame_ms"])
    row("The same", own["clip_frame_ms"], "Blender, without normals", blender["frame_ms"])
    print(f"| Plain mesh to walking GLB | {rounded(gait_ms)} | Blender | cannot | |")
    for frames in (100, 1_000, 10_000):
        motion = repeated_capture(capture, frames, folder / "long.bvh")
        took, _ = whole_process(WITHY, plain, "--auto-rig", "--motion", motion, "-o", folder / "moving.glb")
        print(f"| Plain mesh and {frames:,} frames of BVH to GLB | {rounded(took)} | Blender | cannot | |", flush=True)


def compare_trees(folder: Path, tools: Path) -> None:
    presets = [json.loads(line) for line in printed("node", PEERS / "ez_tree.mjs", cwd=tools).splitlines()]
    theirs = sum(tree["triangles"] for tree in presets) / sum(tree["median_ms"] for tree in presets) / 1e3
    print(f"\nez-tree builds {theirs:.2f} million triangles a second over its {len(presets)} presets.\n")
    print("| Species | Triangles | ms | Million a second | Ratio |\n|---|---|---|---|---|")
    for species in printed(WITHY, "grow", "--list").split():
        picture = ["--device", "cpu", "--resolution", "8x8", "-o", folder / "tree.png"]
        runs = [last_json(WITHY, "grow", species, "--json", *picture) for _ in range(9)]
        took, count = statistics.median(run["grow_ms"] for run in runs), runs[0]["built_triangles"]
        rate = count / took / 1e3
        print(f"| {species} | {count:,} | {took:.1f} | {rate:.1f} | {rate / theirs:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, default=ROOT / "models/creature.ply")
    parser.add_argument("pose", nargs="?", type=Path, default=ROOT / "benches/knee.toml")
    parser.add_argument("--levels", nargs="*", type=int, default=[0, 2])
    parser.add_argument("--only", nargs="*", choices=SUBJECTS, default=SUBJECTS)
    parser.add_argument("--tools", type=Path, required=True, help="where the peers are installed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for level in options.levels:
            if "posing" in options.only:
                compare_posing(options.model, options.pose, level, Path(folder), options.tools)
            if "formats" in options.only:
                compare_formats(options.model, level, Path(folder), options.tools)
            if "motion" in options.only:
                compare_motion(options.model, level, Path(folder), options.tools)
        if "trees" in options.only:
            compare_trees(Path(folder), options.tools)


main()
