"""Times every command on a small and a large input, beside its peer where it has one.

    python benchmarks/commands.py CRACKS --work DIR [photos] [small] [large]

CRACKS holds the labelled sets uav75, khanh_walls and neg_khanh. `photos` is single photos, `small`
the demo's bridge, and `large` a 30 m viaduct in 616 photos of 12 MP. Inputs are kept in DIR and reused.
"""

import argparse
import json
import shutil
import signal
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

import single_photos
from single_photos import HERE, Bench, row
from stages import print_costs, staged
from timing import Cost, waited

BUILD = ["cargo", "build", "--release", "-p", "hairline", "-p", "hairline-net", "--bins", "--examples"]
FLIGHT = ["--camera", "mavic-3e-tele", "--crack", "0.3mm"]


def fresh(bench: Bench, name: str) -> Path:
    shutil.rmtree(bench.work / name, ignore_errors=True)
    return bench.work / name


def quick_commands(bench: Bench, cracks: Path) -> None:
    commands: dict[str, list[object]] = {
        "Start-up: `--version`": ["--version"],
        "`standards`": ["standards"],
        "`schema`": ["schema"],
        "`completions`": ["completions", "bash"],
        "`plan`, optics alone": ["plan", *FLIGHT],
        "`targets`": ["targets", "--force", "-o", bench.work / "targets.pdf"],
        "`export`": ["export", "--force", "-o", bench.work / "export.onnx"],
        "`eval`, the test photos of `uav75`": ["eval", cracks / "uav75", "--split", "test"],
    }
    for job, arguments in commands.items():
        runs = sorted((bench.run(bench.hairline, *arguments) for _ in range(3)), key=lambda cost: cost.wall_s)
        row(job, "hairline", runs[1])


def serving(bench: Bench, arguments: list[object], until: Callable[[str], bool]) -> Cost:
    """Runs a command that waits for Ctrl-C, and sends that after the line of its output that `until` accepts."""
    start, command = time.perf_counter(), [str(part) for part in (bench.hairline, *arguments)]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if not any(until(line) for line in child.stdout or []):
        sys.exit(f"{command} ended early")
    child.send_signal(signal.SIGINT)
    return waited(child, start)


def review(bench: Bench, name: str, out: Path) -> None:
    start, seconds = time.perf_counter(), []

    def edit(line: str) -> bool:
        if not line.startswith("Reviewing at"):
            return False
        seconds.append(time.perf_counter() - start)
        for crack in json.loads((out / "inspection.json").read_text())["cracks"][:5]:
            body = json.dumps({"who": "Benchmark", "action": "accept", "cracks": [crack["id"]]}).encode()
            request = urllib.request.Request(line.split()[2] + "edits", body, {"Content-Type": "application/json"})
            asked = time.perf_counter()
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
            seconds.append(time.perf_counter() - asked)
        return True

    serving(bench, ["review", out, "--no-open"], edit)
    wall_row(f"{name}: `review`, until it serves", seconds[0])
    wall_row(f"{name}: `review`, one edit", statistics.median(seconds[1:]))
    row(f"{name}: `review --publish`", "hairline", bench.run(bench.hairline, "review", out, "--publish"))


def wall_row(job: str, wall_s: float, tool: str = "hairline") -> None:
    print(f"| {job} | {tool} | {wall_s:.2f} | | | |", flush=True)


def before_inspecting(bench: Bench, name: str, photos: Path) -> None:
    for command in ("detect", "reconstruct"):
        row(f"{name}: `{command}`", "hairline", bench.run(bench.hairline, command, photos, "-o", fresh(bench, "out")))
    waiting = {photo.name for photo in photos.iterdir()}

    def all_checked(line: str) -> bool:
        waiting.discard(line.removeprefix("warning: ").partition(":")[0])
        return not waiting

    row(f"{name}: `watch`", "hairline", serving(bench, ["watch", photos, "-o", fresh(bench, "out")], all_checked))


