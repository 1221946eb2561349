"""Running an exported file in a process that has never loaded Sightlore."""

import json
import os
import subprocess
import sys

PLAIN_ONNX = """
import json, sys, numpy, onnxruntime, PIL.Image
session = onnxruntime.InferenceSession(sys.argv[1])
names = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
for file in sys.argv[2:]:
    photo = numpy.asarray(PIL.Image.open(file))
    boxes, scores, concepts, variants = session.run(None, {"photo": photo})
    labels = [[names["concepts"][c], names["variants"][v]] for c, v in zip(concepts, variants)]
    print(json.dumps([boxes.tolist(), scores.tolist(), labels]))
"""


def run_onnx(file, photos, folder):
    """For each photo: its boxes, their scores, and each one's concept and variant."""
    for k, photo in enumerate(photos):
        photo.save(folder / f"{k}.png")
    command = [sys.executable, "-c", PLAIN_ONNX, file, *sorted(folder.glob("*.png"))]
    lines = subprocess.check_output(command, env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"})
    return list(map(json.loads, lines.splitlines()))
