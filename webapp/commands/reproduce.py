"""`sightbench reproduce`"""

from argparse import Namespace
from collections import Counter, deque

from classification.errors import InputError
from classification.evaluation.exports import exhibit_sheet
from classification.evaluation.studies import Setup, Study, side_by_side, study
from classification.evaluation.sweeps import Proposal, prepared
from classification.model_file import ModelInfo
from classification.report import Exhibit, Patches, Table
from webapp.commands.console import read_samples, say
from webapp.commands.sweeping import Bench
from webapp.commands.train import announce_downloads


def run(options: Namespace) -> None:
    chosen = study(options.study)
    tables = chosen.choose(options.table)
    if options.settings:
        raise InputError("a study fixes its recipes; to change one, use compare with --set")
    bench = Bench(read_samples(options), options)
    setup = _set_up(chosen, bench, options)
    proposals = chosen.first_proposals(tables, setup)
    if options.only_published:
        proposals = _published(chosen, setup, proposals)
    waiting = deque(prepared(proposals, bench.samples))
    announce_downloads(*(proposal.recipe for proposal in waiting))
    while waiting:
        proposal = waiting.popleft()
        if finished := bench.run(proposal, len(bench.runs) + len(waiting) + 1):
            waiting += chosen.next_proposals(tables, proposal, finished.result)
    bench.check()

    sheets, exhibits = [], []
    for name in tables:
        shown = _exhibits(bench, name) if chosen.tables[name].exhibits else []
        sheets += chosen.sheets(name, bench.series(name), setup.benchmark)
        if options.format != "csv" and not options.json:
            sheets += [exhibit_sheet(each) for each in shown if isinstance(each, Table)]
        exhibits += [each.model_dump() for each in shown if not isinstance(each, Patches)]
    bench.report(
        options, sheets, study=chosen.name, benchmark=setup.benchmark or None, exhibits=exhibits
    )


def _set_up(chosen: Study, bench: Bench, options: Namespace) -> Setup:
    counts = Counter(sample.label for sample in bench.samples)
    classes = sorted(counts) if options.classes else []
    setup = chosen.set_up(counts, split=options.split, classes=classes, seed=options.seed)
    if setup.benchmark:
        say(f"This is {chosen.benchmarks[setup.benchmark].title}.")
    else:
        known = "; ".join(f"{each.title}, {each.split}" for each in chosen.benchmarks.values())
        say(f"The paper's figures are left out, since they hold only for {known}.")
    return setup


def _published(chosen: Study, setup: Setup, proposals: list[Proposal]) -> list[Proposal]:
    kept = [
        each
        for each in proposals
        if chosen.tables[each.table].published(setup.benchmark, each.method, each.settings)
    ]
    if not kept:
        raise InputError("the paper has no figure for these tables on this data")
    return kept


def _exhibits(bench: Bench, table: str) -> list[Exhibit]:
    scored = [each for each in bench.series(table) if each.first.scores]
    models = {each.title: bench.finished[each.first.id].outcome.model for each in scored}
    return side_by_side({name: ModelInfo.read(path).exhibits for name, path in models.items()})
