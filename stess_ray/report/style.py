"""What all pictures share."""

import io
import warnings

from matplotlib.figure import Figure

# A name in a script that Matplotlib's font lacks is drawn as boxes, which says it well enough.
warnings.filterwarnings("ignore", "Glyph .* missing from font")

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, "#000000", "#999999")


def as_text(name: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with an underscore."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def png(figure: Figure, dpi: int = 100) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=dpi)
    return content.getvalue()
