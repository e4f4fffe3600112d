"""Makes large photos from labelled tiles: `mosaics.py DATA WORK`."""

import sys
from pathlib import Path

import cv2
import numpy as np

TILE = 448
CRACKED_SHARE = 0.15
PHOTOS = {"small": (1, 544, 384), "20mp": (2, 5472, 3648), "45mp": (4, 8192, 5464)}


def mosaic(cracked: list[Path], sound: list[Path], width: int, height: int, seed: int) -> np.ndarray:
    dice = np.random.default_rng(seed)
    photo = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, TILE):
        for left in range(0, width, TILE):
            pool = cracked if top + left == 0 or dice.random() < CRACKED_SHARE else sound
            tile = cv2.imread(str(pool[dice.integers(len(pool))]))
            tile = cv2.copyMakeBorder(tile, 0, TILE, 0, TILE, cv2.BORDER_REFLECT)
            place = photo[top : top + TILE, left : left + TILE]
            place[:] = tile[: place.shape[0], : place.shape[1]]
    return photo


def short_cracks(count: int, folder: Path) -> None:
    """A blank 45 MP photo with this many short cracks, and its mask."""
    mask = np.zeros((5464, 8192), np.uint8)
    for index in range(count):
        left, top = 100 + 320 * (index % 25), 100 + 260 * (index // 25)
        cv2.line(mask, (left, top), (left + 60, top + 45), 255, 3)
    for name, image in (("photos", 160 - mask // 2), ("masks", mask)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / name / "0.png"), image)


def main(data: Path, work: Path) -> None:
    cracked = sorted([*data.glob("uav75/images/*"), *data.glob("khanh_walls/images/*")])
    sound = sorted(data.glob("neg_khanh/images/*"))
    if not cracked or not sound:
        sys.exit(f"{data} needs the sets uav75, khanh_walls and neg_khanh")
    for name, (count, width, height) in PHOTOS.items():
        (work / name).mkdir(exist_ok=True)
        for seed in range(count):
            photo = mosaic(cracked, sound, width, height, seed)
            cv2.imwrite(str(work / name / f"{seed}.jpg"), photo, [cv2.IMWRITE_JPEG_QUALITY, 95])
    # JPEG decoders differ slightly, so logits are compared on a PNG.
    cv2.imwrite(str(work / "small.png"), cv2.imread(str(work / "small/0.jpg")))
    for count in (5, 500):
        short_cracks(count, work / f"{count}-cracks")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
