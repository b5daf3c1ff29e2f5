"""MLP searches with honest error bars, and a checker for hand-derived backpropagation.

Names load on first use, so that importing the package, or asking the command for help, is instant.
"""

import sys
from contextlib import nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any

from jaxmlp import forks as forks  # it must see every fork, from the start
from jaxmlp.collector import lasting_objects

if TYPE_CHECKING:
    from jaxmlp.api.result import SearchResult
    from jaxmlp.api.run import run
    from jaxmlp.api.search import search
    from jaxmlp.check.gradebook import check_rules
    from jaxmlp.check.gradient import check_gradient
    from jaxmlp.comparison import compare
    from jaxmlp.config import Config, grid
    from jaxmlp.data import read
    from jaxmlp.errors import DivergedError, InputError
    from jaxmlp.metrics import Metric
    from jaxmlp.models.ensemble import Ensemble, load
    from jaxmlp.models.fitting import fit
    from jaxmlp.nets.backprop import backpropagate
    from jaxmlp.nets.losses import Loss
    from jaxmlp.nets.network import Network
    from jaxmlp.stats import confidence_interval, majority_vote_error

_HOMES = {
    "check.gradebook": ["check_rules"],
    "check.gradient": ["check_gradient"],
    "comparison": ["compare"],
    "config": ["Config", "grid"],
    "data": ["read"],
    "errors": ["DivergedError", "InputError"],
    "metrics": ["Metric"],
    "models.ensemble": ["Ensemble", "load"],
    "models.fitting": ["fit"],
    "nets.backprop": ["backpropagate"],
    "nets.losses": ["Loss"],
    "nets.network": ["Network"],
    "api.run": ["run"],
    "api.result": ["SearchResult"],
    "api.search": ["search"],
    "stats": ["confidence_interval", "majority_vote_error"],
}
__all__ = [
    "Config", "DivergedError", "Ensemble", "InputError", "Loss", "Metric", "Network",
    "SearchResult", "backpropagate", "check_gradient", "check_rules", "compare",
    "confidence_interval", "fit", "grid", "load", "majority_vote_error", "read", "run", "search",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            home = f"jaxmlp.{module}"
            with nullcontext() if home in sys.modules else lasting_objects():
                return getattr(import_module(home), name)
    raise AttributeError(f"module 'jaxmlp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
