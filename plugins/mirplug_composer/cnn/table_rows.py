"""A layer on one-hot input, computed as a sum of table rows."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import nn
from torch.nn.functional import embedding_bag


def binary(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> csr_array:
    """Return the matrix with ones at these places. A place named twice is still a single one."""
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def sum_rows(ones: csr_array, table: torch.Tensor) -> torch.Tensor:
    """Return `ones @ table` for a binary matrix, in autocast's precision where that is on."""
    device = table.device.type
    if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
        table = table.to(torch.get_autocast_dtype(device))
    return _SumRows.apply(ones, table)  # type: ignore[no-any-return,no-untyped-call]


class SharedTable(nn.Module):
    """A table whose every row is learnt as a term of its own plus terms that it shares.

    It can hold any values, so the model is unchanged, but what is learnt of one C helps all Cs.
    """

    def __init__(self, *families: NDArray[np.int64], channels: int, active: int) -> None:
        """Each family labels every row: rows with the same label share a term.

        `active` is roughly how many rows are summed at once, and sets the initial size.
        """
        super().__init__()
        rows = np.arange(families[0].size)
        labels = np.stack([rows, *(family.ravel() for family in families)])
        distinct = labels * len(labels) + np.arange(len(labels))[:, None]
        terms, term = np.unique(distinct.ravel(), return_inverse=True)
        self._terms_of = binary(np.tile(rows, len(labels)), term, (len(rows), len(terms)))
        self.terms = nn.Parameter(torch.randn(len(terms), channels) / (active * len(labels)) ** 0.5)

    def forward(self) -> torch.Tensor:
        return sum_rows(self._terms_of, self.terms)


class _SumRows(torch.autograd.Function):
    """The gradient is the same sum over the transpose, far quicker than `embedding_bag`'s own."""

    @staticmethod
    def forward(context: Any, ones: csr_array, table: torch.Tensor) -> torch.Tensor:
        context.ones = ones
        return _bags(ones, table)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, _bags(context.ones.T.tocsr(), gradients[0])


def _bags(ones: csr_array, table: torch.Tensor) -> torch.Tensor:
    rows, offsets = (torch.as_tensor(a, device=table.device) for a in (ones.indices, ones.indptr))
    table = table.detach().contiguous()  # detached, it skips the records that its gradient needs
    return embedding_bag(rows, table, offsets, mode="sum", include_last_offset=True)
