import itertools
import os
import stat
from pathlib import Path

import pytest

from jaxmlp.errors import InputError
from jaxmlp.files import user_path, write_atomically
from jaxmlp.formulas import protect, unprotect


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    file = tmp_path / "file"
    file.write_bytes(b"old")
    file.chmod(mode)
    write_atomically(file, b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", mode)
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_written_through(tmp_path, dangling):
    file, link = tmp_path / "file", tmp_path / "link"
    if not dangling:
        file.write_bytes(b"old")
    link.symlink_to("file")
    write_atomically(link, b"new")
    assert link.is_symlink() and file.read_bytes() == b"new"


def test_pipes_loops_and_read_only_files_are_not_replaced(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "locked").write_bytes(b"old")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anything
    for name, cause in {"pipe": "ordinary file", "loop": "links", "locked": "read-only"}.items():
        with pytest.raises(InputError, match=cause):
            write_atomically(tmp_path / name, b"new")
    assert (tmp_path / "pipe").is_fifo() and (tmp_path / "locked").read_bytes() == b"old"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_atomically(Path("~/deep/file"), b"new")
    assert (tmp_path / "deep/file").read_bytes() == b"new"
    assert user_path("~draft.csv") == Path("~draft.csv")


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\tx", " =1", "-inf", "'=1"])
def test_formulas_get_an_apostrophe(text):
    assert protect(text) == "'" + text


@pytest.mark.parametrize("text", ["-1", "+.5", "-2.5e-3", "+", "-", "", "a=1", "'tis", "'-1"])
def test_numbers_signs_and_other_text_stay(text):
    assert protect(text) == unprotect(text) == text


def test_every_text_survives_the_round_trip():
    for length in range(6):
        for text in map("".join, itertools.product("'=-1a \t", repeat=length)):
            assert unprotect(protect(text)) == text
