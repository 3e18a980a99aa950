"""Names for the array types in signatures, and a content hash of arrays."""

import hashlib
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Indices: TypeAlias = NDArray[np.uint32]  # unsigned, so that kernels need not check for negatives
Floats: TypeAlias = NDArray[np.float64]
Index: TypeAlias = int | np.int64
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array
Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """Return a view that refuses writes, so that a solver cannot change its problem by accident."""
    view = array.view()
    view.flags.writeable = False
    return view


def content_hash(*parts: str | NDArray[Any]) -> str:
    """Return the SHA-256 of texts and arrays, in hexadecimal."""
    digest = hashlib.sha256()
    for part in parts:
        data = memoryview(part.encode() if isinstance(part, str) else np.ravel(part).data)
        digest.update(data.nbytes.to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()
