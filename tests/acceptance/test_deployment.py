"""The Compose file without a Docker engine, and backups."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from gridproof import Client
from gridproof.settings.model import SECRETS
from tests.support.faults import SWEEP, Gate
from tests.support.programs import need
from tests.support.servers import Postgres, Redis, free_port
from tests.support.stack import ROOT, Stack


def compose_config(folder):
    command = [need("docker-compose"), "--profile", "judge", "config"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def deploy(folder):
    """Everything but starting the containers. Returns the .env file, which must be private."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    command = ["make", "--file", ROOT / "Makefile", "deploy", "COMPOSE=true"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    assert (folder / ".env").stat().st_mode & 0o777 == 0o600
    return (folder / ".env").read_text()


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    assert "run make deploy" in compose_config(folder).stderr  # there is no default password

    assert len({line.split("=")[1] for line in deploy(folder).splitlines()}) == 4
    with (folder / ".env").open("a") as file:
        file.write(
            "GRIDPROOF_MAX_BATCH=7\nGRIDPROOF_CORS_ORIGINS=https://a.example,https://b.example\n"
        )
        file.write(f"GRIDPROOF_WEBHOOK_URL=http://127.0.0.1:{free_port()}/private-path\n")
        file.write(f"GRIDPROOF_WEBHOOK_SECRET=whsec_{'k' * 32}\n")
    config = compose_config(folder)
    assert config.returncode == 0, config.stderr
    return yaml.safe_load(config.stdout)["services"]


def test_the_compose_file_is_fit_for_production(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert all(service["healthcheck"] and service["restart"] for service in services.values())
    assert services["postgres"]["volumes"]
    assert "container_name" not in services["worker"]  # it would stop --scale
    for service in services.values():
        kind, *words = service["healthcheck"]["test"]
        assert kind == "CMD-SHELL" or " " not in "".join(words)  # Podman would split it there


def test_only_the_judge_gets_compilers_and_wider_permissions(services):
    assert [name for name, service in services.items() if "security_opt" in service] == ["judge"]
    assert services["judge"]["profiles"] == ["judge"]

    stages = dict(re.findall(r"AS (\w+)\n(.*?)(?=FROM|$)", (ROOT / "Dockerfile").read_text(), re.S))
    for name in ("api", "worker", "judge"):
        stage = stages[services[name]["build"]["target"]]
        assert ("USER gridproof" in stage, "bubblewrap" in stage) == (True, name == "judge")


@pytest.mark.parametrize("name", ["worker", "judge"])
def test_workers_get_no_secret_but_the_stores(services, name):
    for secret in set(SECRETS) - {"database_url", "broker_url"}:
        variable, own = f"GRIDPROOF_{secret.upper()}", services[name]["environment"]
        assert services["api"]["environment"][variable]
        assert own[variable] == own[f"{variable}_FILE"] == ""


def test_deploying_adds_the_missing_secrets_and_keeps_the_rest(tmp_path):
    own = 'REDIS_PASSWORD="mine"\nPOSTGRES_PASSWORD=\n#GRIDPROOF_READ_TOKEN=x\n'
    own += "GRIDPROOF_TOKEN_FILE=/token"
    (tmp_path / ".env").write_text(own)
    written = deploy(tmp_path)
    added = "\nPOSTGRES_PASSWORD=[0-9a-f]{48}\nGRIDPROOF_READ_TOKEN=[0-9a-f]{48}\n"
    assert re.fullmatch(re.escape(own) + added, written)
    assert deploy(tmp_path) == written
    assert compose_config(tmp_path).returncode == 0


@pytest.mark.parametrize("name", ["api", "worker", "judge"])
def test_settings_in_the_env_file_reach_the_containers(services, name):
    variables = services[name]["environment"]
    assert variables["GRIDPROOF_MAX_BATCH"] == "7"
    assert variables["GRIDPROOF_CORS_ORIGINS"] == "https://a.example,https://b.example"


def test_the_compose_files_own_commands_and_variables_run_a_job(services, embedded):
    with (
        Postgres(password=services["postgres"]["environment"]["POSTGRES_PASSWORD"]) as postgres,
        Redis(password=services["redis"]["command"][-1]) as redis,
    ):
        postgres.execute("CREATE DATABASE gridproof")  # as the image does

        def on_loopback(text):
            text = text.replace("@postgres:5432", f"@127.0.0.1:{postgres.port}")
            text = text.replace("@redis:6379", f"@127.0.0.1:{redis.port}")
            text = text.replace(":8000/", f":{embedded.port}/")
            return {"0.0.0.0": "127.0.0.1", "8000": str(embedded.port)}.get(text, text)

        def enter(service):
            variables = service["environment"].items()
            embedded.extra_env = {name: on_loopback(value) for name, value in variables}

        def is_healthy(service):
            enter(service)
            kind, program, *arguments = map(on_loopback, service["healthcheck"]["test"])
            assert (kind, program) == ("CMD", "python")
            return subprocess.run([sys.executable, *arguments], env=embedded.env).returncode == 0

        api, worker = services["api"], services["worker"]
        assert not is_healthy(api)
        for service in (api, worker):
            enter(service)
            embedded.start(*map(on_loopback, service["command"]))
        token = api["environment"]["GRIDPROOF_TOKEN"]
        with Client(embedded.url, token, retry_seconds=90) as client:
            job = client.wait(client.submit("click-on-all", R=(1, 5), C=5).id, timeout=90)
        assert (job.verdict, job.done) == ("passed", 5)
        assert (is_healthy(api), is_healthy(worker)) == (True, True)
        assert embedded.processes[-1].terminate() == 0
        assert not is_healthy(worker)


def test_a_backup_taken_in_mid_job_restores_and_finishes(stack, postgres, tmp_path):
    gate = Gate(stack)
    stack.settings["lease_seconds"] = 3
    up = stack.start_up()
    stored = stack.finish(stack.client.submit("lilypads", R=(5, 9), C=7))
    job = stack.client.submit(**SWEEP)
    gate.await_held(1)

    with Stack(tmp_path / "restored") as restored:
        if url := stack.settings.get("database_url"):
            restored.settings["database_url"] = target = postgres.new_database()
            dump = subprocess.check_output([need("pg_dump"), "--format=custom", url])
            subprocess.run([need("pg_restore"), "--dbname", target], input=dump, check=True)
        else:
            restored.home.mkdir()
            backup = ["-cmd", ".timeout 10000", f".backup {restored.home}/gridproof.db"]
            subprocess.run([need("sqlite3"), stack.home / "gridproof.db", *backup], check=True)
        up.kill()
        assert restored.sql(f"SELECT finished_at FROM jobs WHERE id = '{job.id}'") == [(None,)]

        restored.start_up()
        assert restored.finish(job).solved == job.total
        assert restored.client.report(stored.job) == stored
        assert (
            restored.finish(restored.client.audit("lilypads", R=(5, 9), C=7)).digest
            == stored.digest
        )
