"""The poster's equations, line by line on dense tensors: the reference for tests and timings.

`x` is scores x T x P x (N + D + 1), and is zero beyond its edges.
"""

import torch
from torch.nn.functional import pad, relu

N = 79


def windows(x: torch.Tensor, width: int, axis: int) -> torch.Tensor:
    """Add a last axis that holds x[i : i + width], for each i along `axis`."""
    padding = [0, 0] * (x.ndim - 1 - axis) + [0, width - 1]
    return pad(x, padding).unfold(axis, width, 1)


def h_conv(x: torch.Tensor, exists: torch.Tensor, w1: torch.Tensor, w2: torch.Tensor):
    """Model 1. `exists` is scores x T x P, and marks the spines to average over."""
    h = relu(torch.einsum("btpxn,nxk->btpk", windows(x, len(w1), axis=1), w1))
    h2 = relu(torch.einsum("btpkn,nkl->btpl", windows(h, len(w2), axis=1), w2))
    return (h2 * exists[..., None]).sum(dim=(1, 2)) / exists.sum(dim=(1, 2))[:, None]


def h_harmonic(
    x: torch.Tensor, w1: torch.Tensor, w2: torch.Tensor, w3: torch.Tensor, starts: int = N
):
    """Model 2. Windows start at the lowest `starts` pitches."""
    f, d = x[..., :N], x[..., N:]
    h_u = relu(
        torch.einsum("btpuj,pjk->btuk", windows(f, w1.shape[1], axis=3)[:, :, :, :starts], w1)
    )
    h = h_u.mean(dim=2)
    h2 = relu(h @ w2 + d.flatten(2) @ w3)
    return h2.mean(dim=1)
