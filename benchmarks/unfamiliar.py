"""How often `quick`, trained on Scene-15, calls its own test images and grey flowers unfamiliar."""

import argparse
from pathlib import Path

import numpy as np

import classification
from benchmarks.rows import print_head, print_row
from classification.data.decoding import decode
from classification.data.listing import image_files


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.unfamiliar", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with scene15 and flowers17")
    data = parser.parse_args().data
    run = classification.train(data / "scene15", "quick", split="per-class:100")
    flowers = (decode(file).convert("L") for file in image_files([data / "flowers17"]))
    flagged = {
        ("Scene-15's test images", "at most 5%"): run.predictions.unfamiliar,
        ("Oxford-17, grey", "at least 90%"): [a.unfamiliar for a in run.model.answers(flowers)],
    }
    print_head("images", "count", "unfamiliar", "target")
    for (name, target), flags in flagged.items():
        print_row(name, f"{len(flags):,}", f"{np.mean(flags):.1%}", target)


if __name__ == "__main__":
    main()
