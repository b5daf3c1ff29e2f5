"""The examples in the README, the manual and the docstrings run.

A page's `python` blocks share their variables, and run in order with the `jaxmlp` lines of its `sh`
blocks, in an empty folder. A comment on the line before a block changes that:

    <!-- not run -->          too long to run, or only an illustration
    <!-- save as NAME -->     the block is a file that later examples read
    <!-- quoted from PATH --> the block is an excerpt of that source file
    <!-- exits 1 -->          the status that the block's last command ends with
"""

import doctest
import importlib
import re
import shlex
import sys
import textwrap
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest

from jaxmlp.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"^(?: *<!-- (?P<marker>(?:not run|save as|quoted from|exits).*?) -->\s*\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>(?s:.*?))^(?P=indent)```$",
    re.MULTILINE,
)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("jaxmlp/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.fixture
def run_page(tmp_path, monkeypatch, small_portfolio):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr("jaxmlp.models.sizing.STEPS", 36)  # default grids in full, but briefly

    def status_of(words):
        with ExitStack() as stack:
            if words[-2:-1] == [">"]:
                *words, _, name = words
                file = stack.enter_context(Path(name).open("w", encoding="utf-8"))
                stack.enter_context(redirect_stdout(file))
            monkeypatch.setattr(sys, "argv", words)
            with pytest.raises(SystemExit) as ended:
                main()
        return ended.value.code

    def run(text, name="page"):
        variables = {"__name__": "__main__"}
        for block in BLOCK.finditer(text):
            marker, code = block["marker"] or "", textwrap.dedent(block["code"])
            above = text.count("\n", 0, block.start("code"))
            if marker.startswith("not run"):
                continue
            if marker.startswith("quoted from "):
                source = (ROOT / marker.removeprefix("quoted from ")).read_text(encoding="utf-8")
                assert " ".join(code.split()) in " ".join(source.split()), f"{name}, line {above}"
            elif marker.startswith("save as "):
                Path(marker.removeprefix("save as ")).write_text(code, encoding="utf-8")
            elif block["language"] == "python":
                exec(compile("\n" * above + code, name, "exec"), variables)
            elif block["language"] in ("sh", "bash", "shell", "console"):
                lines = re.findall(
                    r"^(?:\$ )?(?:\S*bin/)?(jaxmlp .*)", code.replace("\\\n", ""), re.M
                )
                for left, line in enumerate(lines, start=1 - len(lines)):
                    expected = int(marker.removeprefix("exits ")) if marker and not left else 0
                    status = status_of(shlex.split(line, comments=True))
                    assert status == expected, f"{name}, line {above}: {line}"

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(run_page, page):
    run_page(page.read_text(encoding="utf-8"), str(page))


def test_links_between_pages_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
        return {"", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)}

    broken = [
        f"{page.name}: {name}#{anchor}"
        for page in PAGES
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
        if not (target := page.parent / name if name else page).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert not broken


@pytest.mark.parametrize("block", ["```python\nassert 0\n```", "```sh\njaxmlp --wrong\n```"])
def test_a_broken_example_fails_unless_it_is_marked(run_page, block):
    run_page(f"<!-- not run -->\n{block}")
    with pytest.raises(AssertionError):
        run_page(f"Text.\n\n{block}")


def test_examples_can_save_files_and_expect_a_status(run_page):
    run_page(
        "<!-- save as a.txt -->\n```\nwords\n```\n<!-- exits 2 -->\n"
        "```sh\njaxmlp \\\n  --version > b.txt  # fine\njaxmlp --wrong\n```"
    )
    assert Path("a.txt").read_text() == "words\n"
    assert Path("b.txt").read_text().startswith("jaxmlp ")


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_docstring_examples_give_what_they_show(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed
