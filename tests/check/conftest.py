import pytest

RIGHT = """\
delta[n] = O2[n] - l[n]
a1[k,n] = a1[k,n] - alpha * delta[n] * O1[k]
a0[i,k] = a0[i,k] - alpha * sum(delta[n] * a1[k,n] for n in outputs) * O1[k] * (1 - O1[k]) * O0[i]
"""


@pytest.fixture
def right():
    """Right rules for the classification network."""
    return RIGHT
