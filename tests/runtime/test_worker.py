import os
import signal
import subprocess
import sys
import textwrap
import time

import psutil
import pytest
from worker_jobs import chatter, crash, fail, hang_with_child

from optenrich.errors import InputError, SolverError
from optenrich.runtime import clock
from optenrich.runtime.parallel import parallel_map
from optenrich.runtime.worker import Worker, WorkerCrashError, WorkerTimeoutError


def gone(process):
    psutil.wait_procs([process], timeout=10)
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_messages_results_and_printing_stay_apart():
    worker, heard = Worker(), []
    assert worker.call(chatter, 2, on_message=heard.append) == 4
    assert (heard, worker.output()) == (["working"], "noise\n")


def test_an_exception_is_raised_and_the_worker_lives_on():
    worker = Worker()
    with pytest.raises(SolverError, match="KeyError"):
        worker.call(fail)
    assert worker.call(chatter, 3) == 6


def test_a_crash_reports_its_exit_code():
    with pytest.raises(WorkerCrashError, match="exit code 7"):
        Worker().call(crash)


def test_a_timeout_kills_descendants_and_removes_temporary_files():
    worker, heard = Worker(), []
    worker.call(chatter, 0)
    with pytest.raises(WorkerTimeoutError):
        worker.call(hang_with_child, timeout=1.5, on_message=heard.append)
    ((pid, folder),) = heard
    assert not psutil.pid_exists(pid) or gone(psutil.Process(pid))
    assert not os.path.exists(folder)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_caller_leaves_no_cbc_and_no_file(tmp_path, how):
    scratch = tmp_path / "a folder with spaces"
    scratch.mkdir()
    script = """
        from optenrich.formulations.netgen.examples import random_problem
        from optenrich.solvers import solve
        solve(random_problem(0, terms=1500), "cbc", presolve=False, formulation="textbook")
    """
    caller = psutil.Popen(
        [sys.executable, "-c", textwrap.dedent(script)],
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any("cbc" in child.name() for child in caller.children(recursive=True)):
        assert caller.poll() is None
        time.sleep(0.02)
    children = caller.children(recursive=True)
    caller.send_signal(how)
    caller.wait()
    assert all(gone(child) for child in children)
    assert not list(scratch.iterdir())


def test_the_clock_stands_still_in_nested_pauses():
    with clock.paused():
        before = clock.now()
        with clock.paused():
            time.sleep(0.01)
        assert clock.now() == before
    assert clock.now() >= before


def test_parallel_map_keeps_order_and_checks_jobs():
    assert parallel_map(abs, range(0, -9, -1), jobs=3) == list(range(9))
    with pytest.raises(InputError, match="at least 1"):
        parallel_map(abs, [1], jobs=0)
