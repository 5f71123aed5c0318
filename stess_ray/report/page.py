"""Writes a report's files, and the self-contained page that shows them."""

import base64
import csv
import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from stess_ray.report.style import png

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 78rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0 }
th, td { border-bottom: 1px solid #ccc; padding: .25rem .7rem; text-align: left }
figure { margin: 1.5rem 0 } img { max-width: 100% } figcaption { color: #444 }
"""
Row = Mapping[str, object]


class Page:
    def __init__(self, folder: Path, title: str) -> None:
        self.folder, self._title = folder, title
        self._parts = [f"<h1>{escape(title)}</h1>"]
        folder.mkdir(parents=True, exist_ok=True)

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        image = png(figure)
        (self.folder / f"{name}.png").write_bytes(image)
        figure.set_layout_engine(None)  # once is enough
        figure.savefig(self.folder / f"{name}.pdf")
        source, caption = base64.b64encode(image).decode(), escape(caption)
        self._parts.append(
            f'<figure><img alt="{caption}" src="data:image/png;base64,{source}">'
            f"<figcaption>{caption}</figcaption></figure>"
        )

    def table(self, name: str, rows: Sequence[Row]) -> None:
        self.csv(name, rows)
        head = "".join(f"<th>{escape(key.replace('_', ' '))}</th>" for key in rows[0])
        body = "".join(
            "<tr>" + "".join(f"<td>{escape(shown(v))}</td>" for v in row.values()) + "</tr>"
            for row in rows
        )
        self._parts.append(f"<table><tr>{head}</tr>{body}</table>")

    def csv(self, name: str, rows: Sequence[Row]) -> None:
        with (self.folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(rows[0])
            writer.writerows([map(_inert, row.values()) for row in rows])

    def save(self) -> Path:
        path = self.folder / "index.html"
        head = f'<meta charset="utf-8"><title>{escape(self._title)}</title><style>{_STYLE}</style>'
        body = "\n".join(self._parts)
        path.write_text(
            f'<!doctype html>\n<html lang="en">{head}\n{body}</html>\n', encoding="utf-8"
        )
        return path


def shown(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    starts_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if starts_formula else value
