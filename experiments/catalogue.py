"""The built-in studies. This module imports nothing heavy, since `--help` lists them."""

from pathlib import Path

SPECS = Path(__file__).parent / "specs"


def built_in_studies() -> list[str]:
    """Return the names that `study` takes in place of a file."""
    return sorted(path.stem for path in SPECS.glob("*.toml"))