def after_inspecting(bench: Bench, name: str, inspect: list[object], out: Path) -> None:
    row(f"{name}: `inspect` again", "hairline", bench.run(bench.hairline, *inspect))
    loaded = subprocess.check_output(["node", HERE.parent / "browser-tests/load-time.js", out / "index.html"])
    for what, seconds in zip(["table", "3D view"], loaded.split(), strict=True):
        wall_row(f"{name}: the report's {what}", float(seconds), "Chromium, no GPU")
    compare = ["compare", out, out, "-o", fresh(bench, "changes")]
    row(f"{name}: `compare` with itself", "hairline", bench.run(bench.hairline, *compare))
    plan = ["plan", "cover", out, *FLIGHT, "--by-hand", "--no-traffic", "-o", fresh(bench, "plan")]
    row(f"{name}: `plan cover`", "hairline", bench.run(bench.hairline, *plan))
    review(bench, name, out)


def small(bench: Bench) -> None:
    demo = fresh(bench, "demo")
    row("Demo: `demo`", "hairline", bench.run(bench.hairline, "demo", "-o", demo))
    photos = demo / "photos"
    before_inspecting(bench, "Demo", photos)

    ring, job = fresh(bench, "ring"), "12 of its photos: `reconstruct --sparse`"
    ring.mkdir()
    for photo in sorted(photos.iterdir())[:12]:
        shutil.copy(photo, ring)
    ours = bench.run(bench.hairline, "reconstruct", ring, "--sparse", "-o", fresh(bench, "out"))
    row(job, "hairline", ours)
    fresh(bench, "colmap").mkdir()
    peer = [sys.executable, HERE / "cameras.py", ring, "--work", bench.work / "colmap", "--only-colmap"]
    row(job, "COLMAP", bench.run(*peer), ours)
    after_inspecting(bench, "Demo", ["inspect", photos, "--project", demo / "bridge.toml", "-o", demo], demo)


def large(bench: Bench, seed: int) -> None:
    folder, example = bench.work / f"viaduct-{seed}", bench.hairline.parent / "examples/cracks_in_3d"
    scene, out = [str(folder), str(seed), "1", "4056"], folder / "out"
    if not (folder / "gcp_list.txt").exists():
        bench.run(example, "render", *scene)
    shutil.rmtree(out, ignore_errors=True)
    inspect = ["inspect", folder / "photos", "--gcp", folder / "gcp_list.txt", "--standard", "aashto-rc", "-o", out]
    costs = staged([str(part) for part in (bench.hairline, *inspect)])
    row("Viaduct: `inspect`", "hairline", costs["Whole run"])
    scores = subprocess.check_output([example, "score", *scene], stderr=subprocess.DEVNULL, text=True)
    after_inspecting(bench, "Viaduct", inspect, out)
    before_inspecting(bench, "Viaduct", folder / "photos")
    print(f"\n{scores}")
    print_costs(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cracks", type=Path)
    parser.add_argument("parts", nargs="*", default=["photos", "small", "large"])
    parser.add_argument("--work", type=Path, required=True, help="a folder for the inputs and the results")
    parser.add_argument("--binaries", type=Path, help="holds hairline and examples/ (default: build them)")
    parser.add_argument("--seed", type=int, default=6, help="of the viaduct")
    arguments = parser.parse_intermixed_args()
    if arguments.binaries is None:
        subprocess.run([*BUILD, "--target-dir", "target"], cwd=HERE.parent, check=True)
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.work, arguments.binaries or HERE.parent / "target/release")
    print("| Job | Tool | Wall, s | CPU, s | Peak, MiB | Times hairline's wall |\n|---|---|---|---|---|---|")
    notes = single_photos.compare(bench, arguments.cracks) if "photos" in arguments.parts else ""
    if "small" in arguments.parts:
        quick_commands(bench, arguments.cracks)
        small(bench)
    if "large" in arguments.parts:
        large(bench, arguments.seed)
    print(f"\n{notes}")


if __name__ == "__main__":
    main()
