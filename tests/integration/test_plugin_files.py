"""One-file plug-ins, each in a real child process."""

import dataclasses
import hashlib
import os
import threading
import time
import zipfile

import pytest

import gridproof
from gridproof import Impossible, Puzzle, registry
from gridproof.catalogue import Catalogue
from gridproof.domain import Domain
from gridproof.engine.checking import check_result
from gridproof.engine.members import Members
from gridproof.engine.sweeping import engine_for
from gridproof.errors import (
    Interrupted,
    InvalidInput,
    PluginCrashed,
    PluginError,
    VerificationFailed,
)
from gridproof.package.jury import verify_solver
from gridproof.plugins import sources
from gridproof.settings.model import Settings
from gridproof.space import Run
from services.cli.display import Display
from tests.support.plugins import LAMPS, counting, lamps, put_on_path
from tests.support.stack import Stack
from tests.support.waiting import eventually
from workers.kinds.sweep import pipeline


@pytest.fixture
def write(monkeypatch, tmp_path):
    return lambda text: put_on_path(monkeypatch, tmp_path, text)


def test_a_folder_gives_each_file_that_defines_a_puzzle(write, tmp_path, monkeypatch):
    write(counting())
    (tmp_path / "notes.py").write_text("raise SystemExit")
    (tmp_path / "half_done.py").write_text("PUZZLE = (")
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", os.pathsep.join(map(str, [tmp_path, LAMPS, "/no"])))
    assert registry.ids()[3:] == ["counting", "half-done", "lamps"]
    assert gridproof.solve("Counting", R=1, C=3) == [0, 1, 2]
    with pytest.raises(PluginError, match="SyntaxError"):
        registry.get("half-done")
    with pytest.raises(InvalidInput, match="names /no, which cannot be read"):
        registry.get("absent")
    (tmp_path / "copy.py").write_text(counting("0"))
    with pytest.raises(PluginError, match=r"Both .*copy\.py and .*my_problem\.py define counting"):
        registry.get("counting")


def test_an_edit_changes_both_versions_and_the_old_puzzle_keeps_the_old_code(write):
    write(counting("if R == 4: os._exit(9)"))
    old = registry.get("counting")
    write(counting("return [7]"))
    new = registry.get("counting")
    assert new.solver_version != old.solver_version
    assert new.validator_version != old.validator_version
    with pytest.raises(PluginCrashed, match="on 4×1: its process ended with exit status 9"):
        old.solve(R=4, C=1)
    assert (old.solve(R=1, C=2), new.solve(R=1, C=2)) == ([0, 1], [7])


def verify_in_one_request(C):
    return verify_solver(Domain.select(registry.get("counting"), {"R": (1, 1), "C": (C, C)}))


def versions():
    puzzle = registry.get("counting")
    return puzzle.solver_version, puzzle.validator_version


def test_a_files_version_is_its_hash_and_a_stated_one_counts_too(write, monkeypatch):
    text = counting(more='solver_version=int(os.environ.get("SOLVER", 1))')
    write(text)
    as_released = int(hashlib.sha256(text.encode()).hexdigest(), 16) % (2**31 - 1) + 1
    old = registry.get("counting")
    assert versions() == (as_released, as_released)
    monkeypatch.setenv("SOLVER", "2")
    registry.plugin("counting").retire()
    with pytest.raises(Interrupted, match="has changed while in use"):
        old.solve(R=1, C=1)
    assert [version == as_released for version in versions()] == [False, True]


def test_a_change_to_what_it_depends_on_is_an_edit(write, tmp_path):
    table, jury = tmp_path / "table.txt", tmp_path / "jury/deep"
    jury.mkdir(parents=True)
    table.write_text("1")
    reading = "TABLE = int(pathlib.Path(__file__).with_name('table.txt').read_text())"
    write(counting("return [TABLE]", 'depends_on=["table.txt", "jury"]') + reading)
    first = versions()
    table.write_text("2")
    second = versions()
    assert registry.get("counting").solve(R=1, C=1) == [2]
    (jury / "main.cpp").touch()
    assert len({*first, *second, *versions()}) == 3

    (jury / "main.cpp").rename(jury / ".main.cpp.swp")
    table.write_text("1")
    assert versions() == first
    table.unlink()
    with pytest.raises(PluginError, match=r"table\.txt"):
        versions()


