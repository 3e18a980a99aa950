"""Notices and progress. They go to `logging`, so the library is silent until someone listens."""

import logging

NOTICES = logging.getLogger("optenrich.notice")
PROGRESS = logging.getLogger("optenrich.progress")


def notice(message: str) -> None:
    """Say something that the user should read once."""
    NOTICES.info("%s", message)


def progress(message: str) -> None:
    """Say how far long work has come. A display may skip or overwrite these."""
    PROGRESS.info("%s", message)
