"""A CSV file of numbers that grows by rows, and can go back to a checkpoint."""

import csv
import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from stess_ray.exchange import MOTION_FIGURES
from stess_ray.runs.files import keep_damaged, write_atomically

_log = logging.getLogger(__name__)

RECENT = 20  # rows that a table hands back when it is opened

type Row = list[float]


def read_rows(path: Path, columns: Sequence[str]) -> tuple[list[Row], bool]:
    """The rows that can be read, and whether that is all of them. It warns of the others."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        _log.warning("%s: %s; its rows are skipped", path, error.strerror)
        return [], False
    lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip(" \t,")]
    header = _cells(lines[0][1]) if lines else []
    # Tables from before format 5 end without the columns of the motion.
    older = [column for column in columns if column not in MOTION_FIGURES]
    has_header = set(header) >= set(older)
    names = header if has_header else older if len(header) == len(older) else list(columns)
    places = [names.index(column) if column in names else -1 for column in columns]

    rows, damaged = [], [] if lines else [1]
    for number, line in lines[has_header:]:
        row = _row(_cells(line), places, len(names))
        if row:
            rows.append(row)
        else:
            damaged.append(number)
    if damaged:
        more = f" and {len(damaged) - 1} more" * (len(damaged) > 1)
        problem = f"a row should be {len(names)} numbers with commas between them"
        _log.warning("%s: %s; skipping line %d%s", path, problem, damaged[0], more)
    elif not text.endswith("\n"):
        _log.warning("%s ends in mid-line, so its last number may be cut short", path)
    return rows, not damaged


def _cells(line: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line]))]
    except csv.Error:
        return []


def _row(cells: list[str], places: list[int], width: int) -> Row | None:
    """Every table begins with the episode, the steps and the time, which are never missing."""
    try:
        padded = [*cells, ""]  # for the place -1
        row = [float(padded[place] or "nan") for place in places] if len(cells) == width else None
    except ValueError:
        return None
    return row if row and math.isfinite(sum(row[:3])) else None


class Table:
    def __init__(self, path: Path, columns: Sequence[str], rows: int, env_steps: int) -> None:
        """Keeps the first `rows` rows that can be read, if they are within `env_steps`."""
        self.path = path
        found, is_whole = read_rows(path, columns) if rows else ([], True)
        if not is_whole:
            keep_damaged(path)
        kept = [row for row in found[:rows] if row[columns.index("env_steps")] <= env_steps]
        self.rows, self.recent = len(kept), kept[-RECENT:]
        write_atomically(path, "".join([",".join(columns), "\n", *map(_line, kept)]).encode())

    def append(self, values: Iterable[float | None]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(_line(values))
        self.rows += 1


def _line(values: Iterable[float | None]) -> str:
    def cell(value: float | None) -> str:
        if value is None:
            return "nan"
        return str(int(value)) if float(value).is_integer() else f"{value:.8g}"

    return ",".join(map(cell, values)) + "\n"
