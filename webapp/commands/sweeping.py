"""What `compare` and `reproduce` share: many runs in one process, and their tables."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from classification import run as runner
from classification.csv_text import csv_text
from classification.data.sample import Sample
from classification.errors import InputError
from classification.evaluation.exports import document, records, spreadsheet
from classification.evaluation.runs import Run, Scores, Series, gather
from classification.evaluation.sweeps import Proposal
from classification.evaluation.tables import Sheet
from classification.files import fingerprint
from webapp.commands.console import say
from webapp.commands.train import Console


class Bench:
    """Runs proposals on one data set. A failed run takes its place in the table like any other."""

    def __init__(self, samples: Sequence[Sample], options: Namespace) -> None:
        self.samples, self.device = samples, options.device
        self.data_name = Path(options.data).resolve().name
        self.runs: list[Run] = []
        self.finished: dict[int, runner.Run] = {}  # by the run's id
        self.errors: dict[int, str] = {}

    def run(self, proposal: Proposal, total: int) -> runner.Run | None:
        number = len(self.runs) + 1
        say(f"Run {number} of {total}: {proposal.title}, seed {proposal.seed}")
        try:
            experiment = proposal.on(self.samples)
            self.finished[number] = runner.run(experiment, device=self.device, observer=Console())
        except InputError as error:
            self.errors[number] = str(error)
            say(f"It failed: {error}")
        finished = self.finished.get(number)
        self.runs.append(
            Run(
                id=number,
                name=proposal.method,
                method=proposal.method,
                settings=proposal.settings,
                data=proposal.data_title(self.data_name),
                data_key=fingerprint(proposal.classes),
                split=proposal.split or "",
                seed=proposal.seed,
                state="done" if finished else "failed",
                batch=proposal.table,
                scores=Scores.of(finished.result) if finished else None,
            )
        )
        return finished

    def series(self, table: str = "") -> list[Series]:
        return gather(run for run in self.runs if run.batch == table)

    def check(self) -> None:
        """A table with holes is worth printing; one with nothing in it is not."""
        if self.errors and not self.finished:
            raise InputError(next(iter(self.errors.values())))

    def report(self, options: Namespace, sheets: Sequence[Sheet], **extra: Any) -> None:
        if options.json:
            tables, runs = list(map(_sheet_data, sheets)), list(map(self._run_data, self.runs))
            print(json.dumps({"tables": tables, "runs": runs, **extra}, indent=2))
        elif options.format == "csv":
            print(csv_text(spreadsheet(sheets)), end="")
        else:
            print(document(sheets, options.format), end="")

    def _run_data(self, run: Run) -> dict[str, Any]:
        described = {name: getattr(run, name) for name in ("method", "settings", "split", "seed")}
        outcome = run.scores._asdict() if run.scores else {"error": self.errors[run.id]}
        return {**described, "table": run.batch, **outcome}


def _sheet_data(sheet: Sheet) -> dict[str, Any]:
    rows = records(sheet)
    return {"title": sheet.title, "rows": rows, "notes": sheet.notes, "warnings": sheet.warnings}
