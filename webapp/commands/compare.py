"""`sightbench compare`"""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from classification.errors import InputError
from classification.evaluation.paired import MOST_COMPARED, Comparison, compare
from classification.evaluation.runs import Series
from classification.evaluation.sweeps import Proposal, expand, parse_grid, prepared, repeated
from classification.evaluation.tables import DATA, METHOD, pivots, rankings
from classification.recipe_files import load_recipe, parse_setting
from webapp.commands.console import read_samples, say
from webapp.commands.sweeping import Bench
from webapp.commands.train import announce_downloads


def run(options: Namespace) -> None:
    proposals = _proposals(options)
    bench = Bench(read_samples(options), options)
    proposals = prepared(proposals, bench.samples)
    announce_downloads(*(proposal.recipe for proposal in proposals))
    for proposal in proposals:
        bench.run(proposal, len(proposals))
    bench.check()

    series = bench.series()
    comparisons = _comparisons(series, bench)
    sheets = pivots(series, across=options.pivot) if options.pivot else rankings(series)
    bench.report(options, sheets, comparisons=[_as_data(each) for each in comparisons])
    if comparisons and not options.json:
        tell = print if options.format == "text" else say
        leader = comparisons[0].ahead
        tell("\n".join(["", *(each.verdict for each in comparisons if each.ahead is leader)]))


def _proposals(options: Namespace) -> list[Proposal]:
    if options.repeats < 1:
        raise InputError(f"--repeats must be at least 1, not {options.repeats}")
    grid = parse_grid(options.vary)
    if options.pivot and options.pivot not in (axes := [METHOD, *grid, DATA]):
        raise InputError(f"--pivot must be one of {', '.join(axes)}, not {options.pivot!r}")
    stems = [Path(name).stem for name in options.recipe]
    names = stems if len(set(stems)) == len(stems) else options.recipe
    recipes = dict(zip(names, map(load_recipe, options.recipe), strict=True))
    variants = expand(recipes, grid, fixed=dict(map(parse_setting, options.settings)))
    return repeated(variants, options.repeats, options.seed, split=options.split)


def _comparisons(series: Sequence[Series], bench: Bench) -> list[Comparison]:
    complete = [each for each in series if each.complete]
    if not 2 <= len(complete) <= MOST_COMPARED:
        return []
    return compare(complete, lambda run: bench.finished[run.id].predictions)


def _as_data(pair: Comparison) -> dict[str, Any]:
    facts = {name: getattr(pair, name) for name in ("gap", "p", "significant", "test", "verdict")}
    return {"ahead": pair.ahead.title, "behind": pair.behind.title, **facts}
