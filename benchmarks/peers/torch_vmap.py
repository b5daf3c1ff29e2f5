"""Members stacked by torch.vmap, with fused Adam, and on a GPU with each step as one CUDA graph.

A whole stack trains on the same batches. That is less work than jaxmlp's order for each seed, and
with the batch last it makes the first layer one wide product. `compiled` adds torch.compile.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from benchmarks.peers.torch_loop import ACTIVATIONS, TorchLearner
from benchmarks.peers.work import Stack, Stage


class Learner(TorchLearner):
    def __init__(self, stage: Stage, stack: Stack, device: str, compiled: bool) -> None:
        super().__init__(stage, stack, device)
        self.loss: Callable = self._loss
        if compiled:
            torch._dynamo.config.recompile_limit = 256  # past it, further shapes would run eagerly
            self.loss = torch.compile(self._loss, dynamic=False, fullgraph=True)
        self.activation = ACTIVATIONS[self.config.activation]()
        layers = stack.first_layers(stage.sizes(self.config))
        self.params = [
            torch.tensor(array, device=device, requires_grad=True)
            for layer in layers
            for array in layer
        ]
        self.peak_rates = np.array(stack.rates, np.float32)
        # A step reads these two, so that a graph can replay it.
        self.rates = torch.zeros(len(stack.rates), device=device)
        self.rows = torch.arange(stage.batch(self.config), device=device)

        # The optimiser sees each rate's part of a stacked tensor as a parameter of its own.
        self.parts = [p.detach().view(len(self.rates), -1).unbind() for p in self.params]
        groups = [
            group | {"lr": rate}
            for rate, *own in zip(self.rates, *self.parts, strict=True)
            for group in self.by_decay(own[::2], own[1::2])
        ]
        self.optimizer = torch.optim.AdamW(
            groups,
            betas=(self.config.momentum, 0.999),
            weight_decay=0,
            fused=True,
            capturable=device == "cuda",
        )
        self.step = self._captured() if device == "cuda" else self._warmed()
        for moment in self._moments():
            moment.zero_()

    def _forward(self, params: list[torch.Tensor], x: torch.Tensor, dropout: float) -> torch.Tensor:
        x = torch.einsum("oi,bi->ob", params[0], x) + params[1][:, None]
        for weight, bias in zip(params[2::2], params[3::2], strict=True):
            x = self.activation(x)
            x = weight @ (functional.dropout(x, dropout) if dropout else x) + bias[:, None]
        return x

    def _scores(self, x: torch.Tensor, dropout: float = 0) -> torch.Tensor:
        """Shaped (members, classes, rows)."""
        forward = partial(self._forward, x=x, dropout=dropout)
        return torch.vmap(forward, randomness="different")(self.params)

    def _loss(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        scores = self._scores(x, self.config.dropout)
        loss = functional.cross_entropy(
            scores,
            y.expand(len(scores), -1),
            reduction="sum",
            label_smoothing=self.config.label_smoothing,
        )
        return loss / len(y)

    def _step(self) -> None:
        gradients = torch.autograd.grad(self.loss(*self.gather(self.rows)), self.params)
        for parts, gradient in zip(self.parts, gradients, strict=True):
            for part, own in zip(parts, gradient.contiguous().view(len(parts), -1), strict=True):
                part.grad = own
        self.optimizer.step()

    def _warmed(self) -> Callable[[], None]:
        """A step at a rate of zero creates the optimiser's state and moves no weight."""
        self._step()
        return self._step

    def _captured(self) -> Callable[[], None]:
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self._warmed()
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, stream=stream):
            self._step()
        return graph.replay

    def _moments(self) -> list[torch.Tensor]:
        return [tensor for state in self.optimizer.state.values() for tensor in state.values()]

    def epoch(self, rate_factors: np.ndarray) -> None:
        batches = self.shuffled()
        rates = torch.as_tensor(np.outer(rate_factors, self.peak_rates), device=self.device)
        for rows, own in zip(batches, rates, strict=True):
            self.rows.copy_(rows)
            self.rates.copy_(own)
            self.step()

    def checkpoint(self) -> Callable[[], None]:
        live = [p.detach() for p in self.params] + self._moments()
        saved = [tensor.clone() for tensor in live]

        def restore() -> None:
            for tensor, old in zip(live, saved, strict=True):
                tensor.copy_(old)

        return restore

    @torch.no_grad()
    def accuracies(self) -> np.ndarray:
        x, y = self.x[self.stage.fitted :], self.y[self.stage.fitted :]
        return (self._scores(x).max(1).indices == y).float().mean(1).cpu().numpy()
