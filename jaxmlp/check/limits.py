"""The limits that bound the work on a rule file, whatever it holds."""

from dataclasses import dataclass

from jaxmlp.errors import InputError

LAYER_SIZE = 10
FILE_CHARACTERS = 50_000
LINE_CHARACTERS = 2_000
EQUATIONS = 300
NESTING = 200  # levels of operations, with definitions written out
EXPONENT = 100
INDICES = 4
DIGITS = 40  # a number has at most this many on each side of its point
TERMS = 250_000  # visited while sums and definitions are written out
OPERATIONS = 20_000  # distinct ones, once they are

# Past these two a file is still judged: numerically, or with no search for swapped indices.
PROOF_WORK = 25_000_000
SWAP_TERMS = 150_000


class RuleError(InputError):
    """What makes a rule file unusable, and on which line."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line, self.cause = line, cause


class Exhausted(Exception):
    """A budget has run out."""


@dataclass
class Budget:
    """Work is counted, not timed, so that a file gets the same verdict on every machine."""

    left: int

    def spend(self, amount: int = 1) -> None:
        self.left -= amount
        if self.left < 0:
            raise Exhausted
