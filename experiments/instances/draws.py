"""Random numbers that are the same on every platform and in every version of NumPy."""

import numpy as np

from optenrich.runtime.arrays import content_hash


def stream(*words: object) -> np.random.RandomState:
    """Return the generator that some words name. NumPy freezes this class, unlike its successor."""
    return np.random.RandomState(int(content_hash(*map(str, words))[:8], 16))
