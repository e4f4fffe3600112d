"""Scores widths through the command line: each gauge-measured profile is repeated down an image's rows.

    python benchmarks/widths.py widths.csv

The file has the columns width_mm, mm_per_px and profile (grey levels one pixel apart, the crack near the middle).
"""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

ROWS = 200


def measure(hairline: Path, row: dict[str, str], mask_px: int) -> tuple[float, float]:
    """The maximum width and its uncertainty in millimetres; zeros where none was measured."""
    levels = np.array(row["profile"].split(), float).round().astype(np.uint8)
    mask = np.zeros_like(levels)
    mask[len(levels) // 2 - mask_px // 2 :][:mask_px] = 255
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, line in (("photos", levels), ("masks", mask)):
            (folder / kind).mkdir()
            cv2.imwrite(str(folder / kind / "profile.png"), np.tile(line, (ROWS, 1)))
        flags = ["--masks", "masks", "--gsd", f"{row['mm_per_px']}mm", "-o", "out"]
        subprocess.run([hairline, "inspect", "photos", *flags], cwd=folder, check=True, capture_output=True)
        crack = json.loads((folder / "out" / "inspection.json").read_text())["cracks"][0]
    return crack["max_width_mm"] or 0.0, crack["width_uncertainty_mm"] or 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", type=Path)
    parser.add_argument("--hairline", type=Path, default=Path("target/release/hairline"))
    parser.add_argument("--mask-px", type=int, default=5, help="width of the mask down the middle")
    arguments = parser.parse_args()
    rows = list(csv.DictReader(arguments.profiles.read_text().splitlines()))
    widths, intervals = np.array([measure(arguments.hairline.resolve(), row, arguments.mask_px) for row in rows]).T
    errors = np.abs(widths - [float(row["width_mm"]) for row in rows])
    print(
        f"{len(rows)} profiles, {np.sum(widths == 0)} without a width: mean error {errors.mean():.4f} mm, "
        f"{np.mean(errors <= intervals):.1%} inside intervals of median ± {np.median(intervals):.3f} mm"
    )


if __name__ == "__main__":
    main()
