"""What a command costs."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mib: float


def timed(command: list[str], log: Path) -> Cost:
    """The child's peak memory starts from the caller's, so call this from a small process."""
    start = time.perf_counter()
    with log.open("w") as output:
        return waited(subprocess.Popen(command, stdout=output, stderr=output), start, f": see {log}")


def waited(child: subprocess.Popen[Any], start: float, hint: str = "") -> Cost:
    """`start` is from `time.perf_counter`."""
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{child.args!r} failed{hint}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
