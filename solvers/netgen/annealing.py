"""Simulated annealing whose move adds a term and drops those that it makes redundant."""

import numpy as np

from optenrich.formulations.netgen.arrays import Arrays, Prizes, prizes_of
from optenrich.formulations.netgen.tally import Tally, empty_tally, flip
from optenrich.runtime.arrays import Bools, Floats, Ints
from optenrich.runtime.jit import inner_kernel, kernel

_NOISE = 1e-9


class Walk:
    """A selection that wanders over some candidate terms, which include the required ones."""

    def __init__(self, data: Arrays, terms: Ints, required: Bools) -> None:
        self.data, self.prizes = data, prizes_of(data, terms)
        self._tally = empty_tally(data, self.prizes)
        self._locked = required[terms]
        self._burden = data.cost[terms]
        self._drop_gain = np.zeros(len(terms))
        self.gain = 0.0
        self.move_to(terms[:0])

    @property
    def selection(self) -> Ints:
        """The selected terms."""
        return self.prizes.terms[self._tally.chosen]

    def places(self, terms: Ints) -> Ints:
        """Return where some terms stand among the candidates."""
        return np.searchsorted(self.prizes.terms, terms)

    def move_to(self, terms: Ints) -> None:
        """Select exactly these candidates and the required terms."""
        wanted = self._locked.copy()
        wanted[self.places(terms)] = True
        self.gain += _move_to(self.data, self.prizes, self._tally, wanted)

    def sweep(self, places: Ints, thresholds: Floats) -> bool:
        """Try a move at each place, and keep it if it gains more than its threshold.

        Return whether the gain rose.
        """
        change = _sweep(
            self.data,
            self.prizes,
            self._tally,
            self._locked,
            self._burden,
            self._drop_gain,
            places,
            thresholds,
        )
        self.gain += change
        return change > _NOISE

    def descend(self, places: Ints) -> None:
        """Make improving moves at these places until there is none."""
        while self.sweep(places, np.zeros(len(places))):
            pass

    def shake(self, places: Ints, temperature: float, rng: np.random.Generator) -> None:
        """Make one sweep in random order that accepts losses of about `temperature`."""
        self.sweep(rng.permutation(places), -temperature * rng.standard_exponential(len(places)))


@inner_kernel
def _move_to(data: Arrays, prizes: Prizes, tally: Tally, wanted: Bools) -> float:
    change = 0.0
    for place in range(len(wanted)):
        if wanted[place] != tally.chosen[place]:
            change += flip(data, prizes, tally, place)
    return change


@kernel
def _sweep(
    data: Arrays,
    prizes: Prizes,
    tally: Tally,
    locked: Bools,
    burden: Floats,
    drop_gain: Floats,
    places: Ints,
    thresholds: Floats,
) -> float:
    """Make the moves, and return the change in gain.

    Most moves are turned down on a cheap estimate from the prizes, with `burden` (what a term cost
    beside its prizes) and `drop_gain` (what dropping it gained) as they were when last scored.
    """
    shared, rivals = np.zeros(len(locked)), np.empty(len(locked), np.int64)
    total = 0.0
    for turn in range(len(places)):
        place, threshold = places[turn], thresholds[turn] + _NOISE
        if locked[place]:
            continue
        if tally.chosen[place]:
            drop_gain[place] = change = flip(data, prizes, tally, place)
            total += change if change > threshold else change + flip(data, prizes, tally, place)
            continue

        won, count = 0.0, 0
        for entry in range(prizes.start[place], prizes.start[place + 1]):
            prize = prizes.prize[entry]
            if tally.winners[prize] == 0:
                won += prizes.value[prize]
            elif tally.winners[prize] == 1 and prizes.value[prize] > 0:
                rival = tally.winner_sum[prize]
                rivals[count] = rival
                count += shared[rival] == 0
                shared[rival] += prizes.value[prize]
        estimate, doomed = won - burden[place], 0
        for slot in range(count):
            rival = rivals[slot]
            saving, shared[rival] = drop_gain[rival] + shared[rival], 0.0
            if saving > -0.5 and not locked[rival]:
                estimate += max(saving, 0.0)
                rivals[doomed] = rival
                doomed += 1
        if estimate + 0.2 < threshold:
            burden[place] += 0.03 * (data.cost[prizes.terms[place]] - burden[place])
            continue

        change = flip(data, prizes, tally, place)
        burden[place] = won - change
        for slot in range(doomed):
            saving = flip(data, prizes, tally, rivals[slot])
            change += saving if saving > 0 else saving + flip(data, prizes, tally, rivals[slot])
        if change > threshold:
            total += change
            drop_gain[place] = flip(data, prizes, tally, place)
            flip(data, prizes, tally, place)
        else:
            for slot in range(doomed):
                if not tally.chosen[rivals[slot]]:
                    flip(data, prizes, tally, rivals[slot])
            flip(data, prizes, tally, place)
    return total
