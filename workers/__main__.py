"""`python -m workers`: the supervisor, as `sightbench worker` and `sightbench serve` start it."""

import argparse
import sys

from classification.errors import InputError
from webapp import processes
from webapp.serve import REFUSED, setup


def main() -> None:
    parser = argparse.ArgumentParser(prog="sightbench worker")
    parser.add_argument("--queue", action="append", default=[])
    parser.add_argument("--device", action="append", default=[])
    options = parser.parse_args()
    stop = processes.stop_request()
    try:
        setup()
        from workers.slots import choose_slots
        from workers.supervisor import supervise

        supervise(choose_slots(options.queue, options.device), stop)
    except InputError as error:
        print(f"sightbench: {error}", file=sys.stderr)
        sys.exit(REFUSED)


main()
