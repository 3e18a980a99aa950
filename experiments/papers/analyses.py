"""Which analysis of the papers a study can ask for, and what each needs."""

from collections.abc import Iterable

import pandas as pd

from optenrich.errors import InputError
from optenrich.experiments.instances.library import real_list
from optenrich.experiments.papers.modules import module_tables
from optenrich.experiments.papers.recovery import recovery_tables, sensitivity_tables
from optenrich.experiments.papers.redundancy import redundancy_tables
from optenrich.experiments.plan import Plan
from optenrich.experiments.summaries.runs import ANSWERED

_ANALYSES = {
    "recovery": (recovery_tables, ("netgen", "gengo")),
    "sensitivity": (sensitivity_tables, ("netgen", "gengo")),
    "redundancy": (redundancy_tables, ("netgen", "gengo")),
    "modules": (module_tables, ("goma",)),
}


def _suits(analysis: str, plan: Plan, instance: str) -> bool:
    if analysis in ("recovery", "sensitivity"):
        return instance in plan.planted
    return plan.digests[instance] not in plan.files and real_list(instance) is not None


def check_analyses(names: Iterable[str], plan: Plan) -> None:
    """Refuse, before any run, an analysis for which the study has no suitable instance."""
    for name in names:
        models = _ANALYSES[name][1]
        instances = {row["instance"] for row in plan.rows if row["model"] in models}
        if not any(_suits(name, plan, instance) for instance in instances):
            needed = "sim" if name in ("recovery", "sensitivity") else "real"
            raise InputError(f"{name!r} needs instances such as {models[0]}/{needed}-... Add some.")


def analyse(names: Iterable[str], plan: Plan, runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the tables of some analyses, each made from the answered runs that suit it."""
    tables: dict[str, pd.DataFrame] = {}
    for name in names:
        make, models = _ANALYSES[name]
        usable = runs[runs.model.isin(models) & runs.status.isin(ANSWERED)]
        usable = usable.drop_duplicates(["instance", "key"])  # two grids may share a run
        suited = [each for each in usable.instance.unique() if _suits(name, plan, each)]
        if suited:
            tables |= make(plan, usable[usable.instance.isin(suited)])
    return {name: table for name, table in tables.items() if len(table)}
