"""A function for each command. Each imports what it needs, so that `--help` is quick."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from signrelu.errors import SignReLUError
from signrelu.paths import IS_CHECKOUT, try_writing, write_whole
from signrelu.settings.notebooks import parameter_name, read_yaml
from signrelu.settings.protocols import PROTOCOLS
from signrelu.settings.study import Study


def _given(options: Namespace) -> dict[str, Any]:
    """The file's settings, overridden by those on the command line."""
    typed = vars(options)
    given = read_yaml(options.parameters_file) if typed.get("parameters_file") else {}
    given |= {parameter_name(name): value for name, value in typed.get("parameter", [])}
    return given | {k: v for k, v in typed.items() if k in Study.model_fields and v != []}


def _require_writable(path: Path | None) -> None:
    """Before the work, not after it."""
    if path is None:
        return
    if path.is_dir():
        raise SignReLUError(f"{path} is a folder. Name a file.")
    try:
        try_writing(path.parent)
    except OSError as error:
        raise SignReLUError(f"Cannot write {path} ({error.strerror}).") from None


def book(options: Namespace) -> None:
    from signrelu.publish.book import build_book

    _require_writable(options.pdf)
    print(build_book(options.output, _given(options), options.my_runs, options.pdf))


def run(options: Namespace) -> None:
    from signrelu.publish.execute import run_notebook

    output = options.output or Path(f"{Path(options.notebook).stem}.out.ipynb")
    _require_writable(output)
    run_notebook(options.notebook, _given(options), output)
    print(output)


def train(options: Namespace) -> None:
    from signrelu.runs.obtain import obtain
    from signrelu.runs.requests import requests_for

    given = {"seeds": [0], **_given(options), "activations": [options.activation]}
    study = Study.checked(given | ({"seeds": [options.seed]} if options.seed is not None else {}))
    if len(study.activations) * len(study.seeds) > 1:
        raise SignReLUError("train takes one activation and one seed. Use compare for more.")
    (outcome,) = obtain(requests_for(study, "train"), study)
    facts = outcome.summary()
    lines = (f"{name:<18} {value}" for name, value in facts.items())
    print(json.dumps(facts) if options.json else "\n".join(lines))
    if outcome.error:
        raise SignReLUError(f"{outcome.request.spec} failed: {outcome.error}")


def compare(options: Namespace) -> None:
    study = Study.checked(_given(options))
    _require_writable(options.report)

    from signrelu.comparison import Comparison

    result = Comparison.of(study, "compare")
    print(json.dumps(result.to_dict()) if options.json else result)
    if options.report:
        result.report(options.report)
    result.complete()


def export(options: Namespace) -> None:
    from signrelu.analysis.export import as_csv, every_step
    from signrelu.runs.store import Store

    to_file = options.csv and str(options.csv) not in ("-", "/dev/stdout")
    _require_writable(options.csv if to_file else None)
    text = as_csv(every_step([Store.own(), Store.published()]))
    if to_file:
        write_whole(options.csv, text.encode())
    else:
        sys.stdout.write(text)


def runs(options: Namespace) -> None:
    from signrelu.analysis.export import every_run
    from signrelu.runs.store import Store

    store = Store.own()
    if options.prune:
        freed = store.prune(unfinished_too=options.prune == "all")
        print(
            json.dumps({"freed_bytes": freed}) if options.json else f"Freed {freed / 1e6:,.0f} MB."
        )
        return
    table = every_run([store, Store.published()] if options.published else [store])
    if options.json:
        print(json.dumps({"runs": json.loads(table.to_json(orient="records"))}))
        return
    if len(table):
        print(table.drop(columns="hardware").to_string(index=False, float_format="{:.2f}".format))
    size = sum(path.stat().st_size for path in store.checkpoints())
    print(f"Records: {len(table):,}. Checkpoints: {size / 1e6:,.0f} MB in {store.root}")


def _study_names(typed: list[str]) -> list[str]:
    return list(PROTOCOLS) if typed == ["all"] else [parameter_name(name) for name in typed]


def study(options: Namespace) -> None:
    from signrelu import studies

    names, changes = _study_names(options.names or ["all"]), _given(options)
    print(studies.costs(names, changes), flush=True)
    for name in names if options.names else []:
        for label, result in studies.run_study(name, changes).items():
            print(f"\n{name} {label}\n{result}", flush=True)


def publish(options: Namespace) -> None:
    if not IS_CHECKOUT:
        raise SignReLUError("Runs are published from a checkout of the project.")

    from signrelu.check.expected import write_expected
    from signrelu.publish.readme_figure import write_readme_figure
    from signrelu.studies import publish_study

    for name in _study_names(options.names):
        print(f"{name}: {publish_study(name, _given(options))} added")
    write_readme_figure()
    write_expected()


def check(options: Namespace) -> None:
    from signrelu.check.levels import run_check
    from signrelu.studies import protocol_named

    level, name = options.level or (3 if options.study else 2), options.study or "headline"
    protocol_named(parameter_name(name))
    if options.study and level != 3:
        raise SignReLUError("--study is for level 3.")
    result = run_check(level, parameter_name(name), _given(options))
    print(result.to_json() if options.json else result)
    if result.misses:
        raise SignReLUError(f"The check failed, first at: {result.misses[0].check}.")


def bench(options: Namespace) -> None:
    from signrelu.bench.readings import as_text
    from signrelu.bench.suite import Options, run_benchmark

    _require_writable(options.output)
    chosen = {k: v for k, v in vars(options).items() if k in Options.model_fields and v is not None}
    result = run_benchmark(Options.checked(chosen))
    if options.output:
        write_whole(options.output, result.model_dump_json(indent=1).encode() + b"\n")
    print(result.model_dump_json() if options.json else as_text(result))
