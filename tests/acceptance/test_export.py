import json
import re
import signal
import socket
import subprocess

import psutil
import pytest

import gridproof
from tests.support.problems import assert_problem
from tests.support.stack import GRIDPROOF, ROOT, Stack
from tests.support.store import sizes_sql
from tests.support.waiting import eventually

RANGE = ("--rows", "1-4", "--cols", "1-4")
CLICKS = "/v1/puzzles/click-on-all"


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("export"), token="secret") as stack:
        stack.start_up()
        stack.finish(stack.client.submit("click-on-all", R=(1, 4), C=(1, 4)))
        stack.finish(stack.client.submit("lilypads", R=(40, 50), C=(45, 50)))
        yield stack


@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet", "csv.gz", "jsonl.zst"])
def test_pandas_duckdb_and_grade_read_an_export(up, extension):
    import duckdb  # here, so that the other test processes are spared them
    import pandas

    path = up.folder / f"clicks.{extension}"
    up.run("export", "click-on-all", *RANGE, "-o", path)
    if "jsonl" in extension:
        frame = pandas.read_json(path, lines=True)
    else:
        frame = getattr(pandas, f"read_{extension.split('.')[0]}")(path)
    assert list(frame.columns) == ["R", "C", "solvable", "answer"]
    assert list(zip(frame.R, frame.C, strict=True)) == [
        (R, C) for R in range(1, 5) for C in range(1, 5)
    ]
    for row in frame.itertuples():
        assert gridproof.check("click-on-all", row.answer, R=row.R, C=row.C).valid
    query = f"SELECT count(*), count(*) FILTER (NOT solvable) FROM '{path}'"
    assert duckdb.sql(query).fetchall() == [(16, 8)]
    if extension in ("jsonl", "csv"):
        assert up.run_json("grade", "click-on-all", path, *RANGE)["accepted"] == 16


def test_a_local_export_equals_a_remote_one(up, embedded):
    from pyarrow import parquet

    embedded.settings |= {"url": up.url, "token": "secret"}
    remote = embedded.run("export", "click-on-all", *RANGE).stdout
    names = "R,C,solvable,answer,solutions,certificate,explanation,method,job,verified_at"
    as_parquet = ("export", "click-on-all", *RANGE, "--columns", names, "-o")
    embedded.run(*as_parquet, "remote.parquet")
    embedded.settings = {"home": embedded.home, "database_url": f"sqlite:///{up.database.file}"}
    assert embedded.run("export", "click-on-all", *RANGE).stdout == remote
    embedded.run(*as_parquet, "local.parquet")
    tables = [parquet.read_table(embedded.folder / f"{way}.parquet") for way in ("local", "remote")]
    assert (tables[0].num_rows, tables[0]) == (16, tables[1])
    assert json.loads(remote.splitlines()[0]) == {
        "R": 1,
        "C": 1,
        "solvable": True,
        "answer": [0, 0],
    }


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.gz", "a.csv.bz2", "a.parquet.gz"])
def test_an_unknown_ending_is_refused_unless_a_format_is_given(up, tmp_path, name):
    words = ("export", "click-on-all", "--rows", 1, "--cols", 1, "-o", tmp_path / name)
    assert ".parquet" in up.run(*words, expect=2).stderr
    assert list(tmp_path.iterdir()) == []
    if name == "a.txt":
        up.run(*words, "--format", "csv")
        assert (tmp_path / name).read_text() == 'R,C,solvable,answer\n1,1,true,"[0,0]"\n'


def test_results_and_export_take_the_same_filters(up):
    filters = ("click-on-all", "--where", "R=1-2", "--cols", "1-3", "--impossible")
    listed = [result["params"] for result in up.run_json("results", *filters)]
    assert listed == lines([up.run("export", *filters, "--columns", "R,C", text=False).stdout])
    reply = up.http.get(f"{CLICKS}/export?where=R=1-2&C=1-3&solvable=false&format=csv")
    assert (reply.headers["content-type"], reply.headers["x-total-count"]) == (
        "text/csv; charset=utf-8",
        "5",
    )
    sizes = ("1,2", "1,3", "2,1", "2,2", "2,3")
    assert reply.text.splitlines() == ["R,C,solvable,answer", *(f'{s},false,"[]"' for s in sizes)]
    assert [f"{params['R']},{params['C']}" for params in listed] == list(sizes)


