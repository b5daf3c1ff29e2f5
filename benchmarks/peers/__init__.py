"""The other ways to train a grid. Each imports its library only when it is asked to train."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Peer:
    module: str
    stacked: bool = False  # trains a stack's members at once, not one after another
    per_core: bool = False  # on a CPU, one process with one thread on each core
    shares_budgets: bool = False
    tuned: bool = False  # JAX: jaxmlp's XLA options and a compilation cache. PyTorch: torch.compile
    bfloat16: bool = False  # where jaxmlp multiplies in it


STRONGEST = {"stacked": True, "per_core": True, "shares_budgets": True}
TUNED_JAX, FLOAT32_JAX = "tuned-jax", "tuned-jax-float32"
PEERS = {
    TUNED_JAX: Peer("plain_jax", **STRONGEST, tuned=True, bfloat16=True),
    FLOAT32_JAX: Peer("plain_jax", **STRONGEST, tuned=True),
    "plain-jax": Peer("plain_jax", stacked=True),
    "scikit-learn": Peer("scikit", per_core=True),
    "torch-loop": Peer("torch_loop"),
    "torch-cores": Peer("torch_loop", per_core=True),
    "torch-vmap": Peer("torch_vmap", **STRONGEST),
    "torch-compile": Peer("torch_vmap", **STRONGEST, tuned=True),
}
