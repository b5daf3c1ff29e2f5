"""The look that all figures and PDFs share. Matplotlib's global settings stay as they are."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from jaxmlp.files import write_atomically
from jaxmlp.report.fonts import folders
from jaxmlp.report.pdf import write_pdf

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE = "#0072B2", "#D55E00"
COLOURS = BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#E69F00"
GREY = "#777777"
WIDTH = 6.7  # inches: the text width of style.typ, so that type keeps its size on the page
SETTINGS: Any = {
    "text.parse_math": False,  # a label such as "$5 to $10" is the user's text
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # fixed, which spares a measurement of every tick label
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "svg.hashsalt": "jaxmlp",  # the same figure gives the same bytes
}


@contextmanager
def plot_style() -> Iterator[None]:
    """Build figures inside this. No text is read as maths, so get log axes from `log_scale`."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(SETTINGS)
        yield


class Chart(Figure):
    """A page-wide figure that needs no pyplot, and shows in a notebook."""

    def __init__(self, height: float = 2.6, layout: Any = "constrained"):
        super().__init__(figsize=(WIDTH, height), layout=layout)

    def panel(self, left: float, bottom: float, width: float = 0, height: float = 1) -> Axes:
        """Axes placed in inches, by default up to the right edge. For `layout=None`."""
        across, up = self.get_size_inches()
        width = width or across - left - 0.25
        return self.add_axes((left / across, bottom / up, width / across, height / up))

    def render(self, kind: Literal["svg", "png"]) -> bytes:
        image = io.BytesIO()
        with plot_style():
            self.savefig(image, format=kind, dpi=150, metadata={"Date": None})
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png")


def band(
    axes: Axes, x: ArrayLike, mean: ArrayLike, low: ArrayLike, high: ArrayLike, **line: Any
) -> None:
    """A line with a shaded range. `line` goes to `Axes.plot`; None and NaN leave a gap."""
    x, mean, low, high = (np.asarray(values, float) for values in (x, mean, low, high))
    (drawn,) = axes.plot(x, mean, **line)
    axes.fill_between(x, low, high, color=drawn.get_color(), alpha=0.2, linewidth=0)


def seed_band(axes: Axes, x: ArrayLike, curves: np.ndarray, **line: Any) -> None:
    """The mean of `curves`, (seeds, points), shaded from the lowest seed to the highest."""
    band(axes, x, curves.mean(axis=0), curves.min(axis=0), curves.max(axis=0), **line)


def log_scale(axes: Axes) -> None:
    """Make the y axis logarithmic, with plain numbers as labels. Call it after plotting."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)
    axes.yaxis.set_major_locator(LogLocator(subs=steps))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_locator(NullLocator())


def save_figures(charts: Mapping[str, Chart], folder: Path) -> dict[str, bytes]:
    """Write each as `folder`/figures/NAME.svg, and return the same bytes for `typeset`."""
    images = {f"{name}.svg": chart.render("svg") for name, chart in charts.items()}
    for name, image in images.items():
        write_atomically(folder / "figures" / name, image)
    return images


def typeset(template: Path, content: dict[str, Any], out: Path, files: dict[str, bytes]) -> None:
    """`write_pdf`, for a template that starts with `#import "style.typ": *`."""
    style = Path(__file__).with_name("style.typ")
    write_pdf(
        template, content, out, files | {style.name: style.read_bytes()}, folders(str(content))
    )
