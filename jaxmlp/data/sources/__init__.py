"""A file, a frame or a pair as one `Table` of cells, or as `Arrays` of numbers.

A text file or a sheet becomes a `grid`; `layout` and `header` find the table in it. Only a table
loads pandas and Arrow.
"""

from jaxmlp.data.sources.files import suffix

__all__ = ["suffix"]
