"""Runs one hairline command, and prints the time and memory of each of its stages.

python benchmarks/stages.py hairline inspect photos/ -o out
"""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from timing import Cost, waited


class Meter:
    """Charges a process's time and memory to the stage that it last named."""

    def __init__(self, pid: int) -> None:
        self.proc = Path(f"/proc/{pid}")
        self.costs = {"Start": Cost(0, 0, 0)}
        self.current = self.costs["Start"]
        self.wall_s, self.cpu_s = time.monotonic(), 0.0
        self.lock = threading.Lock()

    def read(self, next_stage: str | None = None) -> None:
        with self.lock:
            ticks = (self.proc / "stat").read_text().rpartition(")")[2].split()[11:13]
            wall_s, cpu_s = time.monotonic(), sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            resident = int((self.proc / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            self.current.wall_s += wall_s - self.wall_s
            self.current.cpu_s += cpu_s - self.cpu_s
            self.current.peak_mib = max(self.current.peak_mib, resident / 2**20)
            self.wall_s, self.cpu_s = wall_s, cpu_s
            if next_stage:
                self.current = self.costs.setdefault(next_stage, Cost(0, 0, 0))


def staged(command: list[str]) -> dict[str, Cost]:
    """Each stage's cost, and last that of the whole run, whose peak is the system's own count."""
    start, environment = time.perf_counter(), {**os.environ, "HAIRLINE_STAGES": "1"}
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    meter, ended = Meter(process.pid), threading.Event()

    def sample() -> None:
        while not ended.wait(0.05):
            meter.read()

    sampler = threading.Thread(target=sample)
    sampler.start()
    for line in process.stderr or []:
        if line.startswith("stage: "):
            meter.read(line.removeprefix("stage: ").strip())
        else:
            sys.stderr.write(line)
    ended.set()
    sampler.join()
    return {**meter.costs, "Whole run": waited(process, start)}


def print_costs(costs: dict[str, Cost]) -> None:
    print("| Stage | Wall, s | CPU, s | Peak, MiB |\n|---|---|---|---|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.peak_mib:.0f} |", flush=True)


if __name__ == "__main__":
    print_costs(staged(sys.argv[1:]))
