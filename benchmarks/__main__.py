"""Times Sightbench beside its peers, checks that they agree, and prints a Markdown table.

Exits with status 1 if any result disagrees. A missed target is reported, but is no failure.
"""

import argparse
import pkgutil
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import races
from benchmarks.harness import BENCHMARKS, Bench, Benchmark, Race, timed
from benchmarks.rows import print_head, print_row
from classification.devices import choose_device, describe_device
from classification.errors import InputError
from classification.runtime import Runtime
from classification.store import Store

COLUMNS = ("work", "ours, s", "peer", "peer, s", "ratio", "target", "disagreement")


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    print(f"On {describe_device(options.device)}\n")
    print_head(*COLUMNS)
    agreed = True
    for name in options.names or BENCHMARKS:
        with TemporaryDirectory() as home:
            bench = Bench(options.data, Runtime(Store(Path(home)), options.device))
            if race := prepare(BENCHMARKS[name], bench):
                agreed &= run(race)
    return 0 if agreed else 1


def parse(arguments: list[str] | None) -> argparse.Namespace:
    for module in pkgutil.iter_modules(races.__path__):
        import_module(f"{races.__name__}.{module.name}")
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "data",
        nargs="?",
        default="generated",
        help="a folder with brodatz, scene15 and flowers17, or the default: generated",
    )
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}; choose {', '.join(BENCHMARKS)}")
    options.data = None if options.data == "generated" else Path(options.data)
    options.device = choose_device(options.device)
    return options


def prepare(benchmark: Benchmark, bench: Bench) -> Race | None:
    """The race, with the rivals and the target that apply on the bench's device."""
    race = benchmark(bench)
    if race is None or bench.runtime.device == "cpu":
        return race
    if race.gpu_rival == "cpu":
        on_cpu = benchmark(replace(bench, runtime=replace(bench.runtime, device="cpu")))
        assert on_cpu
        race = replace(race, peers={f"ours on the {describe_device('cpu')}": on_cpu.ours})
    return replace(race, target=race.gpu_target)


def run(race: Race) -> bool:
    """Print a row for each peer, the fastest first. Returns whether all agree with us."""
    seconds, result = timed(race.ours)
    rivals = {name: timed(peer) for name, peer in race.peers.items()}
    agreed = True
    for name, (their_seconds, theirs) in sorted(rivals.items(), key=lambda item: item[1][0]):
        ratio, gap = their_seconds / seconds, race.disagreement(result, theirs)
        agreed &= gap <= race.tolerance
        print_row(
            race.work,
            f"{seconds:.3f}",
            name,
            f"{their_seconds:.3f}",
            f"{ratio:.1f}×",
            f"{race.target:g}×, {'met' if ratio >= race.target else 'MISSED'}",
            f"{gap:.1e}" + ("" if gap <= race.tolerance else f", OVER {race.tolerance:g}"),
        )
    return agreed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
