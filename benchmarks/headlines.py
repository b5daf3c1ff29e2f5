"""The ratios that the project quotes, each between two contenders that ran in turn."""

from typing import NamedTuple

from benchmarks.bench import OURS, WARM
from benchmarks.peers import FLOAT32_JAX, TUNED_JAX
from benchmarks.race import TIMED


class Headline(NamedTuple):
    title: str
    part: str
    case: str
    numerator: str
    denominator: str
    at_least: float | None = None  # the goal, if there is one
    at_most: float | None = None


HEADLINES = [
    Headline("Digits, empty cache", "search", "digits", TUNED_JAX, OURS, at_least=2),
    Headline("Digits, warm cache", "search", "digits", TUNED_JAX + WARM, OURS + WARM),
    Headline("Digits, GridSearchCV", "search", "digits", "scikit-learn", OURS, at_least=12),
    Headline("MNIST, empty cache", "search", "mnist", TUNED_JAX, OURS, at_least=1.8),
    Headline("MNIST, peer in float32", "search", "mnist", FLOAT32_JAX, OURS),
    Headline("MNIST, warm cache", "search", "mnist", TUNED_JAX + WARM, OURS + WARM),
    Headline(
        "One network, small",
        "estimators",
        "small",
        OURS + WARM,
        "scikit-learn",
        at_most=1.6,
    ),
    Headline("Ten seeds, large", "estimators", "large", OURS + WARM, "scikit-learn", at_most=1),
    Headline("Python API, small", "api", "small", "python" + WARM, "command" + WARM, at_most=1.1),
    Headline("Python API, large", "api", "large", "python" + WARM, "command" + WARM, at_most=1.1),
    *(Headline(f"Racing, {case}", "race", case, "full", "race", at_least=2) for case in TIMED),
]
