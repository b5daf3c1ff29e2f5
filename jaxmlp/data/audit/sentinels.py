"""Numbers such as -999 that stand for "missing"."""

import re

import numpy as np

_NINES = re.compile(r"-?(9{2,}[6-8]?(\.9+)?|8{3,}|7{3,})|-9")
_MOST_CODES = 3  # at each end, as in 997, 998 and 999


def find_sentinels(column: np.ndarray) -> tuple[float, ...]:
    """The repeated values that stand far outside the rest."""
    if column.dtype.kind not in "iuf":
        return ()
    column = np.ascontiguousarray(column)
    ends = float(np.fmin.reduce(column)), float(np.fmax.reduce(column))
    if not any(_could_be(end) and np.count_nonzero(column == end) > 1 for end in ends):
        return ()
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    values = values.astype(np.float64)
    found: list[float] = []
    for _ in range(2):  # the codes at one end may hide those at the other
        for side in (slice(None), slice(None, None, -1)):
            size = _outer_codes(values[side], counts[side])
            found += values[side][:size].tolist()
            values, counts = values[side][size:][side], counts[side][size:][side]
    return tuple(sorted(found))


def _could_be(value: float) -> bool:
    return (abs(value) >= 9 or value in (-1, 0)) and (value.is_integer() or _are_nines(value))


def _are_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.10g}"))


def _outer_codes(values: np.ndarray, counts: np.ndarray) -> int:
    """How many of the first values are codes."""
    for size in range(min(_MOST_CODES, len(values) - 2), 0, -1):
        codes, rest = values[:size].tolist(), values[size:]
        if counts[:size].min() < 2 or not all(map(_could_be, codes)):
            continue
        nines, many = all(map(_are_nines, codes)), len(rest) > 10
        # The other end may have codes too, so the rest's width is taken without its last values.
        width = abs(rest[-1 - _MOST_CODES * (len(rest) > 20)] - rest[0])
        gap, lone = abs(rest[0] - codes[-1]), size == 1 and counts[0] > 2
        if nines and gap > (width if many else 5 * width):
            return size
        if lone and codes[0] < codes[0] / 4 < rest[0]:  # negative, where the rest hardly are
            return int(gap > 10 * np.median(np.diff(rest[:11])) or (nines and many))
        if lone and many and gap > 3 * width:
            return size
    return 0
