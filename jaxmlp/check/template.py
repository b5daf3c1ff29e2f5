"""A rule file to fill in."""

from jaxmlp.check.network import Network


def blank_rules(network: Network) -> str:
    """The network's equations and the format as comments, then two rules without the answers."""
    inputs, hidden, outputs = (axis[-1] for axis in network.ranges.values())
    sizes = ",".join(map(str, network.sizes))
    equations = "\n".join(f"#   {equation}" for equation in network.equations)
    labels = "# The labels l sum to 1.\n" if network.softmax else ""
    return f"""\
# Update rules for the {network} network. Check them with:
#   jaxmlp check FILE --network {network.kind} --sizes {sizes}
#
# The network and its loss:
{equations}
{labels}#
# Ranges: inputs 0..{inputs}, hidden 0..{hidden}, outputs 0..{outputs}.
# O0[0] and O1[0] are the bias units, both 1, so there is no X1[0] and no a0[i,0].
#
# Write one equation a line, with + - * / ^, sigmoid, exp, log and sum(... for n in outputs).
# Lines such as `part[n] = 2 * O2[n]` define names of your own.
# Replace each ... with the derivative of E by that weight.

a1[k,n] = a1[k,n] - alpha * (...)
a0[i,k] = a0[i,k] - alpha * (...)
"""
