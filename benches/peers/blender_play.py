"""Time Blender on a skinned GLB, and print the figures as JSON.

    blender_play.py MODEL.glb [OUT.bvh]

A frame is from setting the time to the posed vertices, and a shaded one to their normals too.
With OUT, the clip is also written as BVH.
"""

import json
import statistics
import sys
import time

import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
start = time.perf_counter()
bpy.ops.import_scene.gltf(filepath=sys.argv[1])
load_ms = (time.perf_counter() - start) * 1e3
scene = bpy.context.scene
armature = next(item for item in scene.objects if item.type == "ARMATURE")
first, last = armature.animation_data.action.frame_range
bodies = [item for item in scene.objects if item.type == "MESH" and item.find_armature()]
times, shaded_times = [], []
for step in range(21):
    frame = first + (last - first) * step / 21
    start = time.perf_counter()
    scene.frame_set(int(frame), subframe=frame % 1)
    graph = bpy.context.evaluated_depsgraph_get()
    times.append((time.perf_counter() - start) * 1e3)
    for body in bodies:
        _ = body.evaluated_get(graph).data.vertex_normals[0].vector  # reading one makes Blender compute them all
    shaded_times.append((time.perf_counter() - start) * 1e3)
if len(sys.argv) > 2:
    bpy.context.view_layer.objects.active = armature
    bpy.ops.export_anim.bvh(filepath=sys.argv[2], frame_start=int(first), frame_end=int(last))
frame_ms, shaded_frame_ms = statistics.median(times[1:]), statistics.median(shaded_times[1:])
print(json.dumps({"load_ms": load_ms, "frame_ms": frame_ms, "shaded_frame_ms": shaded_frame_ms}))
