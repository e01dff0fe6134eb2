"""The book's reference tables, written from the definitions that the code itself uses."""

import inspect
import re
from html import escape
from typing import Any

import pandas as pd

import signrelu
from signrelu.cli.arguments import parsers
from signrelu.publish import html
from signrelu.publish.mathml import mathml
from signrelu.settings.activations import BUILTINS
from signrelu.settings.protocols import PROTOCOLS
from signrelu.settings.study import Study


def commands() -> str:
    return "".join(
        f"<details><summary><code>signrelu {name}</code> {escape(parser.description or '')}"
        f"</summary><pre>{escape(parser.format_help())}</pre></details>"
        for name, parser in parsers()[1].items()
    )


def api() -> str:
    def entry(name: str, thing: Any) -> str:
        signature = ""
        if inspect.isfunction(thing) or thing is signrelu.SignReLU:
            given = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
            bare = [str(p.replace(annotation=p.empty)) for p in given]
            signature = f"({', '.join(re.sub(r'=.{30,}', '=...', p) for p in bare)})"
        text = re.sub(r"`(.+?)`", r"<code>\1</code>", escape(inspect.getdoc(thing) or ""))
        return f"<dt><code>{escape(name + signature)}</code></dt><dd>{text}</dd>"

    things = {name: getattr(signrelu, name) for name in signrelu.__all__[::-1]}
    members = ("to_frame", "curves", "scores", "differences", "to_dict", "report")
    things |= {f"Comparison.{name}": getattr(signrelu.Comparison, name) for name in members}
    return f"<dl>{''.join(entry(name, thing) for name, thing in things.items())}</dl>"


def activations() -> str:
    def typed(name: str, defaults: dict[str, float | bool]) -> str:
        settings = [f"{k}={str(v)[:5].lower().removesuffix('.0')}" for k, v in defaults.items()]
        return "<br>".join([f"<code>{name}</code>", *settings])

    rows = [(b.label, typed(name, b.defaults), mathml(b.formula)) for name, b in BUILTINS.items()]
    table = pd.DataFrame(rows, columns=["Activation", "Name and settings", "f(x)"])
    with pd.option_context("display.max_colwidth", None):
        body = table.to_html(index=False, border=0, classes="table", justify="left", escape=False)
    return f'<div class="result">{body}</div>'


def protocols() -> str:
    rows = []
    for name, protocol in PROTOCOLS.items():
        study = Study.checked(protocol.shared)
        arms = [activation.label for activation in study.activations]
        parts = [
            ", ".join(arms) if len(arms) < 10 else f"{len(arms)} activations",
            ", ".join(filter(None, protocol.groups)),
            *(f"{BUILTINS[arm].label} has {n} seeds" for arm, n in protocol.fewer_seeds.items()),
        ]
        if tuning := protocol.tuning:
            rates = ", ".join(map(str, tuning.rates))
            parts.append(f"each at its best of the rates {rates} after {tuning.steps:,} steps")
        size = f"{len(study.seeds)} \N{MULTIPLICATION SIGN} {study.steps:,}"
        rows.append((name, "; ".join(filter(None, parts)), size, protocol.endpoint))
    names = ["Study", "Arms", "Seeds \N{MULTIPLICATION SIGN} steps", "Endpoint"]
    return html.table(pd.DataFrame(rows, columns=names))
