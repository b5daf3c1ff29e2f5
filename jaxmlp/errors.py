"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable

from jaxmlp.escapes import printable


class InputError(ValueError):
    """Input that cannot be used. The command prints the message and exits with status 2."""

    def __str__(self) -> str:
        return printable(super().__str__())  # messages quote the user's files


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name), known, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} The choices are: {choices}.")


class DivergedError(RuntimeError):
    """Training left no usable network. The command prints the message and exits with status 1."""
