"""Judging as a job, on the real API, with its shards run in this process."""

import io
import json

import pytest

from gridproof.engine.checking import check_answers
from gridproof.errors import InvalidInput
from gridproof.judge import host
from gridproof.judge.formats import Format
from tests.support import plugins
from tests.support.api import Api
from tests.support.judging import (
    SOLUTIONS,
    coins,
    judge,
    need_sandbox,
    run,
    saved,
    summary,
    use_puzzles,
    zipped,
)
from tests.support.programs import need
from workers.kinds.judge import builds, kind

COINS = "collect-all-coins"
JUDGINGS = f"/v1/puzzles/{COINS}/judgings"


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    need_sandbox()
    with Api(tmp_path_factory.mktemp("judging"), max_source_bytes=5000, max_steps=10**10) as api:
        monkeypatch.setenv("GRIDPROOF_HOME", str(api.folder / "client"))
        monkeypatch.setenv("GRIDPROOF_URL", api.url)
        yield api
    builds.keep_newest(0)


def submit(server, source, **options):
    upload = io.BytesIO(source.read_bytes())
    return server.client.judge(COINS, upload, filename=source.name, **options)


def on_queue(server, *arguments):
    with server.working():
        return judge(*arguments, "--queue")


def test_a_worker_builds_a_source_once(server, monkeypatch):
    need("g++")
    made, build = [], kind._build
    monkeypatch.setattr(kind, "_build", lambda *terms: made.append(terms) or build(*terms))

    job = submit(server, SOLUTIONS / "coins_past_32_bits.cpp", R=1, C=(1, 12), keep_going=True)
    report = server.finish(job)

    assert (report.language, report.accepted, report.rejected) == ("C++17", 6, 6)
    assert server.sql("SELECT count(*) FROM shards")[0][0] > 10
    assert len(made) == 1


def test_the_files_that_a_source_imports_go_with_it(server):
    report = on_queue(server, COINS, SOLUTIONS / "coins_gives_up.py")

    assert summary(report["failures"][0]) == "solution_exists at 1,2"
    assert "==> coins_right.py <==" in server.http.get(f"/v1/jobs/{report['job']}/source").text


def test_no_wait_prints_only_the_ids(server, tmp_path):
    for name in ("a.py", "b.py"):
        coins(tmp_path, "return list(range(C))", name)

    result = run(COINS, tmp_path, "--rows=1", "--sample=5", "--queue", "--no-wait")

    jobs = [server.client.job(line) for line in result.stdout.splitlines()]
    assert [(job.state, job.sampled) for job in jobs] == [("queued", True)] * 2
    assert (result.exit_code, server.finish(jobs[1]).verdict) == (0, "passed")
    refused = run(COINS, "absent.py", "--queue", "--no-wait")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "absent.py was not submitted" in refused.stderr


def test_a_sampled_failure_is_shrunk_as_it_is_locally(server, tmp_path, monkeypatch):
    plugins.put_on_path(monkeypatch, tmp_path, plugins.TERMS)
    (source := tmp_path / "solutions/a.py").parent.mkdir()
    body = "return 'NO' if N % 2 or N > 10**4 else terms(N, K)"
    terms = "def terms(N, K): return ' '.join(str(t) for t in [K] * (N // K) + [N % K] if t)"
    source.write_text(f"{terms}\nclass Terms:\n    def solve(self, N, K): {body}")
    asked = ("terms", source, "--sample=20", "--seed=3", "--where=N=0..1000000")

    (queued,), (local,) = on_queue(server, *asked)["failures"], judge(*asked)["failures"]

    assert 10**4 < queued["params"]["N"] < queued["shrunk_from"]["N"]
    assert queued == local


def test_a_puzzle_names_the_class_that_a_solution_must_have(server):
    solution = server.http.get("/v1/puzzles/lilypads").json()["solution"]

    assert (solution["class_name"], solution["method"]) == ("Lilypads", "traverse")
    assert solution["signatures"]["C++"] == "vector<int> traverse(int R, int C, int r0, int c0)"


def test_the_example_of_a_format_is_an_input_and_its_right_output(server, monkeypatch):
    lamps = Format(plugins.lamps(monkeypatch))

    plain, own = (server.http.get(f"/v1/puzzles/{id}/format").json() for id in (COINS, "lamps"))

    assert (plain["is_own"], plain["input"], plain["output"].count(",")) == (False, "3 3\n", 8)
    cases = lamps.read_input(own["input"])
    verdicts = check_answers(lamps.puzzle, cases, lamps.read_output(own["output"], cases))
    assert (own["is_own"], {verdict.valid for verdict in verdicts}) == (True, {True})


