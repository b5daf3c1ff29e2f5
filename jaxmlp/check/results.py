"""What a check of rules finds. `dataclasses.asdict` of these is the command's JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Slip:
    name: str
    explanation: str


@dataclass(frozen=True)
class Counterexample:
    """A network on which a rule gives one weight the wrong new value."""

    given: dict[str, Any]  # alpha, O0, the target, a0 from column 1, and a1
    weight: str
    found: float  # by the rule; not finite where the rule has no value
    expected: float  # by gradient descent
    difference: float  # still accurate when the two round to the same float


@dataclass(frozen=True)
class RuleVerdict:
    line: int
    rule: str
    verdict: Literal["right", "wrong"]
    method: Literal["proved", "numerical"]
    weights: list[str]
    wrong_weights: list[str] = field(default_factory=list)
    slips: list[Slip] = field(default_factory=list)
    counterexample: Counterexample | None = None
    note: str | None = None


@dataclass(frozen=True)
class FileVerdict:
    file: str
    verdict: Literal["right", "wrong", "unusable"]
    rules: list[RuleVerdict] = field(default_factory=list)
    error: str | None = None
