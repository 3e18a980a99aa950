import itertools

import pandas as pd
import pytest
from surface import LISTED, gene_sets, inputs, run, run_json, write_study

from optenrich import InputError, netgen

CANDIDATES = (0, 5, 20, 21, 25, 31)  # the distinct terms that hold a listed gene


@pytest.fixture(scope="module")
def found():
    return netgen(LISTED, **inputs())


def scores(found, allowed):
    subsets = (each for size in range(7) for each in itertools.combinations(CANDIDATES, size))
    return sorted((found.result.problem.score(s) for s in subsets if allowed(s)), reverse=True)


def test_forbidding_a_term_forbids_its_equivalents(found):
    answer = found.without("t90")
    assert answer.proven
    assert answer.loss == pytest.approx(
        found.result.objective - scores(found, lambda s: 0 not in s)[0]
    )
    assert {each.term: each.loss for each in found.what_if()}["T00"] == pytest.approx(answer.loss)


def test_why_not_gives_the_cost_of_forcing_a_term_in(found):
    answer = found.why_not("T91")
    assert answer.loss == pytest.approx(
        found.result.objective - scores(found, lambda s: 31 in s)[0]
    )
    assert "T91" in answer.added


def test_the_best_selections_start_with_the_answer(found):
    first, second = found.best(2)
    assert set(first.terms) == set(found.result.terms)
    assert first.objective > second.objective >= scores(found, lambda s: True)[1] - 1e-9


def test_questions_by_name_reach_every_output(capsys, tmp_path):
    out = tmp_path / "out"
    questions = "--what-if", "--why-not", "Process T91", "--without", "T20", "--best", "3"
    arguments = "netgen", *write_study(tmp_path), *questions
    data = run_json(capsys, *arguments, "--out", out)
    asked = {(each["question"], each["id"]) for each in data["what_if"]}
    assert asked == {("without", "T00"), ("without", "T05"), ("without", "T20"), ("with", "T91")}
    assert [each["rank"] for each in data["best"]] == [1, 2, 3]
    assert pd.read_csv(out / "what_if.csv").loss.tolist() == pytest.approx(
        [each["loss"] for each in data["what_if"]]
    )
    for text in (run(capsys, *arguments)[1], (out / "report.html").read_text(encoding="utf-8")):
        assert "with T91 process T91" in text
        assert "out: T05 second process" in text
        assert "the selection does not change" in text


def test_an_unknown_name_gets_suggestions_and_a_shared_name_is_refused(capsys, tmp_path):
    study = write_study(tmp_path, {"T00": "first process", "T01": "same", "T02": "Same"})
    assert (
        "Did you mean 'first process' (T00)?"
        in run(capsys, "netgen", *study, "--without", "first")[2]
    )
    assert "such as T01 or T02" in run(capsys, "netgen", *study, "--without", "same")[2]
    with pytest.raises(InputError, match="Identifiers look like T00"):
        netgen(LISTED, annotations=gene_sets(), why_not="GO:1")
