"""Time Blender from one model file to another.

    python blender_convert.py IN OUT [--draco]

Needs the PyPI package bpy. Python's start and the import are not counted. Prints JSON, in milliseconds.
"""

import json
import sys
import time

import bpy

READERS = {"obj": bpy.ops.wm.obj_import, "ply": bpy.ops.wm.ply_import, "glb": bpy.ops.import_scene.gltf}

source, target = sys.argv[1:3]
bpy.ops.wm.read_factory_settings(use_empty=True)
start = time.perf_counter()
READERS[source[-3:]](filepath=source)
if target.endswith("glb"):
    bpy.ops.object.shade_smooth()
    bpy.ops.export_scene.gltf(filepath=target, export_draco_mesh_compression_enable="--draco" in sys.argv)
elif target.endswith("stl"):
    bpy.ops.wm.stl_export(filepath=target)
else:
    bpy.ops.wm.obj_export(filepath=target)
print(json.dumps({"convert_ms": (time.perf_counter() - start) * 1e3}))
