import re
import subprocess
import sys
from pathlib import Path

from db.queue import fleet
from gridproof.domain import MAX_SAMPLE
from tests.support.api import Api
from tests.support.programs import need
from tests.support.stack import ROOT

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
CONFIG = """
[dictionaries.puzzles]
values = ["lilypads", "click-on-all", "collect-all-coins"]
[dictionaries.jobs]
values = ["JOB"]
[phases.coverage]
unexpected-methods = []
[parameters]
"path.puzzle" = { dictionary = "puzzles", probability = 0.9 }
"path.id" = { dictionary = "jobs", probability = 0.7 }
"""


def test_schemathesis_finds_no_500_and_no_schema_violation(tmp_path, postgres):
    # PostgreSQL is the stricter store: it refuses NUL bytes and oversized integers.
    settings = {"database_url": postgres.new_database(), "token": "secret"}
    with Api(tmp_path, max_cells=2500, max_steps=20_000, **settings) as api, api.working():
        with api.database.write() as connection:  # Without a worker, /readyz is rightly a 503.
            fleet.check_in(connection, "test", 600, state="ready", queues=[], versions={})
        job = api.finish(api.client.submit("click-on-all", R=(1, 5), C=(1, 5))).job
        # It tries every maximum, and drawing the largest sample takes many seconds.
        schema = re.sub(rf'(?<="maximum":){MAX_SAMPLE}\b', "50", api.http.get("/openapi.json").text)
        (tmp_path / "openapi.json").write_text(schema)
        (tmp_path / "schemathesis.toml").write_text(CONFIG.replace("JOB", job))
        command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json"]
        command += ["--url", api.url, "-H", "Authorization: Bearer secret", "--checks", CHECKS]
        command += ["--phases", "coverage,fuzzing", "--seed", "1", "--max-examples", "5"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(list(api.client.jobs())) > 1  # Some of its requests were good ones.


def test_a_generated_client_works_as_the_manual_says(tmp_path):
    generator = Path(need("openapi-python-client")).resolve()
    (example,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    (tmp_path / "config.yml").write_text("post_hooks: []")  # They only format the code.
    with Api(tmp_path, token="secret") as api:
        (tmp_path / "openapi.json").write_text(api.http.get("/openapi.json").text)
        words = "--path openapi.json --output-path generated --config config.yml --meta none"
        generate = [generator, "generate", *words.split(), "--fail-on-warning"]
        subprocess.run(generate, cwd=tmp_path, check=True)
        api.finish(api.client.submit("click-on-all", R=1, C=4))

        # The generator's own environment has the libraries that its clients need.
        program = f"url, token = {api.url!r}, 'secret'\n{example}"
        command = [generator.with_name("python"), "-c", program]
        printed = subprocess.check_output(command, cwd=tmp_path, env={}, text=True)
    assert printed == "[0, 1, 0, 3, 0, 0, 0, 2]\n"
