"""A text file as a grid."""

import codecs
import csv
import io
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jaxmlp.data import limits
from jaxmlp.data.options import Options
from jaxmlp.data.sources.cells import is_value
from jaxmlp.data.sources.files import read_bytes
from jaxmlp.data.sources.grid import HEAD, Grid, trimmed
from jaxmlp.data.sources.separator import NAMES, find_separator, records, stated_separator
from jaxmlp.errors import InputError
from jaxmlp.formulas import unprotect

_HEAD_CHARACTERS = 1_000_000
_COMMENT = re.compile(r"(#+|%|//)[ \t]")
_LIBSVM = re.compile(r"[-+.,\d]+(\s+(qid|\d+):[-+.\deE]+)+\s*(#.*)?")
_CLOCKS = re.compile(r"\S+(\s+\d\d?:\d\d)+")


def read_text(path: Path, options: Options) -> Grid:
    content = read_bytes(path)
    breaks = content.count(b"\n")
    limits.require_within(breaks, limits.ROWS, "lines", path)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    encoding = options.encoding
    try:
        encoding = codecs.lookup(encoding).name
        encoding = json.detect_encoding(content) if encoding == "utf-8" else encoding  # by its BOM
        text, has_apostrophes = _Text(content, encoding, path), b"'" in content
        del content
        head = text.head()
        comments = list(itertools.takewhile(_COMMENT.match, head[:-1]))
        head = head[len(comments) :]
        _refuse_libsvm(head, path)
        if options.separator:
            separator = stated_separator(options.separator)
        else:
            separator = find_separator(head, options.decimal or options.usual_decimal, path.name)
        text.comments = _without_comments(comments, head, separator)
        grid = text.split_quickly(separator, breaks) or text.split(separator)
    except LookupError as error:
        raise InputError(f"Unknown text encoding {encoding!r}. Try cp1252 or utf-16.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. If it is a table, name its encoding with --encoding, "
            "such as cp1252 or utf-16."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from error
    if has_apostrophes:
        grid.columns = [_unprotected(column) for column in grid.columns]
    grid.form = f"separated by {NAMES.get(separator, repr(separator))}"
    return grid


@dataclass
class _Text:
    content: bytes
    encoding: str
    path: Path
    comments: tuple[str, ...] = ()  # what stands in for the first lines

    def lines(self) -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(self.content), self.encoding, newline="")
        for number in itertools.count():
            line = stream.readline(limits.LINE_CHARACTERS + 1)
            if not line:
                return
            if len(line) > limits.LINE_CHARACTERS:
                raise InputError(
                    f"Line {number + 1:,} of {self.path} is longer than the limit, "
                    f"{limits.LINE_CHARACTERS:,} characters."
                )
            yield self.comments[number] if number < len(self.comments) else line

    def head(self) -> list[str]:
        """The first lines: fewer if they are long."""
        head, size = [], 0
        for line in itertools.islice(self.lines(), HEAD):
            head.append(line)
            size += len(line)
            if size > _HEAD_CHARACTERS and len(head) >= 10:
                break
        return head

    def split(self, separator: str) -> Grid:
        """Split any file. Loose quoting passes, unless a quote may have swallowed the next row."""
        reader = records(self.lines(), separator, strict=True)
        try:
            return Grid.from_rows(reader, self.path.name)
        except csv.Error as error:
            fault = f"a quote before the end of line {reader.line_num} is not closed ({error})"
        reader = records(itertools.chain(self.lines(), ["\n"]), separator)
        if sum(1 for _ in reader) != reader.line_num:
            raise csv.Error(fault)
        return Grid.from_rows(records(self.lines(), separator), self.path.name)

    def split_quickly(self, separator: str, breaks: int) -> Grid | None:
        """Split a long file with Arrow if, below its head, each line is a row of one length."""
        content, encoding = self.content, self.encoding.removesuffix("-sig")
        padded_quote = re.escape(separator).encode() + b' +"'  # which Arrow takes for text
        if separator == " " or not separator.isascii() or breaks < 2 * HEAD:
            return None
        if b'"' in content and b' "' in content and re.search(padded_quote, content):
            return None
        rows = list(records(itertools.islice(self.lines(), HEAD + 1), separator))
        if len(rows) <= HEAD or encoding.startswith(("utf-16", "utf-32")):
            return None
        names = [str(index) for index in range(len(rows[HEAD]))]
        head = Grid.from_rows(rows[:HEAD], self.path.name)
        if (len(head.lengths), len(head.columns)) != (HEAD, len(names)):
            return None
        try:
            body = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=HEAD, encoding=encoding, block_size=1 << 23
                ),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ).columns
        except pa.ArrowInvalid:
            return None
        tail = content[-HEAD:]
        lines = breaks + 1 - tail.count(b"\n", len(tail.rstrip(b"\r\n")))
        if HEAD + len(body[0]) != lines:
            return None
        del content, self.content  # as large as the table, and no longer needed
        columns = [
            pa.chunked_array([*top.chunks, *map(trimmed, body.pop(0).chunks)])
            for top in head.columns
        ]
        return Grid(columns, np.concatenate([head.lengths, np.full(lines - HEAD, len(names))]))


def _without_comments(comments: list[str], below: list[str], separator: str) -> tuple[str, ...]:
    """Empty lines for those that start with "# ". The last may be the header, as numpy writes it
    or with a first name such as "# of rooms"."""
    blanks = ["\n"] * len(comments)
    first: list[str] = next((row for row in records(below, separator) if any(row)), [])
    if not comments or (separator == " " and not any(map(is_value, first))):
        return tuple(blanks)
    whole: list[str] = next(records(comments[-1:], separator))
    line = _COMMENT.sub("", comments[-1], count=1)
    bare: list[str] = next(records([line], separator), [])
    readings = [bare, re.findall(r"[^\s,;]+", line)] * any(map(is_value, first))
    for names in [*readings, whole] if all(map(is_value, first)) else [whole, *readings]:
        if len(names) == len(first):
            quoted = ('"' + name.replace('"', '""') + '"' for name in names)
            return *blanks[1:], separator.join(quoted) + "\n"
    return tuple(blanks)


def _refuse_libsvm(head: list[str], path: Path) -> None:
    rows = [line.strip() for line in head if _LIBSVM.fullmatch(line.strip())]
    if len(rows) > len(head) / 2 and not all(map(_CLOCKS.fullmatch, rows)):
        raise InputError(
            f"{path} is in the LIBSVM (SVMlight) format, which jaxmlp does not read. From Python, "
            "pass the pair that sklearn.datasets.load_svmlight_file returns."
        )


def _unprotected(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.starts_with(column, "'")).as_py():
        return column
    return pa.chunked_array([[unprotect(cell).strip() for cell in column.to_pylist()]])
