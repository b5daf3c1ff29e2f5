"""Every axis, declared once. The command, the estimators, the planner and the loop read this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from jaxmlp.config import parsing
from jaxmlp.config.parsing import Custom, Parser, among, or_code, or_words, spell

ACTIVATION_NAMES = ("sigmoid", "tanh", "relu", "leaky_relu", "gelu", "silu")
LOSS_NAMES = ("cross_entropy", "squared", "absolute", "poisson")


class Role(Enum):
    """Where an axis takes effect, which decides what its values can share."""

    STATIC = auto()  # compiled into the program
    TRACED = auto()  # an input of the program, so its values share a pack
    OPTIONAL = auto()  # likewise, but None in a program where it is 0 throughout
    INITIAL = auto()  # in the first weights only
    FEED = auto()  # in the rows and rates that a pack is fed, so its values share a program


class Axis(NamedTuple):
    default: Any
    parse: Parser
    role: Role
    example: str  # for the command's help; empty where only Python can give a value
    help: str
    applies: Callable[["Config"], bool]
    needs: str  # what `applies` asks, in words


class Condition(NamedTuple):
    """Where an axis has an effect."""

    holds: Callable[["Config"], bool]
    needs: str  # the same in words


ALWAYS = Condition(lambda config: True, "")
HAS_LAYERS = Condition(
    lambda config: not _is_complete(config.network),
    "a network other than a Flax module",
)
BUILT_IN = Condition(
    lambda config: config.network is None or getattr(config.network.code, "is_built_in", False),
    "the built-in network",
)
EMBEDS = Condition(
    lambda config: BUILT_IN.holds(config) and config.embedding != "none",
    "embedding=periodic",
)
SCALES = Condition(lambda config: BUILT_IN.holds(config) and config.input_scale, "input_scale=true")
TAKES_RATE = Condition(
    lambda config: not _is_complete(config.optimizer),
    "an optimiser that is a name, or a function of the rate such as optax.lion",
)
NAMED = Condition(lambda config: isinstance(config.optimizer, str), "a built-in optimiser")
ADAPTIVE = Condition(lambda config: config.optimizer in ("adam", "muon"), "adam or muon")
MUON = Condition(lambda config: config.optimizer == "muon", "optimizer=muon")


def _is_complete(value: Any) -> bool:
    return isinstance(value, Custom) and value.is_complete


def axis(
    default: Any, parse: Parser, role: Role, example: str, help: str, only: Condition = ALWAYS
) -> Any:
    return field(
        default=default, metadata={"axis": Axis(default, parse, role, example, help, *only)}
    )


_optimizer = or_code(
    among("adam", "sgd", "muon"),
    "a name, an Optax optimiser, or a function from the rate to one",
    lambda code: callable(code) or hasattr(code, "update"),
)
_network = or_code(
    or_words(among("mlp"), mlp=None),
    "a Flax Linen module (an instance) or a jaxmlp.Network",
    lambda code: hasattr(code, "apply") and not isinstance(code, type),
)


@dataclass(frozen=True, repr=False)
class Config:
    """How one network is built and trained. Every field can be an axis of a grid.

    Values may also be text, as on the command line: `Config(hidden="128x64", epochs="10")`.
    `epochs`, `batch_size` and `loss` are by default None, which suits them to the data.
    """

    # fmt: off
    hidden: tuple[int, ...] = axis(
        (128,), parsing.widths, Role.STATIC, "64,128x128", "the hidden layers' widths", HAS_LAYERS)
    activation: str = axis(
        "relu", among(*ACTIVATION_NAMES), Role.TRACED,
        "relu,tanh", "also sigmoid, leaky_relu, gelu, silu", HAS_LAYERS)
    learning_rate: float = axis(
        0.003, parsing.positive, Role.TRACED, "1e-3,1e-2", "the peak rate", TAKES_RATE)
    epochs: int | None = axis(
        None, or_words(parsing.count, auto=None), Role.FEED,
        "10,20", "shorter budgets reuse longer ones' work")
    batch_size: int | Literal["full"] | None = axis(
        None, or_words(parsing.whole_number, auto=None, full="full"), Role.STATIC,
        "128,full", "rows in a step")
    optimizer: Any = axis(
        "adam", _optimizer, Role.STATIC, "adam,muon", "AdamW or Muon; also sgd, with momentum")
    momentum: float = axis(
        0.9, parsing.fraction, Role.TRACED,
        "0,0.9", "SGD's and Muon's, or Adam's first decay rate", NAMED)
    schedule: str = axis(
        "linear", among("linear", "cosine", "constant"), Role.FEED,
        "linear,cosine", "of the rate; also constant", TAKES_RATE)
    weight_decay: float = axis(
        0.0, parsing.non_negative, Role.TRACED, "0,0.05", "on weights, not biases", NAMED)
    dropout: float = axis(
        0.0, parsing.fraction, Role.OPTIONAL, "0,0.2", "on hidden units", HAS_LAYERS)
    input_noise: float = axis(
        0.0, parsing.non_negative, Role.OPTIONAL, "0,0.25", "its deviation, on scaled inputs")
    label_smoothing: float = axis(
        0.0, parsing.fraction, Role.TRACED, "0,0.1", "for classification")
    patience: int | None = axis(
        None, or_words(parsing.whole_number, none=None), Role.TRACED,
        "none,5", "stop after N epochs without gain")
    loss: str | None = axis(
        None, or_words(among(*LOSS_NAMES), auto=None), Role.STATIC,
        "squared,absolute", "also poisson, cross_entropy; by default the metric's")
    beta2: float = axis(
        0.999, parsing.fraction, Role.TRACED, "0.95,0.999", "Adam's second decay rate", ADAPTIVE)
    muon_rate: float = axis(
        0.02, parsing.positive, Role.TRACED, "0.01,0.03", "Muon's rate, on hidden matrices", MUON)
    normalization: str = axis(
        "none", among("none", "layer"), Role.STATIC, "none,layer", "of hidden layers", BUILT_IN)
    residual: bool = axis(
        False, parsing.boolean, Role.STATIC,
        "false,true", "skip connections between hidden layers", BUILT_IN)
    numbers: str = axis(
        "standard", among("standard", "quantile"), Role.FEED,
        "standard,quantile", "how numeric features are scaled")
    embedding: str = axis(
        "none", among("none", "periodic"), Role.STATIC,
        "none,periodic", "of each numeric feature", BUILT_IN)
    embedding_size: int = axis(
        4, parsing.count, Role.STATIC, "4,8", "waves for each numeric feature", EMBEDS)
    embedding_scale: float = axis(
        0.3, parsing.positive, Role.INITIAL, "0.1,1", "the first frequencies' deviation", EMBEDS)
    input_scale: bool = axis(
        False, parsing.boolean, Role.STATIC, "false,true", "learn a scale for each input", BUILT_IN)
    input_sparsity: float = axis(
        0.0, parsing.non_negative, Role.OPTIONAL, "0,0.2", "pulls those scales to 0", SCALES)
    network: Any = axis(
        None, _network, Role.STATIC, "", "a Flax module or a Network, in place of the MLP")
    # fmt: on

    def __post_init__(self) -> None:
        for name, declared in AXES.items():
            if (value := getattr(self, name)) is not declared.default:
                object.__setattr__(self, name, declared.parse(name, value))

    def __repr__(self) -> str:
        changed = (f"{name}={getattr(self, name)!r}" for name in self.changed())
        return f"Config({', '.join(changed)})"

    def changed(self) -> list[str]:
        """The axes that are not at their defaults."""
        return [name for name, axis in AXES.items() if getattr(self, name) != axis.default]

    def order(self) -> tuple[Any, ...]:
        """The key of the canonical order, which does not depend on how a grid was written."""
        return tuple(
            (type(value).__name__, value.name if isinstance(value, Custom) else value)
            for value in vars(self).values()
        )

    def to_dict(self) -> dict[str, Any]:
        """The fields as files hold them, with only the name of a user's own code."""
        return {
            name: {"custom": value.name, "complete": value.is_complete}
            if isinstance(value, Custom)
            else value
            for name, value in vars(self).items()
        }


AXES: dict[str, Axis] = {entry.name: entry.metadata["axis"] for entry in fields(Config)}


def axes_with(*roles: Role) -> tuple[str, ...]:
    return tuple(name for name, axis in AXES.items() if axis.role in roles)


@lru_cache(maxsize=1 << 14)
def without(config: Config, names: tuple[str, ...]) -> Config:
    """`config` with these axes at their defaults."""
    return replace(config, **{name: AXES[name].default for name in names})


def applicable(config: Config) -> Config:
    """`config` without the values that change nothing, such as Muon's rate under Adam."""
    idle = tuple(name for name in config.changed() if not AXES[name].applies(config))
    return without(config, idle) if idle else config


def varying(configs: Iterable[Mapping[str, Any]]) -> list[str]:
    """The axes on which these configurations, given as dicts, differ."""
    configs = list(configs)
    return [axis for axis in AXES if len({spell(config[axis]) for config in configs}) > 1]
