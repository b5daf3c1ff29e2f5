"""Numbers, vectors and matrices of nodes, and what matrix notation does with their shapes."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jaxmlp.check.circuit import Node, total
from jaxmlp.check.language.expressions import Ref, Span
from jaxmlp.check.limits import Fault


class RangeFault(Fault):
    """An index takes a value that its array does not have."""


@dataclass(frozen=True)
class Tensor:
    """A vector is a column, and its transpose a matrix of one row."""

    axes: tuple[range, ...]  # an axis starts at 1 where a bias unit has no entry
    entries: dict[tuple[int, ...], Node]
    broadcasts: bool = False  # it comes from v[:, None], and so follows NumPy's rules

    @classmethod
    def of(cls, axes: Sequence[range], nodes: Iterable[Node]) -> "Tensor":
        return cls(tuple(axes), dict(zip(itertools.product(*axes), nodes, strict=True)))

    @classmethod
    def scalar(cls, node: Node) -> "Tensor":
        return cls((), {(): node})

    @property
    def nodes(self) -> list[Node]:
        return list(self.entries.values())

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes))

    @property
    def rows(self) -> list[list[Node]]:
        nodes, width = self.nodes, len(self.axes[-1]) if self.axes else 1
        return [nodes[start : start + width] for start in range(0, len(nodes), width)]

    def __str__(self) -> str:
        return shape_text(self.shape)

    def transposed(self) -> "Tensor":
        if self.broadcasts:
            return replace(Tensor.of(self.axes[::-1], self.nodes), broadcasts=True)
        if len(self.axes) < 2:
            return Tensor.of((range(1), *self.axes), self.nodes) if self.axes else self
        if self.shape[:-1] == (1,):
            return Tensor.of(self.axes[1:], self.nodes)
        axes = self.axes[::-1]
        return Tensor.of(axes, (self.entries[at[::-1]] for at in itertools.product(*axes)))

    def pick(self, indices: Sequence[int | Span], name: str) -> "Tensor":
        if node := self.entries.get(tuple(indices)):  # type: ignore[arg-type]
            return Tensor.scalar(node)
        if len(indices) == 1 and self.shape[:-1] == (1,) and indices[0] != 0:
            return self.transposed().pick(indices, name)
        ref = Ref(name, tuple(indices))
        if len(indices) > len(self.axes):
            count = f"{len(self.axes) or 'no'} {'index' if len(self.axes) < 2 else 'indices'}"
            raise Fault(f"{name} takes {count}, but {ref} has {len(indices)}.")
        chosen, axes = [], []
        for place, (axis, index) in enumerate(itertools.zip_longest(self.axes, indices)):
            index = Span() if index is None else index
            values = (Span(index, index + 1) if isinstance(index, int) else index).within(axis)
            if not values:
                which = ("first ", "second ", "third ", "fourth ")[place % 4] * (len(self.axes) > 1)
                why = " (unit 0 is the bias unit, which has no input)" * (index == 0)
                why += ", as indices count from 0" * (index == axis.stop and not axis.start)
                raise RangeFault(
                    f"{ref} is out of range: the {which}index of {name} runs from {axis[0]} to "
                    f"{axis[-1]}{why}."
                )
            chosen.append(values)
            if isinstance(index, Span):
                axes.append(axis if values == axis else range(len(values)))
        return Tensor.of(axes, (self.entries[at] for at in itertools.product(*chosen)))

    def spread(self, shape: tuple[int, ...], batched: bool = False) -> list[Node] | None:
        """The entries laid out in `shape`, if they fit it. A batch repeats a row or a column."""
        if len(self.entries) == 1:
            return self.nodes * math.prod(shape)
        if _squeezed(self.shape) == _squeezed(shape):
            return self.nodes
        if batched and len(shape) == 2 and self.shape in ((shape[1],), (1, shape[1])):
            return self.nodes * shape[0]
        if batched and len(shape) == 2 and self.shape == (shape[0], 1):
            return [node for node in self.nodes for _ in range(shape[1])]
        return None


def shape_text(shape: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, shape))}]" if shape else "a number"


def transpose_hint(first: tuple[int, ...], second: tuple[int, ...]) -> str:
    return " A transpose would mend it." * (len(first) == 2 and first == second[::-1])


def entrywise(
    function: Callable[..., Node], operands: Sequence[Tensor], sign: str, batched: bool = False
) -> Tensor:
    if not any(x.axes for x in operands):
        return Tensor.scalar(function(*(x.entries[()] for x in operands)))
    if any(x.broadcasts for x in operands):
        return _broadcast(function, operands, sign)
    widest = max(operands, key=lambda x: (len(x.entries), bool(x.axes), -len(x.axes), str(x.axes)))
    columns = []
    for x in operands:
        if (nodes := x.spread(widest.shape, batched)) is None:
            first, second = (y for y in operands if y is x or y is widest)
            hint = transpose_hint(first.shape, second.shape)
            if sign == "*" and not hint:
                hint = " For a product of matrices use @, and for one of two vectors outer(u, v)."
            raise Fault(
                f"the shapes {first} and {second} do not fit: {sign} works entry by entry.{hint}"
            )
        columns.append(nodes)
    return Tensor.of(widest.axes, map(function, *columns))


def column(x: Tensor) -> Tensor:
    if len(_squeezed(x.shape)) > 1:
        raise Fault(f"only a vector can be given a new axis, but the shape is {x}.")
    axis = max(x.axes, key=len, default=range(1))
    return replace(Tensor.of((axis, range(1)), x.nodes), broadcasts=True)


def _broadcast(function: Callable[..., Node], operands: Sequence[Tensor], sign: str) -> Tensor:
    """As in NumPy, a vector counts as a row, and a single row or column is repeated."""
    padded = [(range(1),) * (2 - len(x.axes)) + x.axes for x in operands]
    axes = [max((own[place] for own in padded), key=len) for place in (0, 1)]
    shape = tuple(map(len, axes))
    try:
        columns = [np.broadcast_to(np.reshape(np.array(x.nodes), x.shape), shape) for x in operands]
    except ValueError:
        shapes = " and ".join(map(str, operands))
        raise Fault(f"the shapes {shapes} do not fit: {sign} works entry by entry.") from None
    result = Tensor.of(axes, map(function, *(nodes.flat for nodes in columns)))
    return replace(result, broadcasts=1 in shape)


def outer(x: Tensor, y: Tensor) -> Tensor:
    if len(_squeezed(x.shape)) > 1 or len(_squeezed(y.shape)) > 1:
        raise Fault(f"outer takes two vectors, but the shapes are {x} and {y}.")
    axes = [max(z.axes, key=len, default=range(1)) for z in (x, y)]
    return Tensor.of(axes, (a * b for a in x.nodes for b in y.nodes))


def matmul(x: Tensor, y: Tensor) -> Tensor:
    if not _conform(x, y):
        mends = [
            f" A transpose of the {side} side would mend it."
            for side, pair in (("left", (x.transposed(), y)), ("right", (x, y.transposed())))
            if _conform(*pair)
        ]
        raise Fault(
            f"the shapes {x} and {y} do not fit in a product of matrices.{''.join(mends[:1])}"
        )
    if len(x.axes) < 2 and y.shape[:-1] == (1,) and len(x.entries) > 1:
        return outer(x, y)
    columns = list(zip(*y.rows, strict=True)) if len(y.axes) == 2 else [tuple(y.nodes)]
    sums = (total(map(operator.mul, row, column)) for row in x.rows for column in columns)
    return Tensor.of(x.axes[:-1] + y.axes[1:], sums)


def beside(x: Tensor, y: Tensor, sign: str) -> Tensor:
    """A product with a dot, or with no sign: of matrices if either side is one."""
    if len(x.entries) == 1 or len(y.entries) == 1:
        if x.axes and y.axes and _conform(x, y):
            return matmul(x, y)
    elif len(x.axes) > 1 or len(y.axes) > 1:
        return matmul(x, y)
    elif sign == "·":
        raise Fault(
            f"u · v between vectors, here of shapes {x} and {y}, could mean `u * v`, entry by "
            "entry, or `u @ v`, their dot product. Write one of those."
        )
    return entrywise(operator.mul, (x, y), "*")


def _conform(x: Tensor, y: Tensor) -> bool:
    if max(len(x.axes), len(y.axes)) > 2:
        return False
    column_by_row = len(x.axes) < 2 and y.shape[:-1] == (1,)
    return column_by_row or (x.shape or (1,))[-1] == (y.shape or (1,))[0]


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size > 1)
