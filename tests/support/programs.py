"""Find the programs that tests need. Without one a test is skipped, or fails in CI."""

import os
import shutil
import sys
from pathlib import Path

import pytest

_INSTALL = {
    "redis-server": "apt-get install redis-server",
    "initdb": "apt-get install postgresql",
    "postgres": "apt-get install postgresql",
    "pg_dump": "apt-get install postgresql",
    "pg_restore": "apt-get install postgresql",
    "chromium": "apt-get install chromium",
    "promtool": "apt-get install prometheus",
    "docker-compose": "apt-get install docker-compose",
    "g++": "apt-get install g++",
    "cc": "apt-get install gcc",
    "bwrap": "apt-get install bubblewrap",
    "javac": "apt-get install default-jdk-headless",
    "nginx": "apt-get install nginx-light",
    "pgbouncer": "apt-get install pgbouncer",
    "wrk": "apt-get install wrk",
    "curl": "apt-get install curl",
    "git": "apt-get install git",
    "sqlite3": "apt-get install sqlite3",
    "verifyproblem": "pipx install problemtools",
    "bt": "pipx install bapctools",
    "openapi-python-client": "pipx install openapi-python-client",
}


def need(name):
    # Debian keeps PostgreSQL's server programs off the PATH.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [Path(sys.executable).parent, *postgres, os.environ.get("PATH", ""), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or unavailable(
        f"{name} is missing. Install it with: {_INSTALL[name]}"
    )


def unavailable(reason):
    if os.environ.get("GRIDPROOF_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)
