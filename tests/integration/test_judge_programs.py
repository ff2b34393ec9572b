"""One row of coins has one answer, 0 to C - 1, which a shell script can give."""

import shlex

import pytest
from typer.testing import CliRunner

from services.cli.app import app
from tests.support import judging

ANSWER = 'i=0; while [ $i -lt $C ]; do printf "$i "; i=$((i + 1)); done; echo'


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def judge(script, *flags, cols="1-6"):
    row = ("collect-all-coins", "--rows=1", f"--cols={cols}")
    return judging.judge(*row, *flags, "--", "sh", "-c", script)


def failures(report):
    return [(failure["params"]["C"], failure["code"]) for failure in report["failures"]]


def test_a_right_command_is_accepted_whatever_it_says_on_stderr():
    assert judge(f"read R C; echo thinking >&2; {ANSWER}")["accepted"] == 6


def test_a_count_is_declared_and_never_guessed():
    script = f"read R C; echo $C; {ANSWER}"

    assert judge(script, "--counted")["accepted"] == 6
    assert failures(judge(script)) == [(1, "wrong_length")]


@pytest.mark.parametrize(
    ("misdeed", "code"),
    [
        ("exit 0", "malformed"),
        ("echo '{ }'; exit 0", "solution_exists"),
        ("echo 0 1 2 4294967299; exit 0", "out_of_range"),
        ("echo 0 1 2 3; exit 3", "crashed"),
        ("kill -ABRT $$", "crashed"),
        ("while :; do :; done", "time_limit"),
        ("exec >&- 2>&-; sleep 600", "time_limit"),
        ("yes", "output_limit"),
        ("yes >&2", "output_limit"),
    ],
)
def test_each_misdeed_has_its_verdict(misdeed, code):
    seconds = 0.2 if code == "time_limit" else 30
    script = f"read R C; if [ $C = 4 ]; then {misdeed}; fi; {ANSWER}"

    report = judge(script, "--keep-going", f"--time-limit={seconds}")

    assert (report["accepted"], failures(report)) == (5, [(4, code)])


def test_the_smallest_failure_is_reported_although_a_larger_one_ends_first():
    assert failures(judge("read R C; [ $C = 1 ] && sleep 0.3; exit 1")) == [(1, "crashed")]


def test_a_script_of_several_lines_is_reproduced_as_it_was_given():
    command = ["sh", "-c", "read R C\n\techo 'it is' $C"]

    shown = CliRunner().invoke(app, ["judge", "collect-all-coins", "--", *command]).stdout

    reproduce = shown.partition("Reproduce: ")[2].partition("\n\n")[0]
    assert shlex.split(reproduce)[3:] == ["--case", "1,1", "--", *command]


def test_a_batch_may_read_everything_before_it_prints_anything(tmp_path):
    script = f"""echo >> starts; cat > $$; while read R C; do {ANSWER}; done < $$ > $$.out
                 printf %s "$(cat $$.out)" """

    assert judge(script, "--batch", cols="1-300")["accepted"] == 300
    assert len((tmp_path / "starts").read_text()) < 300


def test_a_batch_goes_on_after_a_wrong_answer():
    script = f"while read R C; do [ $C = 4 ] && C=3; {ANSWER}; done"

    report = judge(script, "--batch", "--keep-going", cols="1-300")

    assert (report["accepted"], failures(report)) == (299, [(4, "wrong_length")])


def test_a_crash_is_traced_to_its_case_although_earlier_answers_were_lost():
    script = f"while read R C; do [ $C = 2 ] && exit 9; {ANSWER}; done > $$; cat $$"

    report = judge(script, "--batch", "--keep-going", cols="1-300")

    assert (report["accepted"], failures(report)) == (299, [(2, "crashed")])
    assert "--case 1,2 --batch --" in report["failures"][0]["reproduce"]


@pytest.mark.parametrize(
    ("afterwards", "code"), [("exit 0", "malformed"), ("yes 0", "output_limit")]
)
def test_a_batch_that_can_do_only_one_case_is_rejected(afterwards, code):
    script = f"read R C; {ANSWER}; if read more; then {afterwards}; fi"

    report = judge(script, "--batch", cols="1-300")

    assert failures(report) == [(2, code)]
    assert "passes on its own" in report["failures"][0]["message"]
    assert "--cols 1-300" in report["failures"][0]["reproduce"]


def test_the_culprit_of_a_crash_is_found_without_a_process_for_each_case(tmp_path):
    unflushed = f"while read R C; do [ $C = 90 ] && exit 9; {ANSWER}; done > $$; cat $$"

    report = judge(f"echo >> starts; {unflushed}", "--batch", "--keep-going", cols="1-100")

    assert (report["accepted"], failures(report)) == (99, [(90, "crashed")])
    assert len((tmp_path / "starts").read_text()) < 20


def test_a_crash_that_takes_earlier_cases_is_traced_to_the_case_that_it_strikes():
    script = f"n=0; while read R C; do [ $((n += 1)) = 7 ] && exit 9; {ANSWER}; done > $$; cat $$"

    report = judge(script, "--batch", cols="1-40")

    assert failures(report) == [(7, "crashed")]
    assert "passes on its own" in report["failures"][0]["message"]


def test_in_a_batch_the_time_limit_is_for_each_case():
    spin = "n=0; while [ $((n += 1)) -lt 5000 ]; do :; done"
    script = f"while read R C; do {spin}; while [ $C = 40 ]; do :; done; {ANSWER}; done"

    report = judge(script, "--batch", "--time-limit=0.2", cols="1-50")

    assert (report["accepted"], failures(report)) == (39, [(40, "time_limit")])


def test_a_batch_must_end_well():
    answers = f"while read R C; do {ANSWER}; done"

    assert failures(judge(f"{answers}; echo done", "--batch", cols="3")) == [(3, "malformed")]
    assert failures(judge(f"{answers}; exit 1", "--batch", cols="3")) == [(3, "crashed")]
