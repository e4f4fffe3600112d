"""Scores the surface on rendered structures, and times it on folders of photos.

    python benchmarks/surface.py --work DIR [PHOTOS ...]

Rendered photos are kept in DIR and reused. For each folder of PHOTOS, the cameras are placed
first, so that the second run times the surface alone.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from timing import timed

STRUCTURES = ["pier", "smooth-pier", "round", "corner", "underside"]


def score(work: Path, seed: int) -> None:
    example = ["cargo", "run", "--quiet", "--release", "-p", "hairline-surface", "--example", "accuracy"]
    for structure in STRUCTURES:
        subprocess.run([*example, "--", structure, str(work), str(seed)], check=True)


def time_surface(photos: Path, work: Path, hairline: str, detail: str) -> None:
    out = work / "model"
    shutil.rmtree(out, ignore_errors=True)
    command = [hairline, "reconstruct", str(photos), "-o", str(out)]
    cameras = timed([*command, "--sparse"], work / "cameras.txt")
    surface = timed([*command, "--detail", detail], work / "surface.txt")
    count = len(json.loads((out / "inspection.json").read_text())["photos"])
    print(
        f"| {photos} | {count} | {cameras.cpu_s:.1f} | {surface.cpu_s:.1f} | {surface.cpu_s / count:.2f} "
        f"| {cameras.wall_s + surface.wall_s:.1f} | {surface.peak_mib:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, nargs="*")
    parser.add_argument("--work", type=Path, required=True, help="where results are kept")
    parser.add_argument("--hairline", default="hairline", help="the binary to time")
    parser.add_argument("--detail", default="normal", choices=["low", "normal", "high"])
    parser.add_argument("--seed", type=int, default=2, help="of the rendered structures")
    parser.add_argument("--no-accuracy", action="store_true", help="only time the photos")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    if not arguments.no_accuracy:
        score(arguments.work, arguments.seed)
    if arguments.photos:
        print("| Photos | Count | Cameras, CPU s | Surface, CPU s | For each photo | Wall, s | Peak, MiB |")
        print("|---|---|---|---|---|---|---|")
    for photos in arguments.photos:
        time_surface(photos, arguments.work, arguments.hairline, arguments.detail)


if __name__ == "__main__":
    main()
