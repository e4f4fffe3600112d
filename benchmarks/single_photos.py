"""Times `hairline inspect` on single photos beside a Python pipeline on the same weights.

    python benchmarks/single_photos.py DATA --work DIR

DATA holds the labelled sets uav75, khanh_walls and neg_khanh, whose tiles make up the photos.
The photos and OpenVINO's int8 network are kept in DIR and reused.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from timing import Cost, timed

HERE = Path(__file__).resolve().parent
BUILD = ["cargo", "build", "--release", "-p", "hairline", "-p", "hairline-net", "--bins", "--example", "logits"]
WEIGHTS = HERE.parent / "crates/net/weights/lean-base.safetensors"
NETWORK_REPEATS = 2


class Bench:
    def __init__(self, work: Path, binaries: Path) -> None:
        self.work, self.hairline, self.logits = work, binaries / "hairline", binaries / "examples/logits"
        self.log = work / "log.txt"

    def run(self, *command: object) -> Cost:
        return timed([str(part) for part in command], self.log)

    def inspect(self, photos: str, *flags: object) -> Cost:
        """Per photo, from the program's start to its finished report, with an empty cache."""
        out, folder = self.work / "out", self.work / photos
        shutil.rmtree(out, ignore_errors=True)
        cost = self.run(self.hairline, "inspect", folder, "--no-3d", "--gsd", "0.25mm", "-o", out, *flags)
        count = len(list(folder.iterdir()))
        return Cost(cost.wall_s / count, cost.cpu_s / count, cost.peak_mib)

    def network(self, precision: str) -> tuple[Cost, str]:
        """For one run, without reading the weights and the photo; and the instruction set."""
        photo = self.work / "20mp/0.jpg"
        idle, busy = (self.run(self.logits, WEIGHTS, precision, repeats, photo) for repeats in (0, NETWORK_REPEATS))
        isa, *seconds = self.log.read_text().split()
        wall_s, cpu_s = sum(map(float, seconds)), busy.cpu_s - idle.cpu_s
        return Cost(wall_s / NETWORK_REPEATS, cpu_s / NETWORK_REPEATS, busy.peak_mib), isa

    def peer(self, task: str) -> dict[str, Any]:
        cost = self.run(sys.executable, HERE / "python_peer.py", task, self.work)
        return {"peak_mib": cost.peak_mib, **json.loads((self.work / f"{task}.json").read_text())}


def row(job: str, tool: str, cost: Cost, ours: Cost | None = None) -> None:
    ratios = f"{cost.wall_s / ours.wall_s:.1f}, {cost.cpu_s / ours.cpu_s:.1f}" if ours else ""
    print(f"| {job} | {tool} | {cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mib:.0f} | {ratios} |", flush=True)


def compare(bench: Bench) -> None:
    print("| Job, per photo | Tool | Wall, s | CPU, s | Peak, MiB | Times hairline's wall, CPU |")
    print("|---|---|---|---|---|---|")
    whole, floats = bench.inspect("20mp"), bench.peer("float")
    cracks = len(json.loads((bench.work / "out/inspection.json").read_text())["cracks"])
    job, openvino = "20 MP, file to measurements", f"OpenVINO {floats['precision']}"
    row(job, "hairline, with its report", whole)
    row(job, f"{openvino}, OpenCV, scikit-image", Cost(floats["wall_s"], floats["cpu_s"], floats["peak_mib"]), whole)

    job, (network, isa) = "20 MP, network alone", bench.network("int8")
    row(job, "hairline int8", network)
    row(job, "hairline f32", bench.network("f32")[0], network)
    for tool, figures in ((openvino, floats), ("OpenVINO int8 (NNCF)", bench.peer("int8"))):
        row(job, tool, Cost(figures["network_wall_s"], figures["network_cpu_s"], figures["peak_mib"]), network)

    row("Four of 45 MP", "hairline", bench.inspect("45mp"))
    for count in (5, 500):
        cost = bench.inspect(f"{count}-cracks/photos", "--masks", bench.work / f"{count}-cracks/masks")
        row(f"45 MP, {count} short cracks", "hairline `--masks`", cost)
    runs = sorted((bench.inspect("small") for _ in range(9)), key=lambda cost: cost.wall_s)
    row("544 × 384 px, median of 9", "hairline", runs[4])

    bench.run(bench.logits, WEIGHTS, "f32", 0, bench.work / "small.png", bench.work / "logits.bin")
    difference = bench.peer("export")["difference"]
    print(f"\nRun on {len(os.sched_getaffinity(0))} threads, with the `{isa}` kernels.", end=" ")
    print(f"In the two 20 MP photos hairline found {cracks} cracks, and Python {floats['cracks']} pieces.")
    print(f"The ONNX export in ONNX Runtime is within {difference:.1e} of hairline's f32 logits.")
    if not difference <= 1e-3:
        sys.exit("the export does not match")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the photos and the results")
    parser.add_argument("--binaries", type=Path, help="holds hairline and examples/logits (default: build them)")
    arguments = parser.parse_args()
    if arguments.binaries is None:
        subprocess.run([*BUILD, "--target-dir", "target"], cwd=HERE.parent, check=True)
    work = arguments.work / "single-photos"
    work.mkdir(parents=True, exist_ok=True)
    bench = Bench(work, arguments.binaries or HERE.parent / "target/release")
    if not (work / "500-cracks/masks/0.png").exists():
        bench.run(sys.executable, HERE / "mosaics.py", arguments.data, work)
    bench.run(bench.hairline, "export", "--force", "-o", work / "model.onnx")
    if not (work / "quantise.json").exists():
        bench.peer("quantise")
    compare(bench)


if __name__ == "__main__":
    main()
