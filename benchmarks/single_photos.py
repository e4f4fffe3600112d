"""Times `hairline inspect` on single photos beside a Python pipeline on the same weights, for commands.py."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from timing import Cost, timed

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "crates/net/weights/lean-base.safetensors"
NETWORK_REPEATS = 2
ROUNDS = 7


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
    ratio = f"{cost.wall_s / ours.wall_s:.1f}" if ours else ""
    print(f"| {job} | {tool} | {cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mib:.0f} | {ratio} |", flush=True)


def compare(bench: Bench, cracks_folder: Path) -> str:
    """Prints rows for one photo each, and gives notes on them."""
    if not (bench.work / "500-cracks/masks/0.png").exists():
        bench.run(sys.executable, HERE / "mosaics.py", cracks_folder, bench.work)
    bench.run(bench.hairline, "export", "--force", "-o", bench.work / "model.onnx")
    if not (bench.work / "quantise.json").exists():
        bench.peer("quantise")
    # In turns, so that both meet the same spells of a shared machine.
    ours, peers = zip(*((bench.inspect("20mp"), bench.peer("float")) for _ in range(ROUNDS)), strict=True)
    whole = sorted(ours, key=lambda cost: cost.wall_s)[ROUNDS // 2]
    floats = sorted(peers, key=lambda figures: figures["wall_s"])[ROUNDS // 2]
    cracks = len(json.loads((bench.work / "out/inspection.json").read_text())["cracks"])
    job, openvino = "20 MP, file to measurements", f"OpenVINO {floats['precision']}"
    row(job, "hairline, with its report", whole)
    row(job, f"{openvino}, OpenCV, scikit-image", Cost(floats["wall_s"], floats["cpu_s"], floats["peak_mib"]), whole)

    job, (network, isa) = "20 MP, network alone", bench.network("int8")
    row(job, "hairline int8", network)
    row(job, "hairline f32", bench.network("f32")[0], network)
    for tool, figures in ((openvino, floats), ("OpenVINO int8 (NNCF)", bench.peer("int8"))):
        row(job, tool, Cost(figures["network_wall_s"], figures["network_cpu_s"], figures["peak_mib"]), network)

    row("45 MP, one of four", "hairline", bench.inspect("45mp"))
    for count in (5, 500):
        cost = bench.inspect(f"{count}-cracks/photos", "--masks", bench.work / f"{count}-cracks/masks")
        row(f"45 MP, {count} short cracks", "hairline `--masks`", cost)
    runs = sorted((bench.inspect("small") for _ in range(9)), key=lambda cost: cost.wall_s)
    row("544 × 384 px, median of 9", "hairline", runs[4])

    bench.run(bench.logits, WEIGHTS, "f32", 0, bench.work / "small.png", bench.work / "logits.bin")
    difference = bench.peer("export")["difference"]
    if not difference <= 1e-3:
        sys.exit("the export does not match")
    return (
        f"Run on {len(os.sched_getaffinity(0))} threads, with the `{isa}` kernels. "
        f"In the two 20 MP photos hairline found {cracks} cracks, and Python {floats['cracks']} pieces. "
        f"The ONNX export in ONNX Runtime is within {difference:.1e} of hairline's f32 logits."
    )
