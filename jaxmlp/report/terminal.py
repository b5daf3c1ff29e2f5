"""A search's result for a terminal or a notebook."""

import html
import io

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from jaxmlp.report.summary import summary
from jaxmlp.report.words import Method, ranking_table, repeats, validation_set
from jaxmlp.selection.results import Results

MOST_ROWS = 40
WIDEST_TEXT = 100
STYLES = {"best": "bold green", "tied": "green", "": ""}


def show(result: Results, console: Console, method: Method = "t") -> None:
    """Print the ranked table and the summary."""
    header, *rows = ranking_table(result, method)
    columns = (
        Column(
            Text(name.replace(" ", "\n", 1) if name[:1].islower() else name),
            justify="right",
            no_wrap=True,
        )
        for name in header
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows[:MOST_ROWS]:
        table.add_row(*row, style=STYLES.get(row[-1], "dim"))
    # A narrow terminal wraps the lines; squeezing the table would cut digits off.
    table.width = console.measure(table, options=console.options.update_width(1000)).maximum
    console.print(Text(_title(result)))
    console.print(table, crop=False)
    for paragraph in _rest(len(rows)) + summary(result, method):
        console.print(Text(paragraph), width=min(console.width, WIDEST_TEXT))
        console.line()


def as_text(result: Results) -> str:
    text = io.StringIO()
    show(result, Console(file=text, width=WIDEST_TEXT, force_jupyter=False, color_system=None))
    return "\n".join(line.rstrip() for line in text.getvalue().rstrip().splitlines())


def as_html(result: Results) -> str:
    def tagged(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

    header, *rows = ranking_table(result)
    body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in rows[:MOST_ROWS])
    table = f"<table><thead><tr>{tagged('th', header)}</tr></thead><tbody>{body}</tbody></table>"
    return tagged("p", [_title(result)]) + table + tagged("p", _rest(len(rows)) + summary(result))


def _title(result: Results) -> str:
    return f"Means over {repeats(result)}, on {validation_set(result)}"


def _rest(rows: int) -> list[str]:
    hidden = rows - MOST_ROWS
    return [f"The other {hidden:,} are in grid.csv, or `to_frame()`."] if hidden > 0 else []
