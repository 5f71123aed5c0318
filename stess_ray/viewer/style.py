"""What all parts of the page share."""

import html
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array

type Colour = tuple[int, int, int]

BLUE, ORANGE, GREEN, PURPLE = (0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167)
RED, GREY = (213, 40, 0), (225, 225, 225)
_LONGEST_NAME = 32


def wxyz(quat_xyzw: ArrayLike) -> Array:
    """viser's order, for one quaternion or rows of them."""
    return np.roll(quat_xyzw, 1, axis=-1)


def linear(colour: Colour) -> Array:
    """viser takes the colours of batches and lines as amounts of light, and the others as sRGB."""
    return np.round(255 * (np.array(colour) / 255) ** 2.2).astype(np.uint8)


def shortened(name: str) -> str:
    """On one line. Names that differ mostly do so at the end, which therefore stays."""
    line, half = " ".join(name.split()), _LONGEST_NAME // 2
    return line if len(line) <= _LONGEST_NAME else f"{line[: half - 1]}…{line[-half:]}"


def as_html(lines: Iterable[str], height: int | None = None) -> str:
    """Plain text for the panel. A fixed height in lines keeps the controls below it in place."""
    style = "padding: 0 12px 8px; font-size: 13px; line-height: 18px; overflow-wrap: anywhere"
    style += f"; height: {18 * height + 8}px; overflow-y: auto" if height else ""
    text = "<br>".join(html.escape(line) for line in lines if line)
    return f'<div style="{style}">{text}</div>' if text else ""
