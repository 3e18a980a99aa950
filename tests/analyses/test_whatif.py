import pytest
from oracle import all_scores

from optenrich.analyses.whatif import best_selections, forbid, force, without_terms
from optenrich.errors import InputError
from optenrich.formulations.netgen import NetGen
from optenrich.formulations.netgen.examples import random_problem
from optenrich.solvers import solve


@pytest.mark.parametrize("seed", range(25))
def test_every_question_matches_brute_force(seed):
    problem = random_problem(seed, terms=8)
    scores, result = all_scores(problem), solve(problem)
    for answer in without_terms(result, jobs=2):
        twins = set(problem.space.equivalents(problem.terms.index(answer.term)))
        best = max(score for selection, score in scores.items() if twins.isdisjoint(selection))
        assert answer.proven
        assert answer.loss == pytest.approx(result.objective - best, abs=1e-6)
        assert answer.term in answer.removed
    for position, term in enumerate(problem.terms):
        answer = force(result, term)
        best = max(score for selection, score in scores.items() if position in selection)
        assert answer.proven
        assert answer.loss == pytest.approx(result.objective - best, abs=1e-6)
        assert term in answer.result.terms


@pytest.mark.parametrize("seed", range(40))
def test_the_best_selections_match_brute_force(seed):
    problem = random_problem(seed, terms=8)
    space = problem.space
    distinct = [t for t in range(8) if space.representative[t] == t and space.sizes[t]]
    expected = sorted(all_scores(problem, distinct).values(), reverse=True)[:20]
    found = best_selections(solve(problem), 20, jobs=1 + seed % 2)
    assert [each.objective for each in found] == pytest.approx(expected, abs=2e-6)
    assert len({frozenset(each.selection) for each in found}) == len(found)
    assert {each.status for each in found} == {"optimal"}


def test_forbidding_a_term_names_its_replacement_and_not_its_twin():
    sets = {"small": "abc", "twin": "abc", "wider": "abcx", "other": "yz"}
    result = solve(NetGen.from_sets(sets, "abc", p1=0.5, q=0.01, alpha=3))
    answer = forbid(result, "small")
    assert (answer.removed, answer.added) == (("small",), ("wider",))
    assert answer.loss == pytest.approx(0.683097, abs=1e-6)  # log(0.99 / 0.5), for the gene x


def test_a_loss_from_an_unproven_answer_is_an_open_range():
    result = solve(random_problem(3), "greedy")
    answer = forbid(result, result.terms[0])
    assert not answer.proven
    assert answer.to_dict()["loss_bounds"][1] is None


def test_an_unknown_term_is_named():
    with pytest.raises(InputError, match="GO:404"):
        force(solve(random_problem(0)), "GO:404")


def test_questions_left_without_time_get_a_valid_range():
    result = solve(random_problem(3))
    for hurried, full in zip(
        without_terms(result, time_limit=1e-9), without_terms(result), strict=True
    ):
        least, most = hurried.loss_bounds
        assert least - 1e-6 <= full.loss <= most + 1e-6


def test_questions_on_a_forced_answer_keep_its_term_and_count_twins_as_one():
    sets = {"A": "ab", "twin": "ab", "B": "cd"}
    forced = force(solve(NetGen.from_sets(sets, "abcd", p1=0.8, q=0.01, alpha=3)), "twin").result
    assert [answer.term for answer in without_terms(forced)] == ["B"]
    best = best_selections(forced, 4)
    assert [each.terms for each in best] == [("twin", "B"), ("twin",)]
    with pytest.raises(InputError, match="both required and forbidden"):
        forbid(forced, "twin")
    with pytest.raises(InputError, match="runner-up"):
        force(best[1], "B")
