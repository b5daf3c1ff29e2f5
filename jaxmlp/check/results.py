"""What a check of rules finds. `dataclasses.asdict` of these is the command's JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Verdict = Literal["right", "incomplete", "wrong", "unusable"]  # from best to worst
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Slip:
    name: str
    explanation: str


@dataclass(frozen=True)
class Counterexample:
    """A network on which a rule gives one weight the wrong new value."""

    given: dict[str, Any]  # alpha, and each input, target and array of weights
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
    follows_from: list[int] = field(default_factory=list)  # it is right, given these lines


@dataclass(frozen=True)
class Mistake:
    """A wrong intermediate, given which some wrong rules are right."""

    line: int
    name: str


@dataclass(frozen=True)
class Remark:
    """What else there is to say of a line. Only a note leaves a file right."""

    line: int
    kind: Literal["note", "unused", "unfinished", "unequal"]
    text: str


@dataclass(frozen=True)
class FileVerdict:
    file: str
    verdict: Verdict
    rules: list[RuleVerdict] = field(default_factory=list)
    error: str | None = None
    missing: list[str] = field(default_factory=list)  # weights with no rule
    mistakes: list[Mistake] = field(default_factory=list)  # the first comes first
    remarks: list[Remark] = field(default_factory=list)
