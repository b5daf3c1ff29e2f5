"""Keeping users' text from giving orders to a terminal."""

import re

# Control characters, except the tab and the line feed, and those that reorder a line.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""`text` with its control characters spelled out, as in \x1b."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
