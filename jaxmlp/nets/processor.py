"""What this machine's processor can do."""

from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def instruction_sets() -> tuple[str, ...]:
    """As Linux names them; none on other systems."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        listed = next((line for line in lines if line.startswith(("flags", "Features"))), "")
        return tuple(listed.partition(":")[2].split())
    return ()


def multiplies_bfloat16() -> bool:
    """Whether it has instructions for that, as AMD's have from Zen 4 and Intel's newer Xeons."""
    return "avx512_bf16" in instruction_sets()
