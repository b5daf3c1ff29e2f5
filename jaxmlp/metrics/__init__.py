"""Metrics: functions of predictions, truth and weights."""

from jaxmlp.metrics.metric import (
    METRICS,
    Metric,
    MetricFunction,
    find_metric,
    metrics_like,
    rarer_class,
)

__all__ = [
    "METRICS",
    "Metric",
    "MetricFunction",
    "find_metric",
    "metrics_like",
    "rarer_class",
]