def assert_equal_reports(queued, local):
    for report in (queued, local):
        for failure in report["failures"] + [size["failure"] for size in report["failing_sizes"]]:
            del failure["output"]
        del report["seconds"], report["slowest"]
    assert {name: queued[name] for name in local} == local


def test_the_report_is_that_of_a_local_judging(server, tmp_path):
    source = coins(tmp_path, "return list(range(C)) if R == 1 else [1 // (C - 4)]")
    asked = (COINS, source, "--rows=1-2", "--cols=3-5", "--keep-going", "--time-limit=3")

    queued, local = on_queue(server, *asked, "--label=build=41"), judge(*asked)

    assert_equal_reports(queued, local)
    assert (local["reasons"], local["time_limit"]) == ({"wrong_length": 2, "crashed": 1}, 3)
    assert server.client.job(queued["job"]).labels == {"build": "41"}


def test_an_empty_file_gets_the_same_report_too(server, tmp_path):
    (source := tmp_path / "blank.py").touch()
    queued, local = (
        on_queue(server, COINS, source, "--case=1,1"),
        judge(COINS, source, "--case=1,1"),
    )
    assert_equal_reports(queued, local)
    assert local["reasons"] == {"compile_error": 1}


def test_what_later_shards_count_before_the_first_failure_is_known_is_left_out(server, tmp_path):
    source = coins(tmp_path, "return [0] if C == 3 else list(range(C))")
    job = submit(server, source, R=1, C=(1, 6))
    claims = [server._claim() for _ in range(6)]

    for claim in sorted(claims, key=lambda claim: (claim.number == 2, claim.number)):
        server._run(claim)

    report = server.finish(job)
    assert (report.accepted, report.rejected, report.fresh, report.coverage.judged) == (2, 1, 3, 3)


def test_a_turn_never_ends_within_an_input(server, tmp_path, monkeypatch):
    use_puzzles(monkeypatch)
    monkeypatch.setattr(kind, "_TURN_SECONDS", 0)
    leftover = "_, *ns = map(int, open(0).read().split())\n"
    leftover += "for before, n in zip([0, *ns], ns): print(0 if (before, n) == (2, 3) else 2 * n)"
    asked = ("double", saved(tmp_path, {"a.py": leftover}) / "a.py")

    queued, local = on_queue(server, *asked), judge(*asked)

    assert (queued["accepted"], summary(queued["failures"][0])) == (2, "wrong at 3")
    assert_equal_reports(queued, local)


def test_a_job_on_a_sample_that_misses_its_range_is_incomplete(server, tmp_path, monkeypatch):
    use_puzzles(monkeypatch)
    right = "for case in [*open(0)][1:]: print(eval(case.replace(' ', '*')) % (10**9 + 7))"

    report = on_queue(server, "sparse", saved(tmp_path, {"a.py": right}) / "a.py", "--sample=100")

    assert report["verdict"] == server.client.job(report["job"]).verdict == "incomplete"
    assert (report["rejected"], "generate" in report["sample"]["shortfall"]) == (0, True)


def test_a_sample_is_drawn_by_a_worker_and_never_by_the_api(server, tmp_path, monkeypatch):
    solver = f"open({str(tmp_path / 'solved')!r}, 'w')"
    plugins.put_on_path(monkeypatch, tmp_path, plugins.counting(solver))
    source = io.BytesIO(b"class Counting:\n    def solve(self, R, C): return range(R * C)")

    job = server.client.judge("counting", source, filename="a.py", sample=3)

    assert (job.total, job.sampled, server.client.report(job.id).verdict) == (0, True, "incomplete")
    assert not (tmp_path / "solved").exists()
    report = server.finish(job)
    assert (report.verdict, report.accepted, report.coverage.requested) == ("passed", 3, 16)


def test_a_full_disk_fails_the_job_and_a_retry_judges_it(server, tmp_path, monkeypatch):
    job = submit(server, coins(tmp_path, "return [0]"), case="1,1")
    with monkeypatch.context() as full:
        full.setattr(host, "_LEAST_FREE_BYTES", 2**80)
        server.work()

    failed = server.client.job(job.id)
    assert (failed.state, failed.error_code, failed.verdict) == ("failed", "host_fault", None)
    assert "is full" in failed.error
    assert server.finish(server.client.retry(job.id)).verdict == "passed"


