"""Intervals, paired tests, ties and voting: arrays in, numbers out."""

from jaxmlp.stats.estimates import Estimate, Sample, mean_of
from jaxmlp.stats.intervals import score_interval, wilson_interval
from jaxmlp.stats.paired import Difference, difference, tied_with_best
from jaxmlp.stats.seeds import LEVEL, Interval, beaten, confidence_interval
from jaxmlp.stats.voting import majority_vote_error

__all__ = [
    "LEVEL",
    "Difference",
    "Estimate",
    "Interval",
    "Sample",
    "beaten",
    "confidence_interval",
    "difference",
    "majority_vote_error",
    "mean_of",
    "score_interval",
    "tied_with_best",
    "wilson_interval",
]
