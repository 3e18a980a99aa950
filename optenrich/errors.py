"""The errors that optenrich raises on purpose. Each message names the cause and the remedy."""


class OptenrichError(Exception):
    """The base of every error that optenrich raises on purpose."""


class InputError(OptenrichError, ValueError):
    """A file, gene list or parameter cannot be used as given."""


class UnsupportedProblemError(InputError):
    """A solver cannot take this problem."""


class SolverError(OptenrichError):
    """A solver could not run, or failed while running."""


class ContractError(SolverError):
    """A solver's answer is impossible: a malformed selection, or a bound below a known score."""
