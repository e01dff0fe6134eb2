"""A Sphinx extension that writes mathematics as MathML, so pages need no script or network."""

from typing import TYPE_CHECKING, Any

from docutils import nodes
from latex2mathml.converter import convert

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def mathml(tex: str, display: str = "inline") -> str:
    # As operators, the bars of an absolute value would be spaced like a plus sign.
    return str(convert(tex, display=display)).replace("<mo>&#x0007C;</mo>", "<mi>|</mi>")


def _write(translator: Any, node: nodes.Element) -> None:
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    translator.body.append(mathml(node.astext(), display))
    raise nodes.SkipNode


def setup(app: "Sphinx") -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_write, None), (_write, None))
    return {"parallel_read_safe": True}
