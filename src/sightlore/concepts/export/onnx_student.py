"""A small model as an ONNX file of standard operators and one input size, with a program for it."""

import json
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn

from sightlore.concepts.ensemble.detector import Ensemble
from sightlore.concepts.ensemble.fusion import SAME_OBJECT_IOU
from sightlore.concepts.ensemble.settings import DENSE, StoredEnsemble, StoredStudent
from sightlore.nn.export import to_onnx

OPSET = 18
EXAMPLE = """\
import sys, cv2, numpy as np  # run as: python THIS_FILE MODEL.onnx PHOTO
names, size, least = {names!a}, np.array([{width}, {height}]), {least}
network, photo = cv2.dnn.readNetFromONNX(sys.argv[1]), cv2.imread(sys.argv[2])
zoom = min(size / photo.shape[1::-1])
small = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
padded = cv2.warpAffine(small, np.eye(2, 3), size, borderValue=(114, 114, 114))
network.setInput(cv2.dnn.blobFromImage(padded, swapRB=True))
boxes, scores = network.forward(["boxes", "scores"])
for k in cv2.dnn.NMSBoxes(np.c_[boxes[:, :2], boxes[:, 2:] - boxes[:, :2]], scores.max(1), least, {overlap}):
    print(names[scores[k].argmax()], scores[k].max(), *boxes[k] / zoom, sep="\\t")
"""  # noqa: E501


class _Batched(nn.Module):
    """Takes what `cv2.dnn.blobFromImage` gives."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        boxes, scores = self.network(images[0].permute(1, 2, 0))
        return boxes, scores


def student_files(
    ensemble: StoredEnsemble, student: StoredStudent, names: Sequence[str], min_score: float
) -> tuple[bytes, bytes]:
    """The graph, in float so that any runtime gives the same boxes, and the program."""
    network = Ensemble.load(ensemble).members[DENSE]
    images = torch.zeros(1, 3, student.height, student.width)
    graph = to_onnx(_Batched(network), [images], ["images"], ["boxes", "scores"], [None], OPSET)
    graph.doc_string = EXAMPLE.format(
        names=list(names),
        width=student.width,
        height=student.height,
        least=min_score,
        overlap=SAME_OBJECT_IOU,
    )
    onnx.helper.set_model_props(graph, {"concepts": json.dumps(list(names))})
    return graph.SerializeToString(), graph.doc_string.encode()
