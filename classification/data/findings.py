"""What there is to report about a set of samples."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from classification.data.grouping import Grouping
from classification.data.report import CLUTTER, ImportReport, Skipped
from classification.data.sample import Sample
from classification.data.splits import Split, check_classes, divide, has_given_split, small_classes
from classification.data.tables import Labelling
from classification.data.wording import counted, listed
from classification.errors import InputError


def write_report(
    new: Sequence[Sample], grouping: Grouping, labelling: Labelling, skipped: list[Skipped]
) -> ImportReport:
    """Report on the new samples, and on how they sit among all that were grouped."""
    samples = grouping.samples
    arrivals = {(sample.name, sample.digest) for sample in new}

    def touched(field: str) -> list[list[Sample]]:
        sets = _files_sharing(field, samples)
        return [files for files in sets if any((f.name, f.digest) in arrivals for f in files)]

    twins = sorted(touched("twins"), key=lambda files: not _conflicting(files))
    groups = touched("group")
    problems, warnings = diagnose(samples)
    report = ImportReport(
        classes=dict(sorted(Counter(sample.label for sample in new).items())),
        n_files=len(arrivals),
        labels_from=labelling.origin,
        tables=labelling.tables,
        tile=next((sample.tile[2] - sample.tile[0] for sample in new if sample.tile), None),
        parts=dict(Counter(sample.part or "train" for sample in new).most_common())
        if any(sample.part for sample in new)
        else {},
        skipped=sorted(skipped, key=lambda skip: (skip.reason == CLUTTER, skip.file)),
        unmatched_rows=labelling.unmatched,
        duplicates=_names(twins),
        identical=_names(touched("digest")),
        conflicts=_names([files for files in twins if _conflicting(files)]),
        n_groups=len(groups),
        n_grouped=sum(map(len, groups)),
        small_classes=small_classes(samples),
        problems=problems,
    )
    labels = {sample.label for sample in samples}
    report.notes = [*_notes(report, grouping.crowded), *_alike(labels), *labelling.notes, *warnings]
    return report


def diagnose(samples: Sequence[Sample]) -> tuple[list[str], list[str]]:
    """What prevents training with the default split, and what that split would warn of."""
    try:
        check_classes(samples)
        return [], divide(samples, Split("given"), 0).warnings if has_given_split(samples) else []
    except InputError as error:
        return [str(error)], []


def _files_sharing(field: str, samples: Sequence[Sample]) -> list[list[Sample]]:
    """The sets of files with one value of the field. One sample stands for all tiles of a file."""
    members: dict[str, dict[tuple[str, str], Sample]] = defaultdict(dict)
    for sample in samples:
        if value := getattr(sample, field):
            members[value].setdefault((sample.name, sample.digest), sample)
    return sorted(sorted(files.values()) for files in members.values() if len(files) > 1)


def _conflicting(files: list[Sample]) -> bool:
    return len({file.label for file in files}) > 1


def _names(sets: list[list[Sample]]) -> list[list[str]]:
    return [[file.name for file in files] for files in sets]


def _notes(report: ImportReport, crowded: int) -> list[str]:
    notes = []
    if skipped := [skip for skip in report.skipped if skip.reason != CLUTTER]:
        first = f"{skipped[0].file!r} ({skipped[0].reason})"
        notes.append(f"Skipped {counted(len(skipped), 'file')}, starting with {first}.")
    if rows := len(report.unmatched_rows):
        notes.append(f"The label table has {counted(rows, 'row')} that matched no single image.")
    if report.conflicts:
        notes.append(
            f"Labels differ within {counted(len(report.conflicts), 'set')} of copies or repeat "
            f"shots, starting with {listed(report.conflicts[0])}."
        )
    if crowded:
        notes.append(
            f"{crowded:,} images look so much alike that only their closest matches were grouped. "
            "If they are shots of a few objects, declare the groups, or scores will be optimistic."
        )
    return notes


def _alike(labels: set[str]) -> list[str]:
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[label.casefold()].append(label)
    return [
        f"Classes {listed(names)} differ only in letter case: merge them if they are one."
        for names in spellings.values()
        if len(names) > 1
    ]
