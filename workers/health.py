"""A container's health check: exit 0 if a worker on this host has checked in lately."""

import socket
import sys

from db.connection.database import Database
from db.queue import fleet
from gridproof.errors import GridproofError
from gridproof.settings.model import Settings


def problem() -> str | None:
    try:
        with Database(Settings.load()) as database, database.read() as connection:
            hosts = {worker.host for worker in fleet.alive(connection)}
    except GridproofError as error:
        return str(error)
    return None if socket.gethostname() in hosts else "No worker on this host is alive."


if __name__ == "__main__":
    sys.exit(problem())
