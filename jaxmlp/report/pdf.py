"""Typesetting a PDF from a Typst template."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxmlp.files import plain, write_atomically


def write_pdf(
    template: Path,
    content: dict[str, Any],
    out: Path,
    files: dict[str, bytes] | None = None,
    font_folders: Sequence[str] = (),
) -> None:
    """Compile `template` to `out`.

    The template gets `content` from `json(bytes(sys.inputs.content))`, so text in it stays text,
    and NaN arrives as `none`. It reads each of `files` by name, as in `image("loss.svg")`.
    """
    import typst

    project: Any = {**(files or {}), "main.typ": template.read_bytes()}
    inputs = {"content": json.dumps(plain(content))}
    write_atomically(
        out,
        typst.compile(
            project, sys_inputs=inputs, font_paths=list(font_folders), ignore_system_fonts=True
        ),
    )
