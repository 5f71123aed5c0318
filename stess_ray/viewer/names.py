"""Writes the names that fit. Which do depends on the camera, so each browser has its own."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import numpy as np
import viser

from stess_ray.arrays import Array
from stess_ray.poses import rotation_matrix
from stess_ray.viewer.style import shortened

MOST_NAMES = 20
_LETTER, _AROUND, _LINE = 7.5, 12, 22  # pixels


class Camera(NamedTuple):
    """It looks along its z, with y down."""

    position: tuple[float, ...]
    wxyz: tuple[float, ...]
    fov: float
    """From top to bottom."""
    size: tuple[int, int]


class Names:
    def __init__(self, server: viser.ViserServer, anchors: Mapping[str, Array]) -> None:
        self._server, self._names = server, list(anchors)
        self._rows = {name: row for row, name in enumerate(anchors)}
        self._anchors = np.reshape(list(anchors.values()), (-1, 3))
        self._texts = [shortened(name) for name in anchors]
        self._widths = np.array([_width(text) for text in self._texts])
        self._wanted = np.ones(len(anchors), bool)
        self._written: dict[int, tuple[Any, dict[int, viser.LabelHandle]]] = {}

    def only(self, text: str | None) -> None:
        """Those that contain the text. None hides them all."""
        self._wanted[:] = [
            text is not None and text.casefold() in name.casefold() for name in self._names
        ]
        self._written = {client: (None, labels) for client, (_, labels) in self._written.items()}

    def choose(self, camera: Camera, first: Collection[str] = ()) -> list[int]:
        """Rows whose names are in view and keep apart: `first`, and then the nearest."""
        seen = (self._anchors - camera.position) @ rotation_matrix(np.roll(camera.wxyz, -1))
        focal = camera.size[1] / 2 / np.tan(camera.fov / 2)
        pixels = focal * seen[:, :2] / np.maximum(seen[:, 2:], 1e-9)
        is_free = self._wanted & (seen[:, 2] > 0) & (2 * np.abs(pixels) < camera.size).all(axis=1)
        rank, chosen = np.linalg.norm(seen, axis=1), list[int]()
        rank[[self._rows[name] for name in first if name in self._rows]] = 0
        while is_free.any() and len(chosen) < MOST_NAMES:
            chosen.append(row := int(np.where(is_free, rank, np.inf).argmin()))
            across, down = np.abs(pixels - pixels[row]).T
            is_free &= (2 * across >= self._widths + self._widths[row]) | (down >= _LINE)
        return chosen

    def update(self, first: Collection[str]) -> None:
        before, self._written = self._written, {}
        for number, client in self._server.get_clients().items():
            view = client.camera
            size = view.image_width, view.image_height
            camera = Camera(tuple(view.position), tuple(view.wxyz), view.fov, size)
            written_for, labels = before.get(number, (None, {}))
            if written_for != (camera, first):
                chosen = self.choose(camera, first)
                for row in labels.keys() - chosen:
                    labels.pop(row).remove()
                for row in set(chosen) - labels.keys():
                    labels[row] = client.scene.add_label(
                        f"/name{row}",
                        self._texts[row],
                        position=self._anchors[row],
                        anchor="center-center",
                    )
            self._written[number] = (camera, first), labels


def _width(text: str) -> float:
    letters = sum(2 if east_asian_width(c) in "WF" else 1.3 if c.isupper() else 1 for c in text)
    return _AROUND + _LETTER * letters
