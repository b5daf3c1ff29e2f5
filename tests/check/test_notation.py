"""Right rules as different people write them. Each file in notations/ first names its network."""

from pathlib import Path

import pytest

from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.describe import describe_file
from jaxmlp.check.judge import check_text
from jaxmlp.check.network import Network
from jaxmlp.errors import InputError

FILES = sorted((Path(__file__).parent / "notations").glob("*.txt"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_notation_is_proved_and_its_wrong_sign_is_not(path):
    text = path.read_text(encoding="utf-8")
    network = ready_network(text.split()[1])
    result = check_text(text, network)
    assert result.verdict == "right", describe_file(result, network)
    assert {rule.method for rule in result.rules} == {"proved"}

    before, _, after = text.replace("−", "-").rpartition("-")
    assert check_text(f"{before}+{after}", network).verdict == "wrong"


@pytest.mark.parametrize(
    ("symbol", "meanings"), [("h_1", r"h\[1\] or h1"), ("h^(2)", r"h\*\*2 or h2")]
)
def test_a_script_with_two_meanings_shows_both(symbol, meanings):
    network = Network("input h[2], h1, h2\nweights w\nloss = w * sum(h) * h1 * h2")
    with pytest.raises(InputError, match=f"could mean {meanings}"):
        check_text(f"w -= {symbol}", network)
