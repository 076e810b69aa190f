"""Telling a mix from a stem by its sound: a mix is a weighted sum of other files.

A doubling can be the very same waveform as its partner when both come from one sampler, so
likeness to one file proves nothing. Only moments in which a file is like no single other count,
and its members must be unlike each other, as synthesizers that play one line are not.
"""

import numpy as np
from numpy.typing import NDArray

Products = NDArray[np.float64]
"""Inner products of the files, in the last two axes."""

_SAME = 0.95  # squared correlation of two probes that hold the same waveform
_FEWEST_PROBES = 4
_EXACT = 0.02  # share of a plain sum's energy that the other files may leave unexplained
_PROCESSED = 0.6  # the same, if reverberation or compression came after the sum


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
    distinct = _distinct(order, total, 0.999)
    distinct[0] = False
    # Another version of the same mix would hide this one.
    unlike = distinct & (_likeness(order, total)[0] < 0.5)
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
    if len(telling) < _FEWEST_PROBES:
        return 0

    total = telling.sum(axis=0)
    heard = others[total[others, others] > 1e-6 * total[file, file]]
    if len(heard) < 2:
        return 0
    weights = _weights(total, file, heard)
    explained = weights * total[heard, file] / total[file, file]
    shares = weights**2 * total[heard, heard] / total[file, file]
    # A stem is the mix less the rest, but those parts cancel and are not heard in it.
    inside = (weights * weights[explained.argmax()] > 0) | (explained > 0.5 * shares)
    residue = 1 - explained.sum()
    if residue > _PROCESSED or shares[~inside].sum() > 0.01 + 0.1 * residue:
        return 0
    if residue < _EXACT:
        members = heard[inside & (shares > max(residue, 1e-4))]
        if len(members) == len(others) and _distinct(members, total, 0.3).sum() >= 2:
            return len(members)
    else:
        # Chance likeness does not give the same weights in two halves of the probes.
        first, second = (_weights(telling[half::2].sum(axis=0), file, heard) for half in (0, 1))
        steady = inside & (np.abs(first - second) < np.abs(weights))
        members = heard[steady & (shares > 0.04 * residue)]
        if np.count_nonzero(steady & (shares > 0.005)) < len(heard) / 2:
            return 0
    return len(members) if _distinct(members, total, 0.05).sum() >= 3 else 0


def _likeness(files: NDArray[np.int64], products: Products) -> NDArray[np.float64]:
    among = products[np.ix_(files, files)]
    return np.asarray(among**2 / np.outer(among.diagonal(), among.diagonal()))


def _distinct(files: NDArray[np.int64], products: Products, limit: float) -> NDArray[np.bool_]:
    """Mark the files whose squared correlation with each one before them is within a limit."""
    return np.asarray(~np.tril(_likeness(files, products) > limit, -1).any(axis=1))


def _weights(products: Products, file: int, others: NDArray[np.int64]) -> NDArray[np.float64]:
    """Least squares, from inner products."""
    among = products[np.ix_(others, others)]
    ridge = np.diag(among.diagonal() * 1e-6 + 1e-12 * products[file, file])
    return np.asarray(np.linalg.solve(among + ridge, products[others, file]), np.float64)
