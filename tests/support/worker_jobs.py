"""Functions for a worker process to import."""

import os
import subprocess
import sys
import tempfile


def chatter(emit, number):
    emit("working")
    os.write(1, b"noise\n")
    return 2 * number


def fail(emit):
    raise KeyError("missing")


def crash(emit):
    os._exit(7)


def hang_with_child(emit):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    emit((child.pid, tempfile.mkdtemp()))
    child.wait()
