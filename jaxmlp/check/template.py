"""A rule file to fill in."""

import shlex

from jaxmlp.check.language.expressions import Ref, parts
from jaxmlp.check.network import Network


def blank_rules(network: Network) -> str:
    """The network's file and the format as comments, then a rule for each weight to fill in."""
    sizes = f" --sizes {','.join(map(str, network.sizes))}" * bool(network.sizes)
    lines = [
        f"Update rules for the {network} network. Check them with:",
        f"  jaxmlp check FILE --network {shlex.quote(network.name)}{sizes}",
        "",
        "The network and its loss:",
        *(f"  {line}" for line in network.text.strip().splitlines()),
        "",
        "Write one equation a line, with indices, as in sum(u[n] * v[n] for n), or in matrix form,",
        "with @, .T, outer(u, v), and * for entry by entry. Indices count from 0.",
        "Lines such as `part = 2 * ...` define names of your own.",
        "Replace each ... with the derivative of the loss by that weight.",
    ]
    rules = [f"{left} = {left} - alpha * (...)" for left in _left_sides(network)]
    return "\n".join(
        [*(f"# {line}".rstrip() for line in "\n".join(lines).splitlines()), "", *rules, ""]
    )


def _left_sides(network: Network) -> list[Ref]:
    """Each weight as the network writes it, with indices or without, the last layer first."""
    written = {
        part.name: part
        for equation in network.equations
        for part in parts(equation.value)
        if isinstance(part, Ref)
        and len({i for i in part.indices if isinstance(i, str)}) == len(part.indices)
    }
    return [written.get(name, Ref(name)) for name in reversed(network.roles["weight"])]
