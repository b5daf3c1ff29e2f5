"""The usual PyTorch loop, one network at a time. Indexing tensors spares it a DataLoader's cost."""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from benchmarks.peers.work import Stack, Stage

torch.set_flush_denormal(True)  # as XLA does; idle weights' moments otherwise slow every step
torch.set_float32_matmul_precision("high" if torch.cuda.is_available() else "highest")  # as JAX

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": lambda: nn.GELU("tanh"),
}


@lru_cache(maxsize=1)
def placed(stage: Stage, device: str) -> list[torch.Tensor]:
    return [torch.as_tensor(part, device=device) for part in (stage.x, stage.y)]


class TorchLearner:
    """The rows on a device, and their batches."""

    def __init__(self, stage: Stage, stack: Stack, device: str) -> None:
        self.stage, self.config, self.device = stage, stack.config, device
        self.x, self.y = placed(stage, device)
        self.rng = np.random.default_rng(stack.seeds)
        torch.manual_seed(stack.seeds[0])

    def shuffled(self) -> torch.Tensor:
        return torch.as_tensor(self.stage.shuffled(self.config, self.rng), device=self.device)

    def gather(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if len(rows) == self.stage.fitted:
            x, y = self.x[: len(rows)], self.y[: len(rows)]
        else:
            x, y = self.x.index_select(0, rows), self.y.index_select(0, rows)
        noise = self.config.input_noise
        return (x.add(torch.randn_like(x), alpha=noise) if noise else x), y

    def by_decay(self, weights: list, biases: list) -> list[dict]:
        """The optimiser's groups: biases are not decayed."""
        if decay := self.config.weight_decay:
            return [{"params": weights, "weight_decay": decay}, {"params": biases}]
        return [{"params": weights + biases}]


class Learner(TorchLearner):
    def __init__(self, stage: Stage, stack: Stack, device: str, fused: bool) -> None:
        super().__init__(stage, stack, device)
        config, (self.rate,) = stack.config, stack.rates
        linears = [nn.Linear(*pair, device=device) for pair in pairwise(stage.sizes(config))]
        self.model = nn.Sequential(linears[0])
        for linear in linears[1:]:
            self.model.append(ACTIVATIONS[config.activation]())
            if config.dropout:
                self.model.append(nn.Dropout(config.dropout))
            self.model.append(linear)
        self.loss = nn.CrossEntropyLoss(label_smoothing=config.label_smoothing)
        self.optimizer = torch.optim.AdamW(
            self.by_decay([layer.weight for layer in linears], [layer.bias for layer in linears]),
            betas=(config.momentum, 0.999),
            weight_decay=0,
            fused=fused or None,
        )

    def epoch(self, rate_factors: np.ndarray) -> None:
        self.model.train()
        for rows, factor in zip(self.shuffled(), rate_factors.tolist(), strict=True):
            for group in self.optimizer.param_groups:
                group["lr"] = self.rate * factor
            x, y = self.gather(rows)
            self.optimizer.zero_grad()
            self.loss(self.model(x), y).backward()
            self.optimizer.step()

    def checkpoint(self) -> Callable[[], None]:
        weights, moments = deepcopy((self.model.state_dict(), self.optimizer.state_dict()))

        def restore() -> None:
            self.model.load_state_dict(weights)
            self.optimizer.load_state_dict(moments)

        return restore

    @torch.no_grad()
    def accuracies(self) -> np.ndarray:
        x, y = self.x[self.stage.fitted :], self.y[self.stage.fitted :]
        return (self.model.eval()(x).argmax(1) == y).float().mean().cpu().numpy()
