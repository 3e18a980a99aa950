"""The benchmark behind the figures in the docs."""

from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]
TUNED_LISTS = 4  # the solvers were tuned on the first lists by name
