"""An instance is a problem's data, with default parameters that a study may override."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from optenrich.biology.genespace import GeneSpace
from optenrich.errors import InputError
from optenrich.formulations.goma import DEFAULT_LAMBDA, Goma, GomaK, TermNetwork
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.formulations.problem import Problem
from optenrich.runtime.arrays import Bools, content_hash

PAPER_SETTING = {"p1": 0.5, "p2": 0.05, "q": 0.001, "alpha": 3.0}  # that of all its real examples


class Instance(ABC):
    """Named data from which problems are made.

    Attributes
    ----------
    defaults
        The parameters that `problem` uses unless it is given others.
    """

    name: str
    defaults: Mapping[str, float]

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of the data and the default parameters. The name is not part of it."""

    @property
    @abstractmethod
    def list_size(self) -> int | None:
        """The number of genes in the list, if there is one."""

    @abstractmethod
    def problem(self, model: str | None = None, **parameters: Any) -> Problem:
        """Return the problem. It holds nothing else of the instance, such as planted terms."""

    @abstractmethod
    def copy(self) -> Self:
        """Return the same instance on arrays of its own, with nothing precomputed."""

    @staticmethod
    def of(problem: Problem, name: str) -> "Instance":
        """Make an instance of a problem, with its parameters as the defaults."""
        if isinstance(problem, Goma | GomaK):
            return GomaInstance(name, problem.network, problem.parameters)
        if not isinstance(problem, NetGen) or problem.required or problem.forbidden:
            raise InputError("An instance holds a plain problem, with no term forced in or out.")
        return NetGenInstance(name, problem.space, problem.active, problem.parameters)

    def _defaults_text(self) -> str:
        return repr(sorted((name, float(value)) for name, value in self.defaults.items()))


@dataclass(frozen=True, eq=False)
class NetGenInstance(Instance):
    """A gene list with its annotation and network, for NetGen and GenGO.

    Attributes
    ----------
    planted
        For a simulated list, the positions of the terms that generated it.
    """

    name: str
    space: GeneSpace
    active: Bools = field(repr=False)
    defaults: Mapping[str, float] = field(default_factory=PAPER_SETTING.copy)
    planted: tuple[int, ...] = ()

    @cached_property
    def digest(self) -> str:
        rest = self._defaults_text() + repr(self.planted)
        return content_hash(self.space.fingerprint, self.active, rest)

    @property
    def list_size(self) -> int:
        return int(self.active.sum())

    def problem(self, model: str | None = None, **parameters: Any) -> NetGen:
        _check(model, ("netgen", "gengo"), parameters, PAPER_SETTING)
        values = {**PAPER_SETTING, "p2": None, **self.defaults, **parameters}
        if model == "gengo":
            values["p2"] = None
        elif model == "netgen" and values["p2"] is None:
            raise InputError("p2 is missing, and this instance has no default for it.")
        return NetGen(self.space, self.active, Parameters(**values))

    def copy(self) -> Self:
        arrays = ("membership", "adjacency", "universe")
        space = replace(self.space, **{name: getattr(self.space, name).copy() for name in arrays})
        return replace(self, space=space)


@dataclass(frozen=True, eq=False)
class GomaInstance(Instance):
    """A term network, for the continuous model and, given a `size`, for the k-term module."""

    name: str
    network: TermNetwork
    defaults: Mapping[str, float] = field(default_factory=dict)
    genes: int | None = None

    @cached_property
    def digest(self) -> str:
        return content_hash(self.network.fingerprint, self._defaults_text())

    @property
    def list_size(self) -> int | None:
        return self.genes

    def problem(self, model: str | None = None, **parameters: Any) -> Goma | GomaK:
        _check(model, ("goma", "goma-k"), parameters, ("beta", "lambda", "size"))
        values = {"beta": 1.0, "lambda": DEFAULT_LAMBDA, **self.defaults, **parameters}
        if model == "goma" or (model is None and "size" not in values):
            return Goma(self.network, values["beta"], values["lambda"])
        if "size" not in values:
            raise InputError("size is missing. The model goma-k needs one, such as size = 10.")
        return GomaK(self.network, values["size"], values["beta"], values["lambda"])

    def copy(self) -> Self:
        return replace(self, network=copy.deepcopy(self.network))


def _check(
    model: str | None, models: Collection[str], given: Collection[str], known: Collection[str]
) -> None:
    if model is not None and model not in models:
        raise InputError(f"model must be {' or '.join(models)} here, not {model!r}.")
    for name in given:
        if name not in known:
            raise InputError(
                f"{name} is no parameter of {' or '.join(models)}, which take {', '.join(known)}. "
                "Give each kind of instance a [[grid]] of its own."
            )
