import copy
import json
import random
from dataclasses import replace
from functools import reduce

import pytest

from gridproof import registry
from gridproof.findings.judge import JudgeFindings, Scope
from gridproof.judge.referee import Referee
from gridproof.verdict import Verdict

COINS = registry.get("collect-all-coins")
SCOPE = Scope(requested=35, standard=900, sampled=False, description="All.")


def ruled(cases, answers, seconds=lambda: 0):
    referee = Referee(COINS)
    return [referee.findings(replace(r, seconds=seconds())) for r in referee.rule(cases, answers)]


def pieces(chance):
    sizes = [(R, C) for R in range(1, 6) for C in (1, 2, 3, 4, 5, 31, 33) if R % 2 or C % 2]
    cases = [{"R": R, "C": C} for R, C in sizes]
    crash = Verdict.reject("crashed", "")
    answers = [chance.choice([list(COINS.solve(**c) or []), [9], crash]) for c in cases]
    built = JudgeFindings(language="C++11", main="a.cpp", warnings=["careful"], fresh=1)
    return [built, built, *ruled(cases, answers, lambda: chance.randrange(3))]


def merged(first, second):
    total = copy.deepcopy(first)
    total.merge(JudgeFindings.from_json(json.loads(json.dumps(second.to_json()))))
    return total


@pytest.mark.parametrize("seed", range(5))
def test_findings_merge_alike_in_any_order_and_through_json(seed):
    chance = random.Random(seed)
    parts = pieces(chance)
    in_order = reduce(merged, parts)

    while len(parts) > 1:
        chance.shuffle(parts)
        parts.append(merged(parts.pop(), parts.pop()))

    assert parts == [in_order]
    assert in_order.judged == 31


def test_a_judging_that_stops_reports_only_the_smallest_of_the_failures_found():
    cases = [{"R": 1, "C": 31}, {"R": 1, "C": 3}, {"R": 1, "C": 1}]
    found = reduce(merged, ruled(cases, [[0]] * 3))

    first, both = (found.report_fields(SCOPE, keep_going=on, reproduce=str) for on in (False, True))

    assert [size["C"] for size in both["failing_sizes"]] == [3, 31]
    assert both["failing_sizes"][1]["failure"].reproduce == str(cases[0])
    assert [failure.params for failure in first["failures"]] == [cases[1]]
    assert (first["rejected"], len(first["failing_sizes"])) == (1, 1)
    assert (first["coverage"]["judged"], first["coverage"]["standard_judged"]) == (2, 2)
