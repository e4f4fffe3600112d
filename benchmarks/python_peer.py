"""The same network in OpenVINO and ONNX Runtime, for `single_photos.py`: `python_peer.py TASK WORK`.

Each task writes its figures to `WORK/TASK.json`. Imports, compilation and a first run are not timed.
"""

import json
import os
import sys
import time
from pathlib import Path

# OpenVINO and NNCF report their use over the network unless told not to.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", CI="true")

import cv2
import numpy as np
import openvino as ov
from skimage.morphology import skeletonize

GRID = 128
Figures = dict[str, float | str]


def now() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def read(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def padded(image: np.ndarray) -> np.ndarray:
    down, across = (-side % GRID for side in image.shape[:2])
    return np.asarray(cv2.copyMakeBorder(image, 0, down, 0, across, cv2.BORDER_REFLECT))


def planes(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32) / np.float32(255)


def measure(logits: np.ndarray) -> list[tuple[float, float, float]]:
    """The length, mean width and maximum width of each confident crack, from its mask."""
    mask = (logits > 0).view(np.uint8)
    count, labels = cv2.connectedComponents(mask)
    kept = np.bincount(labels[logits > 2.2], minlength=count) >= 15
    line = np.flatnonzero(skeletonize(mask))
    owners, widths = labels.flat[line], 2 * cv2.distanceTransform(mask, cv2.DIST_L2, 5).flat[line]
    cracks = (widths[owners == label] for label in np.flatnonzero(kept))
    return [(own.size, own.mean(), own.max()) for own in cracks]


def run(model_file: Path, photos: list[Path]) -> Figures:
    """Whole photos at once, with the conversion from bytes inside the network, so nothing is computed twice."""
    core, first = ov.Core(), padded(read(photos[0]))
    precision = "bf16" if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
    model = core.read_model(model_file)
    model.reshape([1, 3, *first.shape[:2]])
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255.0)
    threads = len(os.sched_getaffinity(0))
    settings = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": threads, "ENABLE_HYPER_THREADING": True}
    network = core.compile_model(steps.build(), "CPU", settings)
    network(first[None])
    start, inside, cracks = now(), np.zeros(2), 0
    for path in photos:
        image = read(path)
        batch = padded(image)[None]
        inside -= now()
        logits = network(batch, share_inputs=True, share_outputs=True)[0]
        inside += now()
        cracks += len(measure(logits[0, 0, : image.shape[0], : image.shape[1]]))
    seconds = np.concatenate([now() - start, inside]) / len(photos)
    names = ["wall_s", "cpu_s", "network_wall_s", "network_cpu_s"]
    return {"precision": precision, "cracks": cracks, **dict(zip(names, seconds.tolist(), strict=True))}


def quantise(work: Path) -> Figures:
    import nncf

    photo = read(work / "20mp/0.jpg")
    tiles = [planes(photo[448 * (i // 6) :, 448 * (i % 6) :][:256, :256]) for i in range(30)]
    model = nncf.quantize(ov.Core().read_model(work / "model.onnx"), nncf.Dataset(tiles), subset_size=len(tiles))
    ov.save_model(model, work / "int8.xml")
    return {}


def check_export(work: Path) -> Figures:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    image = read(work / "small.png")
    session = onnxruntime.InferenceSession(work / "model.onnx", providers=["CPUExecutionProvider"])
    theirs = session.run(["logits"], {"image": planes(padded(image))})[0][0, 0, : image.shape[0], : image.shape[1]]
    ours = np.fromfile(work / "logits.bin", "<f4").reshape(theirs.shape)
    return {"difference": float(np.abs(theirs - ours).max())}


def main(task: str, work: Path) -> None:
    photos = sorted((work / "20mp").iterdir())
    if task in ("float", "int8"):
        figures = run(work / ("model.onnx" if task == "float" else "int8.xml"), photos)
    else:
        figures = {"quantise": quantise, "export": check_export}[task](work)
    (work / f"{task}.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
