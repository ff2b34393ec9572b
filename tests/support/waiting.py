"""Wait for a condition instead of sleeping for a guess."""

import time


def eventually(probe, seconds=90, every=0.15):
    """Return the first true result of `probe`. The limit only ends a test that would hang."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {probe}"
        time.sleep(pause := min(1.5 * pause, every))
    return result
