"""A figure in the house style, as the bytes of a file. The same drawing always gives the same bytes."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from mdlsel.arrays import ignoring_overflow
from mdlsel.messages import MdlselError
from mdlsel.report.text import printable

#: From Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MODEL_0_COLOUR, DATA_COLOUR, BAR_COLOUR, BAND_COLOUR = "#D55E00", "#333333", "#C9CED4", "#E6E9EC"

_STYLE = {
    "text.parse_math": False,  # a user's $ is a dollar
    "svg.fonttype": "none",
    "svg.hashsalt": "mdlsel",
    "pdf.fonttype": 42,
    "savefig.dpi": 110,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 6),
    "legend.edgecolor": "none",
    "legend.framealpha": 0.7,
    "legend.fontsize": 9,
    "lines.linewidth": 1.6,
}
_UNDATED = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LETTERS_AN_INCH = 8


def check_plotting() -> None:
    if find_spec("matplotlib") is None:
        raise MdlselError("--plot needs matplotlib: pip install 'mdlsel[plot]'")


def shortened(text: str, length: int) -> str:
    """A user's text on one line, without its middle if it is too long."""
    text = printable(text)
    return text if len(text) <= length else f"{text[: length // 3]}…{text[length // 3 - length + 1 :]}"


@ignoring_overflow()
def picture(form: str, title: str, size: tuple[float, float], paint: Callable[[Any], None]) -> bytes:
    """What `paint` draws on a matplotlib figure of so many inches, as 'png', 'svg' or 'pdf'."""
    check_plotting()
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        if title:
            text = shortened(title, int(_LETTERS_AN_INCH * size[0]))
            figure.suptitle(text, x=0.005, ha="left", fontsize=12, fontweight="bold")
        paint(figure)
        file = io.BytesIO()
        figure.savefig(file, format=form, metadata=_UNDATED[form])
    return file.getvalue()
