"""One training configuration, and grids of them. Nothing here imports NumPy or JAX.

parsing     a user's value or text becomes a checked value
axes        `Config`: every axis, declared once
grids       combinations and samples of the axes' values
"""

from jaxmlp.config.axes import AXES, Config, Role, applicable, axes_with, varying, without
from jaxmlp.config.grids import LARGEST_GRID, grid, read_axes
from jaxmlp.config.parsing import Custom, positive, spell, whole_number

__all__ = [
    "AXES", "LARGEST_GRID", "Config", "Custom", "Role", "applicable", "axes_with", "grid",
    "positive", "read_axes", "spell", "varying", "whole_number", "without",
]  # fmt: skip
