"""Writing out indices, sums, matrices and definitions as nodes of the circuit."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from jaxmlp.check import functions, limits
from jaxmlp.check.circuit import ONE, ZERO, Node, mark, number, total
from jaxmlp.check.language.expressions import (
    Apply,
    Choice,
    Equation,
    Expression,
    Index,
    Partial,
    Pick,
    Ref,
    Shift,
    Span,
    Sum,
)
from jaxmlp.check.limits import Budget, Exhausted, Fault, RuleError
from jaxmlp.check.slices import Binding, bind, overrides
from jaxmlp.check.tensors import RangeFault, Tensor, entrywise
from jaxmlp.errors import unknown

Key = TypeVar("Key")
IDENTITY = Apply("eye", ())  # an I, which takes its size from its neighbour


class OutOfRange(RuleError):
    """An index takes a value that its array does not have."""


class Unfinished(RuleError):
    """A formula needs something that is still to be written."""


@dataclass(frozen=True)
class Loose:
    """The label of a value that depends on which number an unbound letter stands for."""

    line: int
    letter: str
    read_as: int

    def __str__(self) -> str:
        return f"the index {self.letter} is neither on the left nor summed over"


class Unroller:
    """Evaluates formulas over the `given` values, and the `definitions` as they are needed."""

    def __init__(
        self,
        given: Mapping[str, Tensor],
        ranges: Mapping[str, range],
        definitions: Iterable[Equation],
        batched: bool = False,
        budget: Budget | None = None,
    ) -> None:
        self.given, self.ranges, self.batched = given, ranges, batched
        self.budget = budget or Budget(limits.TERMS)
        self.derivative: Callable[[Ref, Ref], Tensor] | None = None  # for those no line defines
        self.stated: dict[str, list[Equation]] = {}
        for equation in definitions:
            self.stated.setdefault(equation.target.name, []).append(equation)
        self.defined: dict[Ref, Tensor] = {}
        self.used: set[Equation] = set()
        self.overridden: dict[tuple[Equation, Equation], None] = {}  # the wide one, the narrow one
        self.chains: list[tuple[Equation, Binding, Tensor]] = []  # each a = b = c that was needed
        self._whole: dict[str, Tensor] = {}
        self._path: list[tuple[Ref, int]] = []  # the values being written out, and their lines
        self._depth = 0
        ends = [axis.stop for value in given.values() for axis in value.axes]
        self._beyond = max(ends, default=0) + 1  # an index that no array has, even less one

    def equation(self, equation: Equation, binding: Binding) -> Tensor:
        """The right side of `equation`. A loose letter is read as its first value."""
        with self.within(equation):
            if not equation.loose:
                value = self.value(equation.value, binding)
                if equation.steps:
                    self.chains.append((equation, binding, value))
                return value
            letter, *others = equation.loose
            readings = self._in_range(
                lambda at: self.value(equation.value, {**binding, letter: at}),
                () if others else range(self._beyond),
            )
            if others:
                raise Fault(f"the index {others[0]} is neither on the left nor summed over.")
            first, value = next(iter(readings.items()))
            if equation.steps:
                self.chains.append((equation, {**binding, letter: first}, value))
            if len(readings) == 1:
                return value
            label = Loose(equation.line, letter, first)
            return Tensor.of(value.axes, (Node("mark", node, label=label) for node in value.nodes))

    @contextmanager
    def within(self, equation: Equation) -> Iterator[None]:
        """Blame `equation` for what goes wrong."""
        line, depth = equation.line, self._depth
        self._path.append((equation.target, line))
        try:
            yield
        except Fault as error:
            kind = OutOfRange if isinstance(error, RangeFault) else RuleError
            raise kind(line, str(error)) from None
        except RecursionError:
            raise RuleError(line, f"the nesting is deeper than {limits.NESTING} levels.") from None
        except Exhausted:
            cause = f"written out, the file passes the limit of {limits.TERMS:,} terms."
            raise RuleError(line, f"{cause} Use fewer sums or smaller sizes.") from None
        finally:
            self._path.pop()
            self._depth = depth

    def governing(self, equations: Sequence[Equation], entry: Sequence[int]) -> list[Equation]:
        """The equations that state `entry`. One for a slice overrides one for more than that."""
        matching = [equation for equation in equations if bind(equation.target, entry) is not None]
        if len(matching) < 2:
            return matching
        self.budget.spend(len(equations) + 4 * len(matching) ** 2)
        pairs = [
            (wide, narrow) for wide in matching for narrow in matching if overrides(narrow, wide)
        ]
        self.overridden |= dict.fromkeys(pairs)
        return [equation for equation in matching if all(equation is not wide for wide, _ in pairs)]

    def value(self, expression: Expression, binding: Binding) -> Tensor:
        if self._depth > limits.NESTING:
            raise Fault(
                f"with definitions written out, the nesting is deeper than {limits.NESTING} levels."
            )
        self.budget.spend()
        self._depth += 1
        try:
            value = self._value(expression, binding)
        finally:
            self._depth -= 1
        self.budget.spend(len(value.entries) - 1)
        return value

    def whole(self, name: str) -> Tensor:
        """A defined name, for every value of its indices at which its formula has a value."""
        if not (count := len(self.stated[name][0].target.indices)):
            return self._entry(Ref(name))
        if name not in self._whole:
            candidates = itertools.product(range(self._beyond + 1), repeat=count)
            found = self._in_range(lambda at: self._entry(Ref(name, at)), candidates)
            axes = [range(min(values), max(values) + 1) for values in zip(*found, strict=True)]
            inner = {value.axes for value in found.values()}
            boxed = list(found) == list(itertools.product(*axes)) and len(inner) == 1
            if not boxed or any(self._beyond in axis for axis in axes):
                raise Fault(f"the shape of {name} does not follow from the lines that define it.")
            nodes = (node for value in found.values() for node in value.nodes)
            self._whole[name] = Tensor.of([*axes, *inner.pop()], nodes)
        return self._whole[name]

    def read(self, ref: Ref, indices: tuple[int | Span, ...]) -> Tensor:
        if ref.name not in self.stated and ref.name in self.given:
            return self.given[ref.name].pick(indices, ref.name) if indices else self.given[ref.name]
        lines = self.stated.get(ref.name, [])
        count = len(lines[0].target.indices) if lines else 0
        if ref.name == "delta" and len(indices) == 2 and count < 2 and self._kronecker(count):
            return Tensor.scalar(ONE if indices[0] == indices[1] else ZERO)
        if not lines:
            raise Fault(str(unknown("name", ref.name, [*self.given, *self.stated])))
        if len(indices) < count or any(isinstance(index, Span) for index in indices[:count]):
            return self.whole(ref.name).pick(indices, ref.name)
        value = self._entry(Ref(ref.name, indices[:count]))
        if len(indices) == count:
            return value
        if count and not value.axes:
            raise Fault(f"{ref} has more indices than line {lines[0].line} gives {ref.name}.")
        return value.pick(indices[count:], ref.name)

    def _kronecker(self, count: int) -> bool:
        """Whether delta[m,n] cannot be an entry of a delta that the file defines."""
        return "delta" not in self.stated or count == 1 or len(self.whole("delta").axes) < 2

    def _value(self, expression: Expression, binding: Binding) -> Tensor:
        match expression:
            case Ref(_, indices):
                return self.read(expression, _numbers(indices, binding))
            case Apply("+" | "-" | "*" as sign, operands) if IDENTITY in operands:
                other = self.value(operands[operands[0] == IDENTITY], binding)
                eye = Apply("eye", (Fraction((other.shape or (1,))[0]),))
                sized = tuple(eye if operand == IDENTITY else operand for operand in operands)
                return self.value(Apply(sign, sized), binding)
            case Apply(name, (argument,)) if f"{name}()" in self.stated:
                self.used.add(function := self.stated[f"{name}()"][0])
                return self.value(function.applied(function.value, argument), binding)
            case Apply(name, operands):
                values = [self.value(operand, binding) for operand in operands]
                if name in ("@", "dot", "·", "beside", "outer", "⊗"):
                    self.budget.spend(max(len(value.entries) for value in values))
                site = (self._path[-1][1], id(expression))
                return functions.apply(name, values, site, self.batched)
            case Fraction():
                return Tensor.scalar(number(expression))
            case Pick(value, indices):
                return self.value(value, binding).pick(_numbers(indices, binding), "(...)")
            case Sum():
                return entrywise(lambda *nodes: total(nodes), self._terms(expression, binding), "+")
            case Choice(left, comparison, right, then, otherwise):
                holds = getattr(operator, comparison)(*_numbers((left, right), binding))
                return self.value(then if holds else otherwise, binding)
            case Partial(of, by) if expression.ref.name not in self.stated:
                if self.derivative is None:
                    cause = f"it needs {expression.ref.name}, which no line works out."
                    raise Unfinished(self._path[-1][1], cause)
                of, by = (Ref(ref.name, _numbers(ref.indices, binding)) for ref in (of, by))
                return self.derivative(of, by)
            case Partial():
                return self.value(expression.ref, binding)
        raise Unfinished(self._path[-1][1], "the ... is still to be filled in.")

    def _terms(self, sum_: Sum, binding: Binding) -> list[Tensor]:
        def term(at: int) -> Tensor:
            return self.value(sum_.term, {**binding, sum_.letter: at})

        if sum_.over is None:
            terms = self._in_range(term, range(self._beyond + 1))
            if self._beyond in terms:
                raise Fault(f"no array in the sum tells the range of {sum_.letter}.")
            return list(terms.values())
        over = sum_.over
        if isinstance(over, str) and over not in self.ranges:
            if over not in self.given and over not in self.stated:
                raise Fault(str(unknown("range", over, [*self.ranges, "range(3)"])))
            over = (self.read(Ref(over), ()).axes or (range(1),))[0]
        values = self.ranges[over] if isinstance(over, str) else over
        self.budget.spend(max(values.stop - values.start, 0))
        return [term(at) for at in values]

    def _in_range(self, value: Callable[[Key], Tensor], keys: Iterable[Key]) -> dict[Key, Tensor]:
        """The values at those keys that leave no index out of range. There must be one."""
        found, errors = {}, []
        for key in keys:
            self.budget.spend()
            try:
                found[key] = value(key)
            except (RangeFault, OutOfRange) as error:
                self.budget.spend(10)  # a failure costs more than a term
                errors.append(error.with_traceback(None))
        if errors and not found:
            raise errors[0]
        return found

    def _entry(self, entry: Ref) -> Tensor:
        if entry in self.defined:
            if self.defined[entry] is _PENDING:
                raise Fault(f"{entry} is defined in terms of itself.")
            return self.defined[entry]
        at: Any = entry.indices
        found = self.governing(self.stated[entry.name], at) if min(at, default=0) >= 0 else []
        if not found:
            raise RangeFault(f"{entry} is out of range: no line defines it.")
        if len(found) > 1:
            raise RuleError(found[1].line, f"line {found[0].line} defines {entry} too.")
        self.defined[entry] = _PENDING
        try:
            value = self.equation(found[0], bind(found[0].target, at) or {})
        finally:
            del self.defined[entry]
        self.used.add(found[0])
        marked = (mark(node, Ref(entry.name, at + rest)) for rest, node in value.entries.items())
        self.defined[entry] = replace(value, entries=dict(zip(value.entries, marked, strict=True)))
        return self.defined[entry]


_PENDING = Tensor.scalar(ZERO)


def _numbers(indices: Sequence[Index], binding: Binding) -> tuple[Any, ...]:
    def value(index: Index) -> Any:
        if isinstance(index, Shift):
            return value(index.left) + value(index.right) * (1 if index.sign == "+" else -1)
        if isinstance(index, str) and index not in binding:
            raise Fault(f"the index {index} is neither on the left nor summed over.")
        return binding[index] if isinstance(index, str) else index

    return tuple(map(value, indices))