@pytest.mark.parametrize(
    ("depends_on", "cause"),
    [
        ('["absent"]', "depends_on names .*absent, which does not exist"),
        ('"log"', r"must be a list, such as \['log'\]"),
        ('["log"]', "change with every import"),
    ],
)
def test_a_dependency_that_cannot_be_followed_is_refused(write, depends_on, cause):
    writing = "pathlib.Path(__file__).with_name('log').write_text('imported')"
    write(counting(more=f"depends_on={depends_on}") + writing)
    with pytest.raises(PluginError, match=cause):
        versions()


def test_an_installed_plug_ins_versions_follow_all_of_its_code(tmp_path, monkeypatch):
    site = Stack(tmp_path).add_module("sibling", "FIRST = 1")
    (package := site / "contest").mkdir()
    (package / "late.py").write_text("SECOND = 1")
    solver = "from contest import late; return [sibling.FIRST, late.SECOND]"
    (package / "__init__.py").write_text("import sibling" + counting(solver))
    monkeypatch.setenv("PYTHONPATH", str(site))
    installed = [sources.PluginSource("counting", "contest:PUZZLE")]
    monkeypatch.setattr(sources, "installed", lambda: installed)

    seen = {*versions()}
    for file, answer in ((site / "sibling.py", [2, 1]), (package / "late.py", [2, 2])):
        file.write_text(file.read_text().replace("1", "2"))
        assert registry.get("counting").solve(R=1, C=1) == answer
        seen |= {*versions()}
    assert len(seen) == 3


def test_a_change_to_a_module_that_a_file_imports_is_an_edit(write, tmp_path):
    (helper := tmp_path / "helper.py").write_text("FIRST = 1")
    importing = f"import sys; sys.path.append({str(tmp_path)!r}); import helper"
    write(counting("return [helper.FIRST]") + importing)
    before = versions()
    helper.write_text("FIRST = 2")
    assert registry.get("counting").solve(R=1, C=1) == [2]
    assert len({*before, *versions()}) == 2


def test_libraries_do_not_count_as_a_files_code(write):
    write(counting() + "import sysconfig, odf, zoneinfo; sysconfig.get_config_vars()")
    registry.get("counting")
    assert registry.plugin("counting").process.dependencies == []


def test_a_plug_in_may_be_installed_as_a_zip(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "contest.zip"))
    installed = [sources.PluginSource("counting", "contest:PUZZLE")]
    monkeypatch.setattr(sources, "installed", lambda: installed)
    seen = set()
    for number in (1, 2):
        with zipfile.ZipFile(tmp_path / "contest.zip", "w") as archive:
            archive.writestr("contest.py", text := counting(f"return [{number}]"))
        assert registry.get("counting").solve(R=1, C=1) == [number]
        assert registry.plugin("counting").module_texts()[0] == {"contest": text}
        seen |= {*versions()}
    assert len(seen) == 2


