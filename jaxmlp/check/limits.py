"""The limits that bound the work on a rule file or a network file, whatever it holds."""

from dataclasses import dataclass

from jaxmlp.errors import InputError

FILE_CHARACTERS = 50_000
LINE_CHARACTERS = 2_000
EQUATIONS = 300
NESTING = 200  # levels of operations, with definitions written out
EXPONENT = 100
INDICES = 4
DIGITS = 40  # a number has at most this many on each side of its point
BITS = 4_000  # of a number that arithmetic on numbers gives
TERMS = 250_000  # visited while sums, matrices and definitions are written out
OPERATIONS = 20_000  # distinct ones, once they are
FUNCTIONS = 2_000  # distinct exponentials, logarithms and roots, which cost the most

LAYER_SIZE = 10  # of a ready network
AXIS = 16  # of a declared array
DECLARED = 1_000  # numbers in all of a network's inputs, targets and weights
NETWORK_OPERATIONS = 6_000

# Past these two a file is still judged: numerically, or with no search for a small repair.
PROOF_WORK = 300_000
REPAIR_TERMS = 30_000


class RuleError(InputError):
    """What makes a file unusable, and on which line."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line, self.cause = line, cause


class Fault(Exception):
    """What is wrong with a formula. Whoever knows its line makes a RuleError of it."""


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
