"""Times `hairline reconstruct --sparse` beside pycolmap, and scores both on surveyed cameras.

    python benchmarks/cameras.py SCENES --work DIR

Each folder in SCENES holds `images/` and, if it was surveyed, `cameras/NAME.camera` in
Strecha's layout. COLMAP's results are kept in DIR and reused, as they take minutes.
"""

import argparse
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pycolmap

from timing import Cost, timed


def colmap_at_defaults(images: Path, out: Path) -> None:
    """Leaves the largest model in `out/colmap`. The photos share a camera, as they do in hairline."""
    database = out / "database.db"
    cpu = pycolmap.Device.cpu
    pycolmap.extract_features(database, images, camera_mode=pycolmap.CameraMode.SINGLE, device=cpu)
    pycolmap.match_exhaustive(database, device=cpu)
    models = pycolmap.incremental_mapping(database, images, out / "models")
    (out / "colmap").mkdir()
    max(models.values(), key=lambda model: model.num_reg_images()).write(out / "colmap")


def run(tool: str, command: list[str], out: Path) -> Cost:
    record = out / "cost.json"
    if tool == "COLMAP" and record.exists():
        return Cost(**json.loads(record.read_text()))
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    cost = timed(command, out.with_suffix(".log"))
    record.write_text(json.dumps(asdict(cost)))
    return cost


def median_camera_error_mm(model: pycolmap.Reconstruction, surveyed: Path) -> float:
    images = [image for image in model.images.values() if image.has_pose]
    found = np.array([image.projection_center() for image in images])
    true = np.array([np.loadtxt(surveyed / f"{image.name}.camera", skiprows=7, max_rows=1) for image in images])
    fit = pycolmap.estimate_sim3d(found, true)
    if fit is None:
        return float("nan")
    return 1000 * float(np.median(np.linalg.norm(fit * found - true, axis=1)))


def compare(scene: Path, work: Path, hairline: str) -> None:
    images = str(scene / "images")
    theirs, ours = work / scene.name / "colmap", work / scene.name / "hairline"
    runs = [
        ("COLMAP", [sys.executable, __file__, images, "--work", str(theirs), "--only-colmap"], theirs),
        ("hairline", [hairline, "reconstruct", images, "--sparse", "-o", str(ours)], ours),
    ]
    costs = []
    for tool, command, out in runs:
        cost = run(tool, command, out)
        costs.append(cost)
        model = pycolmap.Reconstruction(out / "colmap")
        surveyed = scene / "cameras"
        error = f"{median_camera_error_mm(model, surveyed):.1f}" if surveyed.is_dir() else "-"
        print(
            f"| {scene.name} | {tool} | {model.num_reg_images()} | {model.num_points3D()} | {error} "
            f"| {cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.peak_mib:.0f} |",
            flush=True,
        )
    wall, cpu = costs[0].wall_s / costs[1].wall_s, costs[0].cpu_s / costs[1].cpu_s
    print(f"| {scene.name} | times faster | | | | {wall:.1f} | {cpu:.1f} | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="where results are kept")
    parser.add_argument("--hairline", default="hairline", help="the binary to time")
    parser.add_argument("--only-colmap", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only_colmap:
        colmap_at_defaults(arguments.scenes, arguments.work)
        return
    print("| Scene | Tool | Placed | Points | Median error, mm | Wall, s | CPU, s | Peak, MiB |")
    print("|---|---|---|---|---|---|---|---|")
    for images in sorted(arguments.scenes.glob("*/images")):
        compare(images.parent, arguments.work, arguments.hairline)


if __name__ == "__main__":
    main()
