"""`sightbench inspect`"""

from argparse import Namespace

from webapp.commands.console import read_data


def run(options: Namespace) -> None:
    report = read_data(options).report
    print(report.model_dump_json(indent=2) if options.json else report.to_text())
