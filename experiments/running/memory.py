"""The memory that one run takes, in a reused process and its children."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

MEGABYTE = 2**20
_RESCAN_SECONDS = 0.2


class MemoryMeter:
    """Measures the peak resident memory of a process tree above its level at `start`.

    Linux keeps each process's high-water mark and lets us reset it, so no spike is missed.
    Elsewhere the peak is the largest sample.
    """

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._before = self._peak = 0
        self._marks = psutil.LINUX
        self.rescan()

    def rescan(self) -> None:
        """Look for child processes, which is too slow to do for every sample."""
        self._tree = [self._root]
        with suppress(psutil.Error):
            self._tree += self._root.children(recursive=True)
        self._scanned = time.monotonic()

    @property
    def has_children(self) -> bool:
        """Whether the process had children at the last look."""
        return len(self._tree) > 1

    def start(self) -> None:
        """Forget earlier runs."""
        for process in self._tree if self._marks else ():
            try:
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")
            except OSError:
                self._marks &= process is not self._root
        self._before = self._peak = self._total()

    def sample(self) -> float:
        """Return the peak so far, in megabytes."""
        if time.monotonic() - self._scanned > _RESCAN_SECONDS:
            self.rescan()
        self._peak = max(self._peak, self._total())
        return self.peak

    @property
    def peak(self) -> float:
        """The peak at the last sample, in megabytes."""
        return (self._peak - self._before) / MEGABYTE

    def _total(self) -> int:
        total = 0
        for process in self._tree:
            with suppress(psutil.Error, OSError, IndexError):  # it has ended
                if self._marks:
                    status = Path(f"/proc/{process.pid}/status").read_bytes()
                    total += int(status.split(b"VmHWM:")[1].split()[0]) * 1024
                else:
                    total += process.memory_info().rss
        return total


def machine_is_short(megabytes: float) -> bool:
    """Whether the machine is nearly out of memory, with this much being a large part of why."""
    memory = psutil.virtual_memory()
    fair_share = memory.total / (2 * (psutil.cpu_count() or 1))
    return megabytes * MEGABYTE > fair_share and memory.available < 0.05 * memory.total
