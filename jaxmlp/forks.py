"""JAX's threads do not survive a fork, so a child that uses them would wait for ever."""

import os
import sys

from jaxmlp.errors import InputError

_inherited_jax = False


def refuse_forked_child() -> None:
    """Call this before running anything on a device."""
    if _inherited_jax:
        raise InputError(
            "JAX cannot run in a process that was forked after it started. Start workers with "
            "multiprocessing.get_context('spawn'), or fork before anything is trained or predicted."
        )


def _note_fork() -> None:
    global _inherited_jax
    # JAX has no public way to ask without starting it, and its lock may be held at a fork.
    _inherited_jax = bool(getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
