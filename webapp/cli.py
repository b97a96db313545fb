"""The `sightbench` command. It only parses; a command's module is imported when it runs."""

import argparse
import errno
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from classification.errors import InputError

USER_MISTAKE, INTERRUPTED = 2, 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = parser().parse_args(argv)
        import_module(f"webapp.commands.{options.module}").run(options)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stdout = None
    except (InputError, OSError) as error:
        print(f"sightbench: {_one_line(error)}", file=sys.stderr)
        return USER_MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def parser() -> Parser:
    top = Parser(
        prog="sightbench", description="Turn a folder of labelled images into a classifier."
    )
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, module: str = "") -> Parser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(command=name, module=module or name)
        return added

    _serve(command("serve", "Run the dashboard and its workers.", "server"))
    _worker(command("worker", "Run workers for a dashboard on this or another machine.", "server"))
    _inspect(command("inspect", "Report what is in some data, and what is wrong with it."))
    _train(command("train", "Train a classifier and test it."))
    _compare(command("compare", "Test several recipes on the same splits."))
    _predict(command("predict", "Classify images with a model file."))
    _reproduce(command("reproduce", "Run a published study."))
    manage = command("manage", "Run one of Django's management commands.", "server")
    manage.add_argument("arguments", nargs=argparse.REMAINDER)
    return top


def _serve(command: Parser) -> None:
    command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    command.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    command.add_argument("--no-workers", action="store_true", help="run the dashboard alone")
    _worker_devices(command)


def _worker(command: Parser) -> None:
    command.add_argument(
        "--queue",
        action="append",
        default=[],
        choices=["compute", "import", "classify"],
        help="default: all three",
    )
    _worker_devices(command)


def _worker_devices(command: Parser) -> None:
    command.add_argument(
        "--device",
        action="append",
        default=[],
        metavar="all|cpu|cuda:N",
        help="one compute process for each; default: all GPUs, or else the CPU",
    )


def _inspect(command: Parser) -> None:
    _data(command)
    _json(command)


def _train(command: Parser) -> None:
    _experiment(command)
    command.add_argument(
        "--recipe", default="auto", metavar="PRESET|FILE.toml", help="default: %(default)s"
    )
    command.add_argument("--out", metavar="MODEL", help="write the model to this file")
    command.add_argument(
        "--with-weights", action="store_true", help="put pretrained weights in the model file too"
    )


def _compare(command: Parser) -> None:
    _experiment(command)
    command.add_argument("--recipe", action="append", required=True, metavar="PRESET|FILE.toml")
    command.add_argument("--repeats", type=int, default=1, metavar="N", help="splits to average")
    command.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B,...",
        help="run each of these values, such as classifier.kernel=linear,rbf",
    )
    command.add_argument("--pivot", metavar="KEY", help="give each of its values a column")
    _format(command)


def _predict(command: Parser) -> None:
    command.add_argument("model", metavar="MODEL")
    command.add_argument("files", nargs="+", metavar="FILE_OR_FOLDER")
    _device(command)
    _json(command)


def _reproduce(command: Parser) -> None:
    command.add_argument(
        "study",
        metavar="STUDY",
        help="cnn-context, mf-pcnn, object-topics, spatial-words or texture-fusion",
    )
    _experiment(command)
    command.add_argument("--table", action="append", default=[], help="default: all of its tables")
    command.add_argument(
        "--only-published",
        action="store_true",
        help="skip the runs that the paper has no figure for",
    )
    _format(command)


def _format(command: Parser) -> None:
    forms = ["text", "csv", "markdown", "latex"]
    command.add_argument("--format", choices=forms, default="text", help="default: %(default)s")


def _data(command: Parser) -> None:
    command.add_argument("data", metavar="DATA", help="a folder, an archive or a label table")
    command.add_argument("--classes", metavar="A,B,...", help="use only these classes")
    command.add_argument("--tile", type=int, metavar="PIXELS", help="cut each image into squares")
    command.add_argument(
        "--pattern", default="", help="read groups or labels from file names: '{group}_{label}_*'"
    )
    command.add_argument(
        "--subfolders", action="store_true", help="each folder inside a class is a group"
    )


def _experiment(command: Parser) -> None:
    _data(command)
    command.add_argument(
        "--split",
        help="given, holdout:0.2, per-class:100, per-class:30,50, kfold:5, loo, or all (no test); "
        "default: the best for the data",
    )
    command.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    command.add_argument(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="KEY=VALUE",
        help="change a setting of the recipe, such as classifier.kernel=linear",
    )
    _device(command)
    _json(command)


def _device(command: Parser) -> None:
    command.add_argument("--device", metavar="cpu|cuda:N", help="default: a GPU if there is one")


def _json(command: Parser) -> None:
    command.add_argument("--json", action="store_true", help="print the result as JSON")


def _one_line(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "the disk is full; free some space and run the command again to resume"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split())


if __name__ == "__main__":
    sys.exit(main())
