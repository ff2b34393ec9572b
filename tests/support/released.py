"""The source of an earlier release, taken from git."""

import subprocess

from tests.support.programs import need, unavailable
from tests.support.stack import ROOT

COMMITS = {"1.0.0": "af89b1b"}


def check_out(revision, folder):
    """`revision` is a release's version, or anything that git knows."""
    command = [need("git"), "-C", ROOT, "archive", COMMITS.get(revision, revision)]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        unavailable(f"This checkout lacks {revision}. Get it with: git fetch --unshallow")
    folder.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