def test_the_main_file_is_asked_for_at_once_unless_the_archive_is_large(server, tmp_path):
    both = {"brute.py": "print(0)", "solution.py": "print(1)"}
    saved(tmp_path, {"a.zip": zipped(both), "b.zip": zipped(both | {"c.py": "\n" * 2**19})})

    refusal = server.http.post(f"{JUDGINGS}?filename=a.zip", content=zipped(both)).json()
    chosen = on_queue(server, COINS, tmp_path / "a.zip", "--case=1,1", "--main=solution.py")

    assert (refusal["field"], "brute.py, solution.py" in refusal["detail"]) == ("main", True)
    assert (chosen["main"], chosen["rejected"]) == ("solution.py", 1)
    with pytest.raises(InvalidInput, match=r"Job \w+ failed.* brute.py, solution.py"):
        on_queue(server, COINS, tmp_path / "b.zip", "--case=1,1")


def test_a_source_that_does_not_build_is_one_rejection(server, tmp_path):
    report = server.finish(submit(server, coins(tmp_path, "not Python at all"), keep_going=True))

    assert (report.reasons, len(report.failures)) == ({"compile_error": 1}, 1)
    assert "SyntaxError" in report.failures[0].output
    assert server.client.job(report.job).done == 0


def test_uploaded_code_runs_in_the_sandbox(server, tmp_path):
    source = coins(tmp_path, f"open({str(server.settings.home / 'gridproof.db')!r}); return [0]")

    (failure,) = server.finish(submit(server, source, case="1,1")).failures

    assert "FileNotFoundError" in failure.output


def test_a_folder_of_contest_programs(server, tmp_path, monkeypatch):
    plugins.lamps(monkeypatch)
    (source := tmp_path / "wrong_answer/gives_up.py").parent.mkdir()
    source.write_text('for t in range(int(input())): print(f"Case #{t + 1}: IMPOSSIBLE")')
    (tmp_path / "too_long.py").write_text("#" * 5001)

    report = on_queue(server, "lamps", tmp_path, "--rows=2")

    too_long, gives_up = report["solutions"]
    assert "GRIDPROOF_MAX_SOURCE_BYTES" in too_long["error"]
    (failure,) = gives_up["report"]["failures"]
    assert failure["message"].startswith("Case 2 of 4")
    assert failure["reproduce"].endswith(f"--case 2,2 --alone {source}")


def test_a_file_is_judged_whatever_its_name(server, tmp_path):
    for stem in ("Zo\udceb", "x" * 250):  # The first is Latin-1, as an old zip file leaves it.
        (tmp_path / f"{stem}.py").write_bytes((SOLUTIONS / "coins_right.py").read_bytes())

    report = on_queue(server, COINS, tmp_path, "--case=1,1")

    assert [solution["report"]["accepted"] for solution in report["solutions"]] == [1, 1]


def test_the_source_is_served_as_text(server):
    text = "# <script>alert('é')</script>\n"
    job = server.http.post(f"{JUDGINGS}?filename=a.py&case=1,1", content=text.encode("utf-16"))

    served = server.http.get(f"/v1/jobs/{job.json()['id']}/source")

    assert (served.text, served.headers["content-type"]) == (text, "text/plain; charset=utf-8")
    assert served.headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "filename"),
        ("filename=a.rs", "not a .py, .cpp, .c or .java file"),
        ("filename=a.py&time_limit=31", "time_limit"),
        ("filename=a.py&case=1,1&R=2", "names one instance"),
        ("filename=a.py&R=1-1000&C=1-1000", "GRIDPROOF_MAX_SIZES"),
        ("filename=a.py&R=700-1000&C=700-1000", "GRIDPROOF_MAX_STEPS"),
        ("filename=a.py&batch=true", "has the Topcoder class"),
    ],
)
def test_what_cannot_be_judged_is_refused_at_once(server, query, cause):
    source = (SOLUTIONS / "coins_right.py").read_bytes()

    refusal = server.http.post(f"{JUDGINGS}?{query}", content=source)

    assert refusal.is_client_error
    assert cause in json.dumps(refusal.json())