def test_an_unchanged_plug_in_is_at_hand_and_any_change_shows_at_once(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_ROUNDING_SECONDS", 0)
    file = write(counting("return [1]"))
    assert registry.loaded("counting") is None
    puzzle = registry.get("counting")
    assert registry.loaded("Counting") is puzzle

    (tmp_path / "added.py").write_text("PUZZLE = None")
    assert ("added" in registry.ids(), registry.loaded("counting")) == (True, puzzle)

    before = file.stat()
    write(counting("return [2]"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` would
    assert registry.loaded("counting") is None
    assert registry.get("counting").solve(R=1, C=1) == [2]
    monkeypatch.delenv("GRIDPROOF_PUZZLE_PATH")
    assert "counting" not in registry.ids()


def test_a_plug_in_that_crashed_once_on_import_comes_back(write, tmp_path):
    mark = f"pathlib.Path({str(tmp_path / 'crashed')!r})"
    write(f"{counting()}\nif not {mark}.exists(): {mark}.touch(); os._exit(1)")
    with pytest.raises(PluginError, match="exit status 1"):
        registry.get("counting")
    catalogue = Catalogue()
    eventually(lambda: "counting" in [puzzle.id for puzzle in catalogue.loaded()])
    assert catalogue.unavailable() == {}


@pytest.mark.parametrize(
    ("fault", "cause"), [("1 / 0", "ZeroDivisionError"), ("os._exit(3)", "exit status 3")]
)
def test_a_fault_in_the_middle_of_a_run_names_its_instance(write, fault, cause):
    solver = f"if further['c0'] == 2: {fault}\n    if further['c0'] == 3: return []"
    write(counting(solver, 'parameters=("R", "C", "r0", "c0")'))
    with pytest.raises(PluginError, match=rf"solve on 1×4 from \(0, 2\): .*{cause}"):
        verify_in_one_request(C=4)
    verdict = gridproof.check("counting", [0, 1, 2, 3], R=1, C=4, r0=0, c0=2)
    assert (verdict.valid, verdict.refutes) == (True, False)


def test_the_time_limit_is_for_each_call_and_not_for_the_run(write, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_PLUGIN_SECONDS", "1.5")
    write(counting("time.sleep(0.5)", 'parameters=("R", "C", "r0", "c0")'))
    assert len(verify_in_one_request(C=4).of_both_outcomes) == 4
    assert registry.plugin("counting").process.seconds == Settings().plugin_seconds


def test_a_valid_answer_refutes_a_claim_of_impossibility(write):
    write(counting("if C == 3: return Impossible({})", "check_certificate=lambda *_, **__: True"))
    verdict = gridproof.check("counting", range(6), R=2, C=3)
    assert (verdict.valid, verdict.code, verdict.refutes) == (True, "ok", True)
    assert "calls 2×3 impossible" in verdict.message
    assert not gridproof.check("counting", range(4), R=2, C=2).refutes
    assert not gridproof.check("counting", [1], R=2, C=3).refutes


def code_of_certificate(write, returned):
    write(counting("return Impossible({})", f"check_certificate=lambda _, R, C: {returned}"))
    return check_result(registry.get("counting"), {"R": 1, "C": 1}, Impossible({})).code


def test_only_a_yes_accepts_a_certificate(write):
    for yes in ("Verdict.accept()", "__import__('numpy').int64(2) > 1", "R + C"):
        assert code_of_certificate(write, yes) == "ok"
    for no in ("Verdict.reject('even', 'It is even.')", "None"):
        assert code_of_certificate(write, no) == "bad_certificate"
    for neither in ("'It is even.'", "(side < 0 for side in (R, C))"):
        with pytest.raises(PluginError, match=r"check_certificate on 1×1: .* not True, False"):
            code_of_certificate(write, neither)


def test_a_search_proves_or_refutes_a_claim(write):
    write(counting("return Impossible()", "search=lambda R, C: {1: 0, 2: 5}.get(R)"))
    assert gridproof.check("counting", [], R=1, C=1).valid
    assert gridproof.solve("counting", R=1, C=1) == []
    with pytest.raises(VerificationFailed, match="counts 5 answers"):
        gridproof.check("counting", [], R=2, C=1)
    assert gridproof.check("counting", [], R=3, C=1).code == "unproven"
    engine = engine_for(registry.get("counting"))
    assert [engine.count(Members.of([(R, 1, 0)])) for R in (1, 2, 3)] == [[0], [5], None]


def test_ranges_do_not_wait_behind_a_slow_call(write, tmp_path):
    gate = tmp_path / "gate"
    held = f"pathlib.Path({str(gate)!r})"
    solver = f"{held}.touch()\n    while {held}.exists(): time.sleep(0.01)"
    write(counting(solver, 'parameters=("R", "C", "K"), ranges=lambda R, C: {"K": range(R + C)}'))
    puzzle = registry.get("counting")
    slow = threading.Thread(target=puzzle.solve, kwargs={"R": 1, "C": 1, "K": 0})
    slow.start()
    eventually(gate.exists)
    found = [puzzle.space.values({"R": R, "C": 2}, {}) for R in (3, 70)]
    assert (found, slow.is_alive()) == ([range(5), range(72)], True)
    gate.unlink()
    slow.join()


def test_ranges_that_are_not_ranges_are_refused_on_import(write):
    write(counting(more='parameters=("R", "C", "K"), ranges=lambda R, C: {"K": [1, 2]}'))
    with pytest.raises(PluginError, match=r"ranges on R=1, C=1: .* ascending range"):
        registry.get("counting")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"parameters": ("K", "N")}, "begins with"),
        ({"parameters": ("N",), "cols": range(1, 9)}, "range of N"),
        ({"parameters": ("N", "K")}, "need ranges"),
        ({"ranges": dict}, "ranges needs them"),
        ({"parameters": ("N", "R"), "ranges": dict}, "cannot be named 'R'"),
        ({"parameters": ("N", "answer"), "ranges": dict}, "cannot be named 'answer'"),
        ({"parameters": ("N", "K", "K"), "ranges": dict}, "different names"),
        ({"picture": "grid"}, "picture must be"),
    ],
)
def test_a_puzzle_that_makes_no_sense_says_why(fields, cause):
    sides = range(1, 3)
    with pytest.raises(ValueError, match=cause):
        Puzzle(id="a", rules="", rows=sides, solve=list, validate=list, **{"cols": sides} | fields)


def test_the_lamps_are_right_on_small_grids_and_agree_with_their_search(monkeypatch):
    puzzle = lamps(monkeypatch)
    engine = engine_for(puzzle)
    for run in Domain.select(puzzle, {"N": (1, 7)}).runs():
        assert engine.replay(run, engine.solve(run)) == {}
    assert engine.count(Members.of_run(Run((3, 3), 0, 9))) == [0, 0, 6, 5, 1, 0, 0, 0, 0]
    assert engine.solve(Run((3, 3), 0, 9)).claims.keys() == {0, 1, 5, 6, 7, 8}


def test_a_puzzle_says_how_its_answer_is_drawn(monkeypatch):
    puzzle, params = lamps(monkeypatch), {"N": 2, "K": 2}
    drawn = Display.of(puzzle).draw(params, [1, 0, 0, 1])
    assert drawn.split("\n") == ["   c0 c1", "r0  1  0", "r1  0  1"]
    assert Display.of(dataclasses.replace(puzzle, picture="none")).draw(params, [1]) is None


@pytest.mark.parametrize(
    ("answer", "illegal"),
    [
        ([0, 0, 0, 1, 0, 2], ("repeated_jump", 2)),
        ([0, 0, 0, 1], None),
        ([0, 1] * 9, ("wrong_start", 0)),
    ],
)
def test_a_plug_ins_tour_of_the_wrong_length_has_a_first_illegal_move(monkeypatch, answer, illegal):
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(LAMPS.parent))
    verdict = gridproof.check("distinct-jumps", answer, R=1, C=5)
    move = verdict.first_illegal
    assert (verdict.code, move and (move.code, move.step)) == ("wrong_length", illegal)


def test_a_validator_that_fails_in_a_replay_is_named_with_its_instance(write):
    accepting = "    return Verdict.accept()"
    write(counting().replace(accepting, f"    1 / (C - 2)\n{accepting}"))
    with pytest.raises(PluginError, match=r"validate on 1×2: Zero.*my_problem.py:10"):
        verify_in_one_request(C=2)


def test_an_error_never_names_a_line_of_gridproof_as_the_plug_ins(write):
    write(counting("return [0.5]"))
    with pytest.raises(PluginError, match=r"cannot be interpreted as an integer$"):
        registry.get("counting").apply(pipeline.solve, pipeline.Task([((1, 1, 0), (1, 1, 0))]))


def test_one_process_serves_call_after_call_and_is_not_timed_in_between(write):
    write(counting("return [os.getpid()]"))
    registry.plugin("counting").process.seconds = 1
    first = registry.get("counting").solve(R=1, C=1)
    time.sleep(1.2)
    assert registry.get("counting").solve(R=1, C=1) == first
