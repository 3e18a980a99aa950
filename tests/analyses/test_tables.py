import csv
from pathlib import Path

import pandas as pd
import pytest

from optenrich.analyses.tables import printable, write_table, write_text


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers(tmp_path, name, separator, dtype):
    texts = ["=1+1", "+1", "-x", "@a", " =1", "\t=1", 'a,"b"', "β"]
    frame = pd.DataFrame({"=name": pd.Series(texts, dtype=dtype), "value": -1.5})
    write_table(frame, tmp_path / name)
    with (tmp_path / name).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter=separator)
    assert header == ["'=name", "value"]
    assert [row[0] for row in rows] == ["'=1+1", "'+1", "'-x", "'@a", "' =1", "\\t=1", 'a,"b"', "β"]
    assert {row[1] for row in rows} == {"-1.5"}
    assert frame["=name"].tolist() == texts


def test_terminal_controls_are_spelt_out():
    assert printable("\x1b[2Ja\nb\x9b\u202e é") == "\\x1b[2Ja\\nb\\x9b\\u202e é"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_text("old", tmp_path / "a.txt")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_text("new", tmp_path / "a.txt")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]
