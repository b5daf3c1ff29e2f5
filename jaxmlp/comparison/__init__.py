"""Paired comparisons of a run with other runs, or with any method's predictions.

sheets    a table of predictions, matched to a run's test rows
testing   `compare`
results   what it found, as text, JSON, Markdown or LaTeX
"""

from jaxmlp.comparison.results import Comparison, Comparisons
from jaxmlp.comparison.testing import compare

__all__ = ["Comparison", "Comparisons", "compare"]
