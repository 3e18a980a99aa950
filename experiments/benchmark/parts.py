"""The benchmark's parts, each of which yields titled tables."""

from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

from optenrich.errors import InputError
from optenrich.experiments.benchmark import Row, commands, frontier, goma, netgen, trust


def run_part(
    part: str, *, peer_limit: float, optima: Path | None = None, hprd: Path | None = None
) -> Iterator[tuple[str, list[Row]]]:
    """Measure one part. A row's `ratio` is only a floor where its `floor` is true."""
    with threadpool_limits(1):
        if part == "peers":
            yield "NetGen against the unreduced textbook model", netgen.peer_rows(peer_limit)
        elif part == "optima":
            if optima is None:
                raise InputError("The part 'optima' needs a table of known optima: give --optima.")
            yield "Known optima", netgen.reference_rows(optima, hprd)
        elif part == "frontier":
            yield "Long lists and large networks", frontier.frontier_rows(hprd, peer_limit)
        elif part == "goma":
            yield "GOMA against its peers", goma.milp_rows() + goma.wang_rows()
            yield "GOMA's similarities and stalls", goma.similarity_rows() + goma.stall_rows()
        elif part == "commands":
            yield "Whole commands", commands.command_rows()
        elif part == "trust":
            yield "NetGen on random lists", trust.false_alarms()
            yield "NetGen on planted terms", trust.recovery()
            yield "GOMA on random lists", goma.null_rows()
        else:
            raise InputError(f"The benchmark has no part {part!r}.")
