"""The largest input that is read."""

from jaxmlp.errors import InputError

ROWS = 50_000_000
COLUMNS = 100_000
CLASSES = 10_000
LINE_CHARACTERS = 10_000_000
# A compressed file may unpack to this many bytes, or to this many times its size if that is more.
UNPACKED_BYTES = 512 * 2**20
UNPACKED_RATIO = 50
# The rectangle around a table's cells may hold this many, or this many for each cell written.
SPARSE_CELLS = 10_000_000
SPARSE_RATIO = 20
BLANK_ROWS = 1_100_000  # more than a sheet has; or SPARSE_RATIO for each row that is not blank


def require_within(found: int, limit: int, what: str, origin: object) -> None:
    if found > limit:
        raise InputError(f"{origin} has {found:,} {what}. The limit is {limit:,}.")


def require_compact(rows: int, columns: int, cells: int, farthest: str) -> None:
    """Refuse a table that one far cell would stretch into a huge, empty grid."""
    if rows * columns > max(SPARSE_CELLS, SPARSE_RATIO * cells):
        raise InputError(
            f"{farthest} lies far outside the table, and stretches it to {rows:,} rows by "
            f"{columns:,} columns. The limit for a nearly empty table is {SPARSE_CELLS:,} cells. "
            "Delete that cell."
        )
