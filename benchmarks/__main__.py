"""`python -m benchmarks [NAME…]` prints a Markdown table. Use an otherwise idle machine."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    commands,
    exports,
    grading,
    judging,
    limits,
    lookups,
    plain_design,
    plugins,
    sampling,
    scaling,
    sweeps,
)
from benchmarks.baseline import Reference
from benchmarks.measuring import Row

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
    "plugins": plugins.against_plain_loop,
    "sampling": sampling.against_uniform,
    "sampled-precompute": sampling.precompute,
    "export": exports.against_pyarrow,
    "export-all": exports.whole_domain,
    "export-readers": exports.slow_readers,
    "grading": grading.grading,
    "limits": limits.requests,
    "plain": plain_design.sampled,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")

    print("|", " | ".join(Row._fields), "|")
    print("|", "--- | " * (len(Row._fields) - 1) + "--- |")
    with TemporaryDirectory() as folder:
        reference = Reference(Path(folder))
        for name in names:
            for row in BENCHMARKS[name](reference):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
