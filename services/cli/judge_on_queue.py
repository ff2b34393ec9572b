"""Upload solutions as judge jobs, and follow them to their reports."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NoReturn

from gridproof.errors import ApiError, GridproofError, InvalidInput, LimitExceeded
from gridproof.findings.judge import JudgeJobReport
from gridproof.judge.folders import Entry, Judged
from gridproof.judge.options import JudgeOptions
from gridproof.judge.uploads import as_upload
from gridproof.reading.text import storable
from gridproof.schemas.resources import Job
from services.cli import following
from services.cli.connection import connect
from services.cli.display import Display
from services.cli.terminal import printable, remark

# Enough to keep the workers busy, and well below a server's limit on open jobs.
_JOBS_AT_ONCE = 16
_TOO_LARGE = 413
_ABOUT_ONE_SUBMISSION = ("filename", "main", "batch", "counted")
_STEM_CHARACTERS = 190  # A server takes names of up to 200.


@dataclass(frozen=True)
class Uploads:
    puzzle: str
    options: JudgeOptions
    labels: Mapping[str, str]
    timeout: float | None

    def judge(self, entries: Sequence[Entry]) -> tuple[Display, list[Judged]]:
        outcomes: list[Judged] = []
        with (
            connect(workers=None, judge=True) as connection,
            following.waiting(connection, self.timeout) as wait,
        ):
            display = Display.from_server(connection.client, self.puzzle)
            for start in range(0, len(entries), _JOBS_AT_ONCE):
                group = entries[start : start + _JOBS_AT_ONCE]
                for entry, job in [(entry, self._job(wait, entry)) for entry in group]:
                    outcomes.append(_followed(wait, entry, job) if isinstance(job, Job) else job)
        return display, outcomes

    def submit(self, entries: Sequence[Entry], as_json: bool) -> NoReturn:
        """Print the id of each job. The exit status is 2 if any submission was refused."""
        with connect() as connection, following.waiting(connection, self.timeout) as wait:
            for entry in entries:
                if not isinstance(job := self._job(wait, entry), Job):
                    remark(printable(f"{entry.path} was not submitted. {job}"))
            following.detach(connection, wait.own, as_json, 2 * (len(wait.own) < len(entries)))

    def _job(self, wait: following.Wait, entry: Entry) -> Job | GridproofError:
        """The job, or what is wrong with this one submission."""
        name = storable(entry.path.stem, _STEM_CHARACTERS) + entry.path.suffix
        asked = self.options.model_dump(exclude_defaults=True)
        asked |= {"filename": name or "folder", "main": entry.main, "labels": self.labels}
        try:
            if not (upload := as_upload(entry.path, name, alone=entry.alone)):
                raise InvalidInput(f"{str(entry.path)!r} is empty.")
            return wait.started(wait.connection.client.judge(self.puzzle, BytesIO(upload), **asked))
        except InvalidInput as error:
            return error
        except ApiError as error:
            if error.status == _TOO_LARGE or error.field in _ABOUT_ONE_SUBMISSION:
                return error
            raise  # It would be the same for every other file.


def _followed(wait: following.Wait, entry: Entry, job: Job) -> Judged:
    remark(f"{printable(str(entry.path))} is job {job.id}.")
    (job,) = wait.follow([job])
    if job.state != "succeeded":
        is_refused = job.error_code in (InvalidInput.code, LimitExceeded.code)
        failure = InvalidInput if is_refused else GridproofError
        return failure(f"Job {job.id} {job.state}. {printable(job.error or '')}".strip())
    report = wait.connection.client.report(job.id)
    assert isinstance(report, JudgeJobReport)
    # The server knows only the upload's name, and not where the submission lies here.
    uploaded = shlex.join(Entry(Path(report.filename), entry.main).words)
    for each in filter(None, [*report.failures, *(size.failure for size in report.failing_sizes)]):
        each.reproduce = each.reproduce.removesuffix(uploaded) + shlex.join(entry.words)
    return report