def test_a_filter_that_matches_nothing_gives_a_table_without_rows(up):
    import pandas

    for name, read in (("none.csv", pandas.read_csv), ("none.parquet", pandas.read_parquet)):
        up.run("export", "lilypads", "--partial", "--impossible", "-o", name)
        assert read(up.folder / name).shape == (0, 6)


def lines(pieces):
    return [json.loads(line) for line in b"".join(pieces).splitlines()]


def test_columns_can_be_chosen(up):
    import duckdb

    names = "C,R,solutions,certificate,validator_version,verified_at"
    stored = up.client.answer("click-on-all", R=1, C=2)
    row = lines(up.client.export("click-on-all", R=1, C=2, columns=names.split(",")))[0]
    assert (list(row), row["certificate"]) == (names.split(","), stored.certificate)
    for path in (up.folder / "chosen.csv", up.folder / "chosen.parquet"):
        up.run("export", "click-on-all", *RANGE, "--columns", names, "-o", path)
        columns = "solutions, certificate, epoch_us(verified_at)"
        ((solutions, proof, time),) = duckdb.sql(
            f"SELECT {columns} FROM '{path}' WHERE (R, C) = (1, 2)"
        ).fetchall()
        assert (solutions, json.loads(proof)) == (0, stored.certificate)
        assert time == round(stored.verification.verified_at.timestamp() * 1e6)

    bare = lines(up.client.export("click-on-all", R=1, C=1, answer=False))
    assert bare == [{"R": 1, "C": 1, "solvable": True}]
    for query, field, hint in [
        ("columns=R,r0", "columns", "Choose from R, C, solvable"),
        ("columns=", "columns", "no column"),
        ("columns=R,R", "columns", "twice"),
        ("columns=answer&answer=false", "columns", "left out"),
        ("seed=1", "seed", "sample"),
    ]:
        response = up.http.get(f"{CLICKS}/export?R=1&C=1&{query}")
        assert_problem(response, 422, "invalid_input", field, hint)


def test_a_sample_depends_only_on_its_seed(up):
    def drawn(**options):
        return lines(up.client.export("lilypads", partial=True, sample=40, **options))

    rows = drawn(seed=7)
    words = ("export", "lilypads", "--partial", "--sample", 40, "--seed", 7)
    assert rows == lines([up.run(*words, text=False).stdout]) != drawn(seed=8)
    cases = [{name: row[name] for name in ("R", "C", "r0", "c0")} for row in rows]
    assert len({(case["R"], case["C"]) for case in cases}) > 20
    assert [hit.answer for hit in up.client.lookup("lilypads", cases)] == [
        r["answer"] for r in rows
    ]
    assert len(lines(up.client.export("click-on-all", partial=True, sample=99))) == 16


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_long_export_is_compressed_if_the_client_accepts_it(up, encoding):
    path = "/v1/puzzles/lilypads/export?R=40&C=45"
    plain = up.http.get(path, headers={"Accept-Encoding": "identity"})
    small = up.http.get(path, headers={"Accept-Encoding": encoding})
    assert (small.headers["content-encoding"], small.content) == (encoding, plain.content)
    assert small.num_bytes_downloaded < plain.num_bytes_downloaded / 2
    assert len(plain.content.splitlines()) == 40 * 45


