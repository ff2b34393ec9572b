"""The entry point: pick the command, and turn errors into messages and exit codes."""

import atexit
import gc
import io
import sys
from typing import NoReturn

from gridproof.errors import ApiError, GridproofError, InvalidInput

_UNKNOWN_NAMES = ("unknown_puzzle", "job_not_found")


def main() -> NoReturn:
    # Imports make many objects and little garbage. Do not keep scanning them, nor at exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)

    # Reports hold names and signs that the locale may lack, and JSON is always UTF-8.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")

    if sys.argv[1:2] == ["checker"]:
        # Judges read meaning into every exit code, so the checker bypasses Typer's.
        from services import checker

        sys.exit(checker.main(sys.argv[2:]))

    from services.cli.app import app

    try:
        app(prog_name="gridproof")
    except GridproofError as error:
        print(f"gridproof: {error}", file=sys.stderr)
        sys.exit(2 if _is_bad_input(error) else 1)
    except UnicodeEncodeError:
        # Undecodable bytes fail once they are sent. They are not quoted, as they may be a password.
        print("gridproof: An argument or a setting is not text in this locale.", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"gridproof: {error}", file=sys.stderr)
        sys.exit(1)
    sys.exit(0)


def _is_bad_input(error: GridproofError) -> bool:
    if isinstance(error, ApiError):
        return error.status in (401, 403, 413, 422) or error.code in _UNKNOWN_NAMES
    return isinstance(error, InvalidInput)
