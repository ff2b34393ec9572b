"""Upload solutions as judge jobs, and follow them to their reports."""

from collections.abc import Generator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import NoReturn

from gridproof.errors import ApiError, GridproofError, InvalidInput
from gridproof.findings.judge_report import JudgeJobReport
from gridproof.judge.folders import Judged
from gridproof.judge.options import JudgeOptions
from gridproof.judge.submissions import as_upload
from gridproof.reading.text import storable
from gridproof.schemas.resources import Job
from services.cli import following
from services.cli.connection import Connection, connect
from services.cli.terminal import printable, remark

# Enough to keep the workers busy, and well below a server's limit on open jobs.
_JOBS_AT_ONCE = 16
_TOO_LARGE = 413
_STEM_CHARACTERS = 190  # A server takes names of up to 200.


def reports(
    puzzle_name: str, paths: Sequence[Path], options: JudgeOptions, labels: Mapping[str, str]
) -> Generator[Judged, None, None]:
    with connect(workers=None, judge=True) as connection:
        for start in range(0, len(paths), _JOBS_AT_ONCE):
            group = paths[start : start + _JOBS_AT_ONCE]
            submitted = [_job(connection, puzzle_name, path, options, labels) for path in group]
            with following.interruptible(connection, [j for j in submitted if isinstance(j, Job)]):
                for path, job in zip(group, submitted, strict=True):
                    yield _followed(connection, path, job) if isinstance(job, Job) else job


def submit(
    puzzle_name: str,
    paths: Sequence[Path],
    options: JudgeOptions,
    labels: Mapping[str, str],
    as_json: bool,
) -> NoReturn:
    """Print the id of each job. The exit status is 2 if any submission was refused."""
    with connect() as connection:
        jobs = []
        for path in paths:
            if isinstance(job := _job(connection, puzzle_name, path, options, labels), Job):
                jobs.append(job)
            else:
                remark(printable(f"{path} was not submitted. {job}"))
        following.detach(connection, jobs, as_json, status=0 if len(jobs) == len(paths) else 2)


def _job(
    connection: Connection,
    puzzle: str,
    path: Path,
    options: JudgeOptions,
    labels: Mapping[str, str],
) -> Job | GridproofError:
    """The job, or what is wrong with this one submission."""
    name = storable(path.stem, _STEM_CHARACTERS) + path.suffix
    asked = options.model_dump(exclude_defaults=True)
    try:
        if not (upload := as_upload(path, name)):
            raise InvalidInput(f"{str(path)!r} is empty.")
        return connection.client.judge(
            puzzle, BytesIO(upload), filename=name, labels=labels, **asked
        )
    except InvalidInput as error:
        return error
    except ApiError as error:
        if error.status == _TOO_LARGE or error.field in ("filename", "batch", "counted"):
            return error
        raise  # It would be the same for every other file.


def _followed(connection: Connection, path: Path, job: Job) -> Judged:
    remark(f"{printable(str(path))} is job {job.id}.")
    (job,) = following.follow(connection, [job])
    if job.state != "succeeded":
        failure = InvalidInput if job.error_code == InvalidInput.code else GridproofError
        return failure(f"Job {job.id} {job.state}. {printable(job.error or '')}".strip())
    report = connection.client.report(job.id)
    assert isinstance(report, JudgeJobReport)
    return report
