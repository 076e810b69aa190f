"""Muon: momentum whose singular values are evened out, so that rare inputs are learnt as well."""

from collections.abc import Iterable

import torch

_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 3
_QUINTIC = (3.4445, -4.775, 2.0315)
"""Keller Jordan's coefficients, which raise small singular values as fast as possible."""


class Muon:
    """Moves each matrix by a share of its initial size. `torch.optim.Muon` always computes in
    bfloat16, which most CPUs emulate very slowly.
    """

    def __init__(
        self, matrices: Iterable[torch.Tensor], weight_decay: float, precision: torch.dtype
    ) -> None:
        self._matrices = [(w, torch.zeros_like(w), _initial_size(w)) for w in matrices]
        self._weight_decay, self._precision = weight_decay, precision

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for weights, momentum, size in self._matrices:
            if weights.grad is None:
                continue
            momentum.lerp_(weights.grad, 1 - _MOMENTUM)
            ahead = weights.grad.lerp(momentum, _MOMENTUM).flatten(1)
            update = _orthogonal(ahead.to(self._precision))
            weights.mul_(1 - learning_rate * self._weight_decay)
            scale = size * max(update.shape) ** 0.5
            weights.sub_(update.reshape(weights.shape), alpha=learning_rate * scale)


def _initial_size(weights: torch.Tensor) -> float:
    """Return the root mean square, or a usual one for weights that start at zero."""
    return float(weights.detach().square().mean().sqrt()) or weights[0].numel() ** -0.5


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _QUINTIC
    x: torch.Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
