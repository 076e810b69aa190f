"""Telling a mix from a stem by its sound: a mix is a weighted sum of other files.

A doubling can be the very same waveform as its partner when both come from one sampler, so
likeness to one file proves nothing. Only moments in which a file is like no single other count.
"""

import numpy as np
from numpy.typing import NDArray

_SAME = 0.95  # squared correlation of two probes that hold the same waveform
_FEWEST_PROBES = 4
_EXACT = 0.98  # share of a file's energy that the others explain, if it is a plain sum
_PROCESSED = 0.4  # the same, if reverberation or compression came after the sum


def find_mixes(probes: NDArray[np.float32]) -> list[int]:
    """Return the files that are mixes, given files x probes x samples."""
    by_probe = probes.transpose(1, 0, 2).astype(np.float64)
    products = by_probe @ by_probe.transpose(0, 2, 1)
    files = [file for file in range(len(probes)) if products[:, file, file].any()]
    mixes: list[int] = []
    # A section's mix hides its members from the full mix, which is found once that has gone.
    while found := [file for file in files if _is_mix(file, files, products)]:
        mixes += found
        files = [file for file in files if file not in found]
    return sorted(mixes)


def _is_mix(file: int, files: list[int], products: NDArray[np.float64]) -> bool:
    others = _distinct([file, *(other for other in files if other != file)], products)[1:]
    own = products[:, file, file]
    energies = products[:, others, others]
    copied = (products[:, file, others] ** 2 > _SAME * own[:, None] * energies).any(axis=1)
    telling = products[~copied & (own > 0)]
    if len(others) < 2 or len(telling) < _FEWEST_PROBES:
        return False

    total = telling.sum(axis=0)
    heard = [other for other in others if total[other, other] > 1e-6 * total[file, file]]
    weights = _weights(total, file, heard)
    explained = weights @ total[heard, file] / total[file, file]
    shares = weights**2 * total[heard, heard] / total[file, file]
    if shares.sum() > 1.5 * explained:  # a stem is the mix less the rest: parts that cancel
        return False
    if explained > _EXACT:
        members = np.count_nonzero(shares > max(1 - explained, 1e-4))
        return members >= 3 or members == len(others)
    # Chance likeness does not give the same weights in two halves of the probes.
    first, second = (_weights(telling[half::2].sum(axis=0), file, heard) for half in (0, 1))
    steady = (shares > 0.005) & (np.abs(first - second) < np.abs(weights))
    return bool(explained > _PROCESSED and steady.sum() >= max(3, len(heard) / 2))


def _distinct(files: list[int], products: NDArray[np.float64]) -> list[int]:
    """Keep the first of any files that hold the same waveform throughout."""
    total = products.sum(axis=0)[np.ix_(files, files)]
    same = total**2 > 0.999 * np.outer(total.diagonal(), total.diagonal())
    return [
        file for file, copy in zip(files, np.tril(same, -1).any(axis=1), strict=True) if not copy
    ]


def _weights(products: NDArray[np.float64], file: int, others: list[int]) -> NDArray[np.float64]:
    """Least squares, from inner products."""
    among = products[np.ix_(others, others)]
    ridge = np.diag(among.diagonal() * 1e-6 + 1e-12 * products[file, file])
    return np.asarray(np.linalg.solve(among + ridge, products[others, file]), np.float64)
