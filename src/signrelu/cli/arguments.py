"""The commands and their options. Study options come from the settings' own definitions."""

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from signrelu.errors import SignReLUError, unknown
from signrelu.settings.recipe import Recipe
from signrelu.settings.study import Execution, Study

ACTIVATION = "a built-in name (leaky_relu:alpha=0.1), an import path, or file.py:Name"


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that -1e-3 is a value

    def error(self, message: str) -> NoReturn:
        raise SignReLUError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def _add_settings(parser: Parser, title: str, names: Iterable[str], defaults: bool = True) -> None:
    """An option left out is absent, so that its default comes from the settings alone."""
    group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name in names:
        field, option = Study.model_fields[name], f"--{name.replace('_', '-')}"
        default = format(field.default, ".6g" if isinstance(field.default, float) else "")
        text = f"{field.description} [{default}]" if defaults and default else field.description
        if field.annotation is bool:
            group.add_argument(option, action=argparse.BooleanOptionalAction, help=text)
        else:
            group.add_argument(option, metavar="X", help=text)


def _add_file(parser: Parser) -> None:
    parser.add_argument(
        "-f", "--parameters-file", type=Path, metavar="YAML", help="Read settings from a file."
    )


def _add_parameters(parser: Parser) -> None:
    parser.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="Set a notebook parameter.",
    )
    _add_file(parser)


def _add_training(parser: Parser, *own: str) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")
    _add_file(parser)
    _add_settings(parser, "what to train", [*own, "steps", "dataset"])
    _add_settings(parser, "where to train", Execution.model_fields)
    _add_settings(parser, "the recipe", Recipe.model_fields)


def parsers() -> tuple[Parser, dict[str, Parser]]:
    top = Parser(
        prog="signrelu", description="Test SignReLU, or your own activation, against ReLU."
    )
    chooser = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str) -> Parser:
        return chooser.add_parser(name, help=text, description=text)

    book = command("book", "Run every notebook and build the book.")
    book.add_argument("-o", "--output", type=Path, help="The site's folder [book/_build/html].")
    book.add_argument("--my-runs", action="store_true", help="Use your runs; -p and -f imply it.")
    book.add_argument("--pdf", type=Path, metavar="FILE", help="Also print it, with Chromium.")
    _add_parameters(book)

    run = command("run", "Run one notebook.")
    run.add_argument("notebook", help="A chapter's name, such as accuracy, or a notebook's path.")
    run.add_argument("-o", "--output", type=Path, help="The executed notebook [NAME.out.ipynb].")
    _add_parameters(run)

    train = command("train", "Train one run, unless it is stored.")
    train.add_argument("activation", help=ACTIVATION)
    train.add_argument("--seed", metavar="N", help="The run's seed [0].")
    _add_training(train)

    compare = command("compare", "Test activations against the first, seed by seed.")
    compare.add_argument("activations", nargs="*", help=f"Each is {ACTIVATION}.")
    compare.add_argument(
        "--report", type=Path, metavar="HTML", help="Also write a page of figures."
    )
    _add_training(compare, "seeds")

    export = command("export", "Write a row for each run and evaluated step, yours and published.")
    export.add_argument("--csv", type=Path, metavar="FILE", help="The file [standard output].")

    runs = command("runs", "List your stored runs, or prune their checkpoints.")
    runs.add_argument("--published", action="store_true", help="List the published runs too.")
    runs.add_argument("--json", action="store_true", help="Print one JSON object.")
    runs.add_argument(
        "--prune", nargs="?", const="finished", choices=["finished", "all"],
        help="Delete the checkpoints of finished runs, or of all. Records stay.",
    )  # fmt: skip

    study = command(
        "study", "Run or resume the book's studies; with no name, list what each lacks."
    )
    study.add_argument("names", nargs="*", metavar="NAME", help="Studies, or all.")
    _add_settings(study, "only a part of it [the protocol's whole]", ["seeds", "steps"], False)
    _add_settings(study, "where to train", Execution.model_fields)

    publish = command("publish", "Copy studies' runs into data/, and renew what check expects.")
    publish.add_argument("names", nargs="*", metavar="NAME", help="Studies, or all.")
    _add_settings(publish, "only a part of it [the protocol's whole]", ["seeds", "steps"], False)

    check = command("check", "Check the reproduction, and fail on any miss.")
    check.add_argument(
        "--level", type=int, choices=[1, 2, 3],
        help="1 needs no data; 2 also retrains the start of the headline runs; 3, a study [2].",
    )  # fmt: skip
    check.add_argument("--study", metavar="NAME", help="Retrain this, at level 3 [headline].")
    check.add_argument("--json", action="store_true", help="Print one JSON object.")
    _add_settings(check, "where to train", ["device", "precision", "workers", "scheduler"])

    bench = command("bench", "Time training beside its peers.")
    bench.add_argument("-o", "--output", type=Path, metavar="JSON", help="Save the timings.")
    bench.add_argument("--json", action="store_true", help="Print them as one JSON object.")
    bench.add_argument("--only", metavar="PARTS", help="Some of step,variants,activation,commands.")
    bench.add_argument("--rounds", metavar="N", help="Turns for each contender [7].")
    bench.add_argument(
        "--tensorflow", metavar="PYTHON", help="A Python with TensorFlow [this one]."
    )
    _add_settings(bench, "what to time", ["dataset", "device"])
    return top, dict(chooser.choices)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top, commands = parsers()
    if not arguments or arguments[0].startswith("-"):
        return top.parse_args(arguments or ["--help"])
    name, *rest = arguments
    if name not in commands:
        raise unknown("command", name, commands)
    parser = commands[name]
    # --batch_size, as the notebooks spell it, is --batch-size.
    rest = [re.sub(r"^--[\w-]+", lambda option: option[0].replace("_", "-"), word) for word in rest]
    options, strangers = parser.parse_known_intermixed_args(rest, argparse.Namespace(command=name))
    if strangers and strangers[0].startswith("-"):
        raise unknown("option", strangers[0].partition("=")[0], parser._option_string_actions)
    if strangers:
        parser.error(f"unexpected argument {strangers[0]!r}")
    return options
