"""`sightbench predict`"""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import classification
from classification.csv_text import csv_text
from classification.data.listing import image_files
from classification.errors import InputError
from classification.model_file import ModelInfo
from webapp.commands.console import progress_bar

if TYPE_CHECKING:
    from classification.model import Answer

COLUMNS = ("file", "label", "probability", "unfamiliar", "needs_review", "error")


def run(options: Namespace) -> None:
    ModelInfo.read(Path(options.model))  # refuses a bad file before torch has to load
    files = image_files(options.files)
    if not files:
        raise InputError(f"there are no images in {', '.join(options.files)}")
    answers = classification.load(options.model, device=options.device).answers(files)
    with progress_bar("Classify") as progress:
        rows = [_row(file, next(answers)) for file in progress.track(files)]
    if all(row["error"] for row in rows):
        raise InputError(f"{rows[0]['file']}: {rows[0]['error']}")
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        text = csv_text([COLUMNS, *([row[name] for name in COLUMNS] for row in rows)])
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))


def _row(file: Path, answer: Answer) -> dict[str, Any]:
    similar = [{"file": image.name, "label": image.label} for image in answer.similar]
    return {"file": str(file), **vars(answer), "similar": similar}
