"""Telling a mix from a stem by its sound: a mix is a weighted sum of other files.

A doubling can be the very same waveform as its partner when both come from one sampler, so
likeness to one file proves nothing. Only moments in which a file is like no single other count.
"""

import numpy as np
from numpy.typing import NDArray

Products = NDArray[np.float64]
"""Inner products of the files, in the last two axes."""

_SAME = 0.95  # squared correlation of two probes that hold the same waveform
_FEWEST_PROBES = 4
_EXACT = 0.98  # share of a file's energy that the others explain, if it is a plain sum
_PROCESSED = 0.4  # the same, if reverberation or compression came after the sum


def find_mixes(probes: NDArray[np.float32]) -> list[int]:
    """Return the files that are mixes, given files x probes x samples."""
    by_probe = probes.transpose(1, 0, 2).astype(np.float64)
    products = by_probe @ by_probe.transpose(0, 2, 1)
    files = [file for file in range(len(probes)) if products[:, file, file].any()]
    mixes = []
    # One at a time, since a mix among the others makes a stem look like one, or hides another.
    while any(sizes := [_size_as_mix(file, files, products) for file in files]):
        mixes.append(files.pop(int(np.argmax(sizes))))
    return sorted(mixes)


def _size_as_mix(file: int, files: list[int], products: Products) -> int:
    """Count the stems that a file mixes, or return 0."""
    total = products.sum(axis=0)
    order = np.array([file, *(other for other in files if other != file)])
    among = total[np.ix_(order, order)]
    likeness = among**2 / np.outer(among.diagonal(), among.diagonal())
    distinct = ~np.tril(likeness > 0.999, -1).any(axis=1)
    distinct[0] = False
    # Another version of the same mix would hide this one.
    unlike = distinct & (likeness[0] < 0.5)
    size = _members(file, order[distinct], products)
    if not size and 2 < unlike.sum() < distinct.sum():
        return _members(file, order[unlike], products)
    return size


def _members(file: int, others: NDArray[np.int64], products: Products) -> int:
    """Count the others of which a file is the sum, or return 0 if it is not."""
    own = products[:, file, file]
    energies = products[:, others, others]
    copied = (products[:, file, others] ** 2 > _SAME * own[:, None] * energies).any(axis=1)
    telling = products[~copied & (own > 0)]
    if len(others) < 2 or len(telling) < _FEWEST_PROBES:
        return 0

    total = telling.sum(axis=0)
    heard = others[total[others, others] > 1e-6 * total[file, file]]
    weights = _weights(total, file, heard)
    explained = weights * total[heard, file] / total[file, file]
    shares = weights**2 * total[heard, heard] / total[file, file]
    # A stem is the mix less the rest, but those parts cancel and are not heard in it.
    if explained.sum() < _PROCESSED or shares.sum() > 1.5 * explained.sum():
        return 0
    inside = explained > 0.3 * shares
    if explained.sum() > _EXACT:
        members = int(np.count_nonzero(inside & (shares > max(1 - explained.sum(), 1e-4))))
        return members if members >= min(3, len(others)) else 0
    # Chance likeness does not give the same weights in two halves of the probes.
    first, second = (_weights(telling[half::2].sum(axis=0), file, heard) for half in (0, 1))
    steady = np.abs(first - second) < np.abs(weights)
    members = int(np.count_nonzero(inside & steady & (shares > 0.005)))
    return members if members >= max(3, len(heard) / 2) else 0


def _weights(products: Products, file: int, others: NDArray[np.int64]) -> NDArray[np.float64]:
    """Least squares, from inner products."""
    among = products[np.ix_(others, others)]
    ridge = np.diag(among.diagonal() * 1e-6 + 1e-12 * products[file, file])
    return np.asarray(np.linalg.solve(among + ridge, products[others, file]), np.float64)
