import re
from pathlib import Path

import pytest

from jaxmlp.check import limits as rule_limits
from jaxmlp.data import limits as data_limits

PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("section", "module"), [("Data", data_limits), ("Rule", rule_limits)])
def test_the_manual_states_every_limit(section, module):
    rows = PAGE.split(f"**{section}")[1].split("| **")[0]
    stated = {
        int(number.replace(",", "")) * (2**20 if mebibytes else 1)
        for number, mebibytes in re.findall(r"(\d[\d,]*)( MiB)?", rows)
    }
    limits = {name: value for name, value in vars(module).items() if name.isupper()}
    assert limits and {name: value for name, value in limits.items() if value not in stated} == {}
