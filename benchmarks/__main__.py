"""`python -m benchmarks [NAME…]` prints a Markdown table. Use an otherwise idle machine.

BENCH_ROUNDS=1 cuts the repeats short, and BENCH_SCALE=0.1 shrinks the largest sizes to a tenth.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    commands,
    exports,
    grading,
    judging,
    large_run,
    limits,
    lookups,
    plain_design,
    plugins,
    sampling,
    scaling,
    squares,
    submitting,
    sweeps,
)
from benchmarks.baseline import Reference
from benchmarks.measuring import Row, adopt_orphans

BENCHMARKS = {
    "sweep": sweeps.against_reference,
    "second-worker": sweeps.two_workers_against_one,
    "scaling": scaling.many_workers,
    "larger": sweeps.larger_domain,
    "single": sweeps.single_answers,
    "precompute": commands.precompute,
    "lookups": lookups.throughput,
    "startup": commands.short_commands,
    "judge": judging.judging,
    "judge-cpp": judging.in_cpp,
    "plugins": plugins.against_plain_loop,
    "squares": squares.one_parameter,
    "squares-narrow": squares.with_a_narrow_parameter,
    "squares-slow": squares.with_a_slow_solver,
    "squares-lookups": squares.cached_lookups,
    "squares-reads": squares.short_reads,
    "submit": submitting.large_jobs,
    "sampling": sampling.against_uniform,
    "sampled-precompute": sampling.precompute,
    "export": exports.against_pyarrow,
    "export-all": exports.whole_domain,
    "export-readers": exports.slow_readers,
    "grading": grading.grading,
    "limits": limits.requests,
    "plain": plain_design.sampled,
    "large-run": large_run.with_a_worker_killed,
}
#: One is a part of another benchmark, and one takes a quarter of an hour.
_ONLY_BY_NAME = {"judge-cpp", "large-run"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or [n for n in BENCHMARKS if n not in _ONLY_BY_NAME]
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")

    adopt_orphans()
    print("|", " | ".join(Row._fields), "|")
    print("|", "--- | " * (len(Row._fields) - 1) + "--- |")
    failed = []
    with TemporaryDirectory() as folder:
        reference = Reference(Path(folder))
        for name in names:
            began = time.perf_counter()
            try:
                for row in BENCHMARKS[name](reference):
                    print("|", " | ".join(row), "|", flush=True)
            except Exception:  # The others are still worth their figures.
                traceback.print_exc()
                failed.append(name)
            print(f"{name} took {time.perf_counter() - began:.0f} s.", file=sys.stderr)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
