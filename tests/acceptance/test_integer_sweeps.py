"""Precompute, audit, look up, list, export and delete a puzzle that is no grid."""

import json

import pytest

from tests.support.plugins import TERMS
from tests.support.stack import Stack

SMALL = ("--where", "N=-3..3")
HUGE = 10**100 - 2


def with_plugin(stack, text=TERMS):
    (stack.folder / "terms.py").write_text(text)
    stack.settings["puzzle_path"] = str(stack.folder / "terms.py")
    return stack


@pytest.fixture(scope="module")
def up(shared_stack):
    with_plugin(shared_stack).start_up()
    shared_stack.run("precompute", "terms", *SMALL)
    shared_stack.run("precompute", "terms", "--sample", 100)
    return shared_stack


def test_a_small_range_is_exhausted_and_asserted_claims_are_counted_apart(up):
    (report,) = up.run_json("precompute", "terms", *SMALL)
    counts = [report[name] for name in ("expected", "solved", "impossible", "asserted", "reused")]
    assert (report["verdict"], report["sampled"], counts) == ("passed", False, [28, 12, 0, 16, 28])
    assert report["scope"] == "All 28 instances with N=-3..3."
    text = up.run("audit", "terms", *SMALL).stdout
    assert "16 instances were only asserted" in text
    assert '"Optimal" means as good as the puzzle\'s own answer' in text
    assert "grid" not in text


def test_a_sample_never_looks_like_the_whole_range(up):
    first, again, other = (
        up.finish(up.client.submit("terms", sample=100, seed=seed)).model_dump()
        for seed in (None, 0, 1)
    )
    assert (first["sampled"], first["expected"], again["reused"]) == (True, 100, 100)
    assert first["digest"] == again["digest"] != other["digest"]
    assert up.client.job(first["job"]).sampled
    for words in (("precompute", "terms", "--sample", 100), ("audit", "terms")):
        assert "terms: passed on a sample" in up.run(*words).stdout
    assert "too large to count" in up.run("results", "terms", "--limit", 1).stderr
    assert "--partial" in up.run("export", "terms", expect=1).stderr
    assert "Only a part" in up.http.get("/v1/puzzles/terms/coverage").json()["summary"]


def test_one_instance_is_computed_alone_and_printed_as_text(up):
    assert up.run("answer", "terms", -HUGE - 2, HUGE - 6).stdout == f"{6 - HUGE} -8\n"
    assert next(up.client.jobs()).total == 1
    assert up.run("answer", "terms", 0, 2).stdout == "\n"
    claim = up.run("answer", "terms", -3, 2)
    assert (claim.stdout, "Asserted" in claim.stderr) == ("NO\n", True)
    result = up.run_json("answer", "terms", -3, 2)
    assert (result["answer"], result["verification"]["method"]) == (None, "asserted")


def test_results_come_in_the_order_of_their_parameters_across_pages(up):
    listed, query = [], {"limit": 30}
    while query.get("cursor", True):
        page = up.http.get("/v1/puzzles/terms/results", params=query).json()
        listed += [tuple(item["params"].values()) for item in page["items"]]
        query["cursor"] = page["next_cursor"]
    assert listed == sorted(set(listed))
    assert (listed[0][0], listed[-1][0]) == (-(10**100), 10**100)
    assert [(len(listed),)] == up.sql("SELECT sum(solved + asserted) FROM blocks")
    found = up.run_json("results", "terms", *SMALL, "--where", "K=4", "--solvable")
    assert [result["params"]["N"] for result in found] == [-2, 0, 2]


@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet"])
def test_pandas_and_duckdb_round_no_number(up, extension):
    import duckdb
    import pandas

    results = list(up.client.stored("terms"))
    answers = [hit.answer for hit in up.client.lookup("terms", [r.params for r in results])]
    path = up.folder / f"terms.{extension}"
    up.run("export", "terms", "--partial", "-o", path)
    frame = {
        "jsonl": lambda: pandas.read_json(path, lines=True, dtype=False),
        "csv": lambda: pandas.read_csv(path),
        "parquet": lambda: pandas.read_parquet(path),
    }[extension]()
    fetched = duckdb.sql(f"SELECT N, K, answer FROM '{path}'").fetchall()
    for rows in (list(zip(frame.N, frame.K, frame.answer, strict=True)), fetched):
        assert [{"N": int(N), "K": int(K)} for N, K, _ in rows] == [r.params for r in results]
        texts = [answer.removeprefix("'") if isinstance(answer, str) else "" for *_, answer in rows]
        assert texts == [answer or "" for answer in answers]


def test_deleting_takes_bounds_on_any_parameter(up):
    words = ("store", "delete", "terms", *SMALL, "--where", "K=6-8", "--no-compact")
    assert up.run_json(*words)["deleted"] == 14
    assert up.run_json("audit", "terms", *SMALL, expect=1)[0]["missing"] == 14
    assert (
        "whole sizes" in up.run("store", "delete", "lilypads", "--where", "r0=0", expect=2).stderr
    )
    up.run("precompute", "terms", *SMALL)


def test_a_failure_in_a_sample_is_shrunk_to_the_border(tmp_path):
    wrong = TERMS.replace("    whole, rest =", "    N -= 2 * (N > 77_777_777)\n    whole, rest =")
    with Stack(tmp_path) as stack:
        (report,) = with_plugin(stack, wrong).run_json(
            "precompute", "terms", "--sample", 100, expect=1
        )
    smallest = report["failures"][0]
    assert 77_777_777 < smallest["params"]["N"] < 78_000_000
    assert sum(map(int, smallest["answer"].split())) == smallest["params"]["N"] - 2
    assert "shrunk" in report["checks"][-1]


def test_a_sample_that_misses_its_range_is_incomplete(tmp_path):
    never_solvable = TERMS.replace("if N % 2:", "if True:").replace("10**100", "10**6")
    with Stack(tmp_path) as stack:
        with_plugin(stack, never_solvable)
        for command in ("precompute", "audit"):
            (report,) = stack.run_json(command, "terms", "--sample", 20, expect=1)
            assert (report["verdict"], report["missing"]) == ("incomplete", 0)
            assert "`generate`" in report["sample"]["shortfall"]


def test_a_stored_answer_refutes_a_worse_one_and_a_better_one_replaces_it(tmp_path):
    def precompute(text, expect=0):
        words = ("precompute", "terms", "--where", "N=8", "--where", "K=4")
        return with_plugin(stack, text).run_json(*words, expect=expect)[0]

    worse = TERMS.replace("divmod(abs(N), K)", "divmod(abs(N), K := 2)")
    with Stack(tmp_path) as stack:
        precompute(worse)
        assert precompute(TERMS)["changes"] == [{"N": 8, "K": 4}]
        (failure,) = precompute(worse, expect=1)["failures"]
        assert (failure["code"], failure["answer"]) == ("refuted", "2 2 2 2")
        assert stack.run("answer", "terms", 8, 4).stdout == "4 4\n"


def test_no_wait_prints_only_the_id_of_a_job_that_can_be_watched(up):
    for command in ("precompute", "audit"):
        (job_id,) = up.run(command, "terms", *SMALL, "--no-wait").stdout.splitlines()
        up.run("jobs", "watch", job_id)
        assert json.loads(up.run("report", job_id, "--json").stdout)["expected"] == 28
