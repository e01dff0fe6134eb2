"""Self-contained pieces of a page. All text is escaped here, so a user's names stay text."""

from base64 import b64encode
from html import escape
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from signrelu.analysis.export import as_csv
from signrelu.figures.style import rendered


def _data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def paragraph(text: str, role: str = "") -> str:
    unbroken = escape(text).replace(" = ", "&nbsp;=&nbsp;")
    return f'<p class="tex2jax_ignore {role}">{unbroken}</p>'


class Exhibit(NamedTuple):
    figure: Figure
    name: str  # of its anchor and its downloads
    caption: str
    alt: str
    data: pd.DataFrame


def figure(exhibit: Exhibit) -> str:
    """With its data and a vector copy to download."""
    drawn, name, caption, alt, data = exhibit
    svg = _data_url(rendered(drawn, "svg"), "image/svg+xml")
    csv = _data_url(as_csv(data).encode(), "text/csv")
    return (
        f'<figure id="{name}" class="tex2jax_ignore result">'
        f'<img src="{svg}" alt="{escape(alt)}" style="width:100%;max-width:52rem">'
        f'<figcaption>{escape(caption)} <a download="{name}.csv" href="{csv}">CSV</a> &middot; '
        f'<a download="{name}.svg" href="{svg}">SVG</a></figcaption></figure>'
    )


def table(rows: pd.DataFrame, caption: str = "") -> str:
    body = rows.to_html(index=False, border=0, classes="table", justify="left")
    return (
        f'<div class="tex2jax_ignore result">{body}{caption and paragraph(caption, "note")}</div>'
    )
