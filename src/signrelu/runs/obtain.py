"""Answering requests: from the user's store, from the published runs, or by training."""

from collections.abc import Sequence

from signrelu.runs.requests import Outcome, Request
from signrelu.runs.store import Store
from signrelu.settings.study import Execution


def look_up(request: Request) -> Outcome | None:
    for store in (Store.own(), Store.published()):
        if record := store.find(request.spec, request.steps, request.precision, request.study):
            return Outcome(request, "published" if store.is_published else "stored", record)
    return None


def obtain(requests: Sequence[Request], execution: Execution) -> list[Outcome]:
    """An outcome for each request, in order. One run's failure does not stop the others."""
    if execution.device.startswith("cuda") and not execution.scheduler:
        from signrelu.training.hardware import devices

        devices(execution.device)  # a missing GPU is an error even if nothing needs training
    found = {at: None if execution.fresh else look_up(r) for at, r in enumerate(requests)}
    outcomes = {at: outcome for at, outcome in found.items() if outcome}
    for data in dict.fromkeys(r.spec.data for at, r in enumerate(requests) if at not in outcomes):
        from signrelu.runs.dispatch import train  # needs torch, which is slow to import

        on_data = [at for at, request in enumerate(requests) if request.spec.data == data]
        missing = [at for at in on_data if at not in outcomes]
        # Counting stored runs too gives a command that was interrupted the threads it had before.
        own = sum(at in missing or outcomes[at].source == "stored" for at in on_data)
        trained = train([requests[at] for at in missing], execution, runs=own)
        outcomes.update(zip(missing, trained, strict=True))
    return [outcomes[at] for at in range(len(requests))]
