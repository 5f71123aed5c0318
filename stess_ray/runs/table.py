"""A CSV file of numbers that grows by rows, and can go back to a checkpoint."""

from collections.abc import Iterable
from pathlib import Path

from stess_ray.runs.files import write_atomically


class Table:
    def __init__(self, path: Path, columns: Iterable[str], rows: int) -> None:
        """Keeps the first `rows` rows that the file has."""
        self.path = path
        lines = path.read_bytes().split()[1 : 1 + rows] if rows and path.exists() else []
        self.rows = len(lines)
        write_atomically(path, b"\n".join([",".join(columns).encode(), *lines, b""]))

    def append(self, values: Iterable[float | None]) -> None:
        def cell(value: float | None) -> str:
            if isinstance(value, float):
                return f"{value:.8g}"
            return "nan" if value is None else str(value)

        with self.path.open("a", encoding="utf-8") as file:
            file.write(",".join(map(cell, values)) + "\n")
        self.rows += 1
