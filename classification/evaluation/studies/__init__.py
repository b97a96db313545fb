"""The papers' experiments. Each study is a TOML file in this folder that describes its tables."""

import math
import tomllib
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from classification.blocks.spec import Frozen
from classification.data.splits import Split
from classification.errors import InputError
from classification.evaluation.figures import ACCURACY
from classification.evaluation.mistakes import most_confused_classes
from classification.evaluation.runs import Series
from classification.evaluation.sweeps import Proposal, expand, repeated
from classification.evaluation.tables import Sheet, pivots, rankings
from classification.presets import preset
from classification.recipe import AnyRecipe
from classification.recipe_files import validate_recipe, with_settings
from classification.report import Curves, Exhibit
from classification.results import Result

FOLDER = Path(__file__).parent

Percentage = Annotated[float, Field(allow_inf_nan=True)]  # nan where the paper has no figure


class Benchmark(Frozen):
    """A public data set, which is known by its numbers of classes and images."""

    title: str
    split: str
    n_classes: int
    n_images: int
    classes: tuple[str, ...] = ()  # if it is part of a larger set
    leave_out: tuple[str, ...] = ()

    def within(self, counts: Mapping[str, int]) -> tuple[str, ...] | None:
        """Its classes among these, if the data holds this benchmark."""
        found = [c for c in counts if c in (self.classes or counts) and c not in self.leave_out]
        sizes = len(found), sum(counts[name] for name in found)
        return tuple(sorted(found)) if sizes == (self.n_classes, self.n_images) else None


class Setup(NamedTuple):
    """How a study meets one data set."""

    split: str | None
    classes: tuple[str, ...]
    seed: int
    benchmark: str  # empty unless the paper's figures apply


class Method(Frozen):
    name: str
    preset: str
    branches: tuple[str, ...] = ()  # keep only these
    settings: dict[str, Any] = {}
    published: dict[str, tuple[Percentage, ...]] = {}  # by benchmark; one for each varied value

    @property
    def recipe(self) -> AnyRecipe:
        data = with_settings(preset(self.preset).recipe, self.settings).model_dump(mode="json")
        if self.branches:
            features = data["features"]
            features["branches"] = {name: features["branches"][name] for name in self.branches}
        return validate_recipe(data)


class Confused(Frozen):
    """Run on the classes that a method of another table confuses most."""

    table: str
    method: str
    count: int


class Table(Frozen):
    title: str
    caption: str = ""
    methods: tuple[Method, ...]
    vary: dict[str, list[Any]] = Field({}, max_length=1)  # gives the columns
    repeats: int = 1
    confused: Confused | None = None
    exhibits: bool = False  # show the fitted blocks' curves and lists under the table

    @property
    def n_runs(self) -> int:
        return len(self.methods) * math.prod(map(len, self.vary.values())) * self.repeats

    def published(self, benchmark: str, method: str, settings: Mapping[str, Any]) -> float | None:
        """The paper's accuracy, in percent."""
        figures = next((m.published.get(benchmark) for m in self.methods if m.name == method), None)
        if not figures:
            return None
        column = next((values.index(settings[key]) for key, values in self.vary.items()), 0)
        return None if math.isnan(figures[column]) else figures[column]


class Study(Frozen):
    name: str
    title: str
    summary: str
    paper: str
    differences: tuple[str, ...] = ()  # where our data or networks are not the paper's
    benchmarks: dict[str, Benchmark]
    tables: dict[str, Table]

    def set_up(
        self,
        counts: Mapping[str, int],
        *,
        split: str | None = None,
        classes: Sequence[str] = (),
        seed: int = 0,
    ) -> Setup:
        """On one of the study's benchmarks, the paper's classes and split are the default."""
        chosen = {name: count for name, count in counts.items() if name in (classes or counts)}
        for name, benchmark in self.benchmarks.items():
            found = benchmark.within(chosen)
            if found and (not classes or len(found) == len(chosen)):
                as_published = not split or str(Split.parse(split)) == benchmark.split
                kept = found if len(found) < len(counts) else ()
                return Setup(split or benchmark.split, kept, seed, name if as_published else "")
        return Setup(split, tuple(classes), seed, "")

    def choose(self, names: Collection[str] = ()) -> list[str]:
        """These tables, or all, in order and with any that they depend on."""
        if unknown := set(names) - set(self.tables):
            raise InputError(
                f"{self.name} has no table {min(unknown)!r}; choose {', '.join(self.tables)}"
            )
        needed = {need.table for name in names if (need := self.tables[name].confused)}
        return [name for name in self.tables if not names or name in {*names, *needed}]

    def first_proposals(self, tables: Sequence[str], setup: Setup) -> list[Proposal]:
        """The runs that wait for no other."""
        free = [name for name in tables if not self.tables[name].confused]
        return [proposal for name in free for proposal in self._proposals(name, setup)]

    def next_proposals(
        self, tables: Sequence[str], done: Proposal, result: Result
    ) -> list[Proposal]:
        """The runs that were waiting for this one's result."""
        proposals = []
        for name in tables:
            need = self.tables[name].confused
            if need and (need.table, need.method) == (done.table, done.method):
                classes = tuple(most_confused_classes(result, need.count))
                proposals += self._proposals(name, Setup(result.split, classes, done.seed, ""))
        return proposals

    def sheets(self, name: str, series: Sequence[Series], benchmark: str) -> list[Sheet]:
        table = self.tables[name]

        def published(each: Series) -> float | None:
            return table.published(benchmark, each.first.method, each.first.settings)

        metric = ACCURACY if benchmark else None  # the papers report plain accuracy
        if table.vary:
            (across,) = table.vary
            sheets = pivots(series, across=across, metric=metric, published=published)
        else:
            sheets = rankings(series, order="submitted", metric=metric, published=published)
        return [sheet.titled(table.title) for sheet in sheets]

    def _proposals(self, name: str, setup: Setup) -> list[Proposal]:
        table = self.tables[name]
        proposals = expand({method.name: method.recipe for method in table.methods}, table.vary)
        return repeated(
            proposals,
            table.repeats,
            setup.seed,
            split=setup.split,
            classes=setup.classes,
            table=name,
        )


def side_by_side(exhibits: Mapping[str, Sequence[Exhibit]]) -> list[Exhibit]:
    """Several runs' exhibits, by the run's name, with curves of one title drawn together."""
    curves: dict[str, Curves] = {}
    others: list[Exhibit] = []
    for name, exhibit in ((name, each) for name, some in exhibits.items() for each in some):
        if not isinstance(exhibit, Curves):
            others.append(exhibit.model_copy(update={"title": f"{name}: {exhibit.title}"}))
            continue
        joint = curves.setdefault(exhibit.title, exhibit.model_copy(update={"lines": {}}))
        joint.x = max(joint.x, exhibit.x, key=len)
        joint.lines |= {f"{name}: {line}": y for line, y in exhibit.lines.items()}
    return [*curves.values(), *others]


def study_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


@cache
def study(name: str) -> Study:
    if name not in study_names():
        raise InputError(f"there is no study {name!r}; choose {', '.join(study_names())}")
    return Study(name=name, **tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8")))
