"""Exact optimisation in gene-set enrichment."""

import os

__version__ = "0.1.0"

# In a checkout, formulations/, solvers/ and experiments/ stand beside this folder, not inside it.
if not os.path.isdir(os.path.join(__path__[0], "solvers")):
    __path__.append(os.path.dirname(__path__[0]))
