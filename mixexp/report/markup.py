"""HTML in which every string is escaped, unless `tag` made it."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure

from ..analysis.prediction import CLEAR

VOID = ("img", "meta")


class Html(str):
    """Markup that is safe as it stands."""


def tag(name: str, /, *children: str, **attributes: str) -> Html:
    """`name` may end in a class, as in "p.note". Underscores in attributes become hyphens."""
    name, _, classes = name.partition(".")
    if classes:
        attributes["class"] = classes.replace(".", " ")
    opening = "".join(f' {key.replace("_", "-")}="{escape(v)}"' for key, v in attributes.items())
    inside = "".join(child if isinstance(child, Html) else escape(child) for child in children)
    return Html(f"<{name}{opening}>" + ("" if name in VOID else f"{inside}</{name}>"))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    """Each row starts with its name."""
    head = tag("thead", tag("tr", *(tag("th", title, scope="col") for title in header)))
    body = (
        tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))
        for name, *cells in rows
    )
    return tag("div.table", tag("table", head, tag("tbody", *body)))


def bullets(items: Iterable[str], kind: str = "") -> Html:
    entries = [tag("li", item) for item in items]
    return tag(f"ul.{kind}", *entries) if entries else Html()


def swatch(colour: str, label: str) -> Html:
    return tag("span", tag("i.swatch", style=f"background:{colour}"), label)


def picture(figure: Figure, title: str, caption: str = "") -> Html:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=170)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    words = tag("figcaption", tag("b", title), tag("span", caption))
    return tag("figure", words, tag("img", src=source, alt=title))


def interval_bar(
    middle: float, low: float, high: float, p_positive: float, span: tuple[float, float]
) -> Html:
    """A dot on its interval, beside a line at zero. `span` is the scale, and includes zero."""
    start, length = span[0], (span[1] - span[0]) or 1

    def at(value: float) -> float:
        return 3 + 94 * (value - start) / length

    sign = "up" if p_positive >= CLEAR else "down" if 1 - p_positive >= CLEAR else "unclear"
    return tag(
        f"div.bar.{sign}",
        tag("i.zero", style=f"left:{at(0):.1f}%"),
        tag("i.range", style=f"left:{at(low):.1f}%;width:{at(high) - at(low):.1f}%"),
        tag("i.dot", style=f"left:{at(middle):.1f}%"),
        aria_hidden="true",
    )
