"""Running, costing and publishing the book's studies."""

from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from typing import Any

import pandas as pd

from signrelu.bench.cases import MANY_RUNS
from signrelu.bench.result import Benchmark
from signrelu.comparison import Comparison
from signrelu.errors import SignReLUError, unknown
from signrelu.record import Record
from signrelu.runs.obtain import look_up, obtain
from signrelu.runs.requests import Outcome, Request, requests_for
from signrelu.runs.store import Store, step_of
from signrelu.settings.protocols import PROTOCOLS, Protocol, Tuning
from signrelu.settings.study import Execution, Study


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise unknown("study", name, PROTOCOLS)
    return PROTOCOLS[name]


def _groups(name: str, changes: Mapping[str, Any]) -> dict[str, Study]:
    """A group's own settings are what the study varies, so `changes` cannot override them."""
    protocol = protocol_named(name)
    shared = {**protocol.shared, **changes}
    return {label: Study.checked(shared | own) for label, own in protocol.groups.items()}


def _requests(name: str, study: Study) -> list[Request]:
    fewer = protocol_named(name).fewer_seeds
    return [
        request
        for request in requests_for(study, name)
        if request.spec.seed in study.seeds[: fewer.get(request.spec.activation.text)]
    ]


def _trials(name: str, study: Study, tuning: Tuning) -> list[Request]:
    steps = min(tuning.steps, study.steps)
    trials = [study.but(lr=lr, seeds=[0], steps=steps, holdout=True) for lr in tuning.rates]
    return [request for trial in trials for request in _requests(name, trial)]


def _at_best_rates(
    name: str, study: Study, tuning: Tuning, trials: Sequence[Outcome]
) -> list[Request]:
    def score(record: Record) -> float:
        return float(getattr(record.final, tuning.by) or 0)

    ranked = sorted((trial.record for trial in trials if trial.record), key=score)
    best = {record.spec.activation.text: record.spec for record in ranked}
    tuned = [study.but(activations=[spec.activation], lr=spec.recipe.lr) for spec in best.values()]
    order = [trial.request.spec.activation.text for trial in trials]
    requests = [request for arm in tuned for request in _requests(name, arm)]
    return sorted(requests, key=lambda r: (r.spec.seed, order.index(r.spec.activation.text)))


def run_study(name: str, changes: Mapping[str, Any]) -> dict[str, Comparison]:
    """Each group's runs, by the group's label. Whatever is missing is trained."""
    tuning, groups = protocol_named(name).tuning, _groups(name, changes)
    execution = next(iter(groups.values()))
    wanted = {}
    for label, study in groups.items():
        if tuning:
            trials = Comparison(study, obtain(_trials(name, study, tuning), study)).complete()
            wanted[label] = _at_best_rates(name, study, tuning, trials.outcomes)
        else:
            wanted[label] = _requests(name, study)
    outcomes = iter(obtain([r for group in wanted.values() for r in group], execution))
    return {
        label: Comparison(groups[label], [next(outcomes) for _ in group]).complete()
        for label, group in wanted.items()
    }


def _trials_and_main(name: str, changes: Mapping[str, Any]) -> tuple[list[Request], list[Request]]:
    """Until its trials are in, a tuned group stands at the default rate."""
    tuning = protocol_named(name).tuning
    trials: list[Request] = []
    main: list[Request] = []
    for study in _groups(name, changes).values():
        own = _trials(name, study, tuning) if tuning else []
        done = [outcome for trial in own if (outcome := look_up(trial))]
        trials += own
        if tuning and len(done) == len(own):
            main += _at_best_rates(name, study, tuning, done)
        else:
            main += _requests(name, study)
    return trials, main


def known_requests(name: str, changes: Mapping[str, Any]) -> list[Request]:
    return list(chain(*_trials_and_main(name, changes)))


def is_finished(name: str, changes: Mapping[str, Any]) -> bool:
    return all(map(look_up, known_requests(name, changes)))


def departures(name: str, study: Study) -> list[str]:
    """How `study` differs from the protocol in what it trains, setting by setting."""
    protocol = protocol_named(name)
    fixed = Study.checked(protocol.shared)

    def spelt(of: Study, setting: str) -> str:
        if setting == "activations":
            return ", ".join(activation.text for activation in of.activations)
        if setting == "seeds" and of.seeds == tuple(range(len(of.seeds))):
            return str(len(of.seeds))
        return f"{of.steps:,}" if setting == "steps" else str(getattr(of, setting))

    return [
        f"{setting} {spelt(study, setting)} in place of {spelt(fixed, setting)}"
        for setting in Study.model_fields
        if setting not in Execution.model_fields and spelt(study, setting) != spelt(fixed, setting)
    ]


def _steps_left(request: Request) -> int:
    reached = map(step_of, Store.own().checkpoints(request.spec.identity))
    return request.steps - max((step for step in reached if step <= request.steps), default=0)


def costs(names: Sequence[str], changes: Mapping[str, Any]) -> str:
    """What each study still has to train, and how long that would take the benchmark's machine."""
    benchmark, rows = Benchmark.read(), []
    seconds_per_step = benchmark.seconds(MANY_RUNS, "SignReLU")
    for name in names:
        requests = known_requests(name, changes)
        fresh = changes.get("fresh")
        left = [r.steps if fresh else _steps_left(r) for r in requests if fresh or not look_up(r)]
        minutes = round(sum(left) * seconds_per_step / 60)
        rows.append((name, len(requests), len(left), sum(left), minutes))
    table = pd.DataFrame(rows, columns=["study", "runs", "to train", "steps", "minutes"])
    machine = f"{benchmark.cores} cores of {benchmark.hardware}"
    return f"{table.to_string(index=False)}\nMinutes are for {machine}, at SignReLU's speed."


def publish_study(name: str, changes: Mapping[str, Any]) -> int:
    """Copy the study's finished runs into the published store. Returns how many were new."""
    new = [
        request
        for compared in _trials_and_main(name, changes)
        for _, arms in groupby(sorted(compared, key=_seed), _seed)
        for request in _to_publish(list(arms))
    ]
    for request in new:
        Store.published().adopt(Store.own(), request.spec, request.steps, request.precision)
    return len(new)


def _seed(request: Request) -> int:
    return request.spec.seed


def _to_publish(arms: list[Request]) -> list[Request]:
    """Of one seed's arms, which must have run alike."""
    kept = [Store.published().find(r.spec, r.steps, r.precision, r.study) for r in arms]
    own = [Store.own().find(r.spec, r.steps, r.precision) for r in arms]
    if _ran_alike(arms, [old or new for old, new in zip(kept, own, strict=True)]):
        return [r for r, old, new in zip(arms, kept, own, strict=True) if new and not old]
    study = arms[0].study
    fault = f"The arms of seed {arms[0].spec.seed} differ in hardware or precision."
    # A study's first published run goes on answering, so a newer one could not replace it.
    if first := next((old for old in kept if old and old.study == study), None):
        raise SignReLUError(
            f"{fault} Some are published: train the rest with --fresh on {first.hardware}, "
            f"in {first.precision}."
        )
    if all(new and new.study == study for new in own) and _ran_alike(arms, own):
        return arms
    raise SignReLUError(f"{fault} Train them all again with --fresh.")


def _ran_alike(arms: Sequence[Request], records: Sequence[Record | None]) -> bool:
    """On the same hardware, and in the same precision unless the study sets it."""
    ways = {
        (record.hardware, record.precision if arm.precision == "auto" else "as set")
        for arm, record in zip(arms, records, strict=True)
        if record
    }
    return len(ways) <= 1
