"""An installation with a small data set, an undisturbed result, and traps for its workers."""

import os
import shutil
from pathlib import Path

from tests.live import inside
from tests.live.installation import Site
from tests.live.servers import wait_for
from tests.pictures import write_classes

# Cheap, and with a job of every kind.
RECIPE = """
[features.branches.glcm]
descriptor = { kind = "glcm" }

[features.branches.v1]
descriptor = { kind = "v1", stride = 4 }
encoder = { kind = "words", words = 4, levels = [1] }

[selection]
kind = "forward"

[classifier]
kind = "logistic"
"""
STEPS = ["extraction", "vocabulary", "encoding", "selection", "training", "evaluation"]


class Lab(Site):
    def __init__(self, folder, **variables):
        self.traps = Path(folder, "traps")
        self.traps.mkdir(parents=True)
        impatient = {"SIGHTBENCH_WORKER_TIMEOUT": "10", "SIGHTBENCH_CANCEL_GRACE": "2"}
        paths = [str(Path(__file__).with_name("traps")), os.environ.get("PYTHONPATH")]
        traps = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "TRAPS": str(self.traps)}
        super().__init__(folder, OMP_NUM_THREADS="1", **impatient, **traps, **variables)

    def prepare(self):
        self.dataset = self.add_dataset()
        self.expected = self.answers(self.submit())
        return self

    def archive(self, first_seed=0):
        folder = write_classes(self.folder / f"images-{first_seed}", first_seed=first_seed)
        return Path(shutil.make_archive(folder, "zip", folder))

    def add_dataset(self, first_seed=0):
        job = self.ended(inside.job, self.call(inside.upload, self.archive(first_seed)))
        assert job.state == "done", job.error
        return self.call(inside.imported, job.pk)

    def submit(self, dataset=None, **options):
        return self.call(inside.submit, dataset or self.dataset, RECIPE, **options)

    def ended(self, fetch, pk):
        wait_for(lambda: not self.call(fetch, pk).is_active, f"{fetch.__name__} {pk} to end")
        return self.call(fetch, pk)

    def answers(self, pk):
        self.ended(inside.experiment, pk)
        return self.call(inside.answers, pk)

    def set_trap(self, kind, action="hold"):
        (self.traps / kind).write_text(action)

    def caught(self, kind):
        """The id of the process that the trap holds."""
        note = self.traps / f"{kind}.held"
        return int(wait_for(lambda: note.exists() and note.read_text(), f"a job of {kind}"))

    def clear_traps(self):
        for trap in self.traps.iterdir():
            trap.unlink()

    def reset(self):
        self.clear_traps()
        shutil.rmtree(self.home / "cache", ignore_errors=True)