def test_abandoned_exports_are_let_go_and_stalled_ones_hold_nobody_up(up):
    def spools():
        files = psutil.Process(up.processes[0].popen.pid)
        return files.num_fds() - len(files.net_connections("all"))

    head = "Host: localhost\r\nAuthorization: Bearer secret\r\n\r\n"
    before, readers = spools(), [socket.create_connection(("127.0.0.1", up.port)) for _ in range(8)]
    for reader in readers:
        reader.sendall(f"GET /v1/puzzles/lilypads/export?partial=true HTTP/1.1\r\n{head}".encode())
    eventually(lambda: spools() >= before + 8)
    assert len(lines(up.client.export("click-on-all", partial=True))) == 16
    held = spools()
    for reader in readers:
        reader.close()
    eventually(lambda: spools() <= held - 8)


def test_results_say_which_sizes_are_impossible(up):
    impossible, query = [], {"solvable": False, "limit": 3}
    while True:
        page = up.http.get(f"{CLICKS}/results", params=query).json()
        assert page["unverified"] == (None if "cursor" in query else 900 - 16)
        impossible += page["items"]
        if not page["next_cursor"]:
            break
        query["cursor"] = page["next_cursor"]
    sizes = [{"R": R, "C": C} for R in range(1, 5) for C in range(1, 5)]
    found = [hit for hit in up.client.lookup("click-on-all", sizes) if not hit.solvable]
    assert impossible == [hit.model_dump(mode="json", exclude={"answer"}) for hit in found]

    done = up.run("results", "click-on-all", "--impossible")
    assert len(done.stdout.splitlines()) == 1 + len(impossible) == 9
    assert "884" in done.stderr
    starts = [tuple(result.params.values()) for result in up.client.stored("lilypads", R=40, C=45)]
    assert starts == [(40, 45, r0, c0) for r0 in range(40) for c0 in range(45)]
    assert_problem(up.http.get(f"{CLICKS}/results?cursor=0~0"), 422, "invalid_input", "cursor")


def test_duckdb_reads_a_large_grid_as_the_manual_says(up):
    import duckdb

    path = up.folder / "answers.csv"
    up.client.answer("click-on-all", R=601, C=601)
    up.run("export", "click-on-all", "--rows", 601, "--cols", 601, "-o", path)
    with pytest.raises(duckdb.Error):
        duckdb.sql(f"SELECT * FROM '{path}'").fetchall()
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/query.md").read_text(), re.DOTALL)
    assert duckdb.sql(query.replace(path.name, str(path))).fetchall() == [(601, 601, 2 * 601**2)]


def test_a_partly_computed_range_is_refused_unless_asked_for(up):
    path = up.folder / "earlier.csv"
    path.write_text("earlier")
    assert "16 of the 900" in up.run("export", "click-on-all", "-o", path, expect=1).stderr
    assert path.read_text() == "earlier"
    assert len(up.run("export", "click-on-all", "--partial").stdout.splitlines()) == 16


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_export_leaves_no_file_that_looks_whole(up, tmp_path, blow):
    command = [GRIDPROOF, "export", "lilypads", "--partial", "-o", tmp_path / "all.jsonl"]
    with subprocess.Popen(command, env=up.env, stderr=subprocess.DEVNULL) as export:
        eventually(lambda: any(file.stat().st_size for file in tmp_path.iterdir()), every=0.01)
        export.send_signal(blow)
    assert export.returncode != 0
    assert [file.suffix for file in tmp_path.iterdir()] == [".partial"] * (blow == signal.SIGKILL)


def test_damage_refuses_a_whole_export_and_a_partial_one_has_the_good_rows(up):
    coins = ("export", "collect-all-coins", "--rows", "1-3", "--cols", 3, "--columns", "R")
    up.finish(up.client.submit(coins[1], R=(1, 3), C=3))
    up.sql(f"UPDATE blocks SET payload = x'00' WHERE puzzle = '{coins[1]}' AND {sizes_sql((2, 3))}")
    refused = up.run(*coins, expect=1)
    assert (refused.stdout, "Only 2 of the 3 instances" in refused.stderr) == ("", True)
    assert up.run(*coins, "--partial").stdout == '{"R":1}\n{"R":3}\n'
    assert [item.puzzle for item in up.client.store().items if item.has_damage] == [coins[1]]
