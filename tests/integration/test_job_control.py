"""Deleting, dismissing and changing many jobs, the pause, and pruning, through the API."""

import io
import logging

import pytest

from db import schema
from gridproof import ApiError, Client
from tests.support.api import Api
from tests.support.problems import assert_problem
from tests.support.waiting import eventually

WRONG = b"name,R,C,answer\nAda,1,3,0 2 1\n"


@pytest.fixture
def api(settings, tmp_path):
    given = {"database_url": settings.database_url, "token": "root", "max_open_jobs": 3}
    with Api(tmp_path, **given) as api:
        yield api


@pytest.fixture
def ann(api):
    token = api.new_token("ann", "submit")["Authorization"].removeprefix("Bearer ")
    with Client(api.url, token) as client:
        yield client


def grading(api, client):
    return api.finish(client.grade("collect-all-coins", io.BytesIO(WRONG))).job


def refusal(call, *arguments):
    with pytest.raises(ApiError) as raised:
        call(*arguments)
    return raised.value.code


def test_a_finished_job_is_deleted_with_all_that_it_holds(api, ann):
    own, others = grading(api, ann), grading(api, api.client)
    assert refusal(ann.delete, others) == "forbidden"
    ann.delete(own)
    assert refusal(ann.job, own) == refusal(ann.delete, own) == "job_not_found"
    for table in (schema.chunks, schema.shards):
        assert api.sql(f"SELECT DISTINCT job_id FROM {table.name}") == [(others,)]
    assert_problem(api.http.delete("/v1/jobs/a%00b"), 404, "job_not_found", "id")


def test_an_open_job_and_one_that_backs_results_are_not_deleted(api):
    job = api.client.submit("click-on-all", R=4, C=4)
    assert_problem(api.http.delete(f"/v1/jobs/{job.id}"), 409, "conflict", hint="Cancel it first")
    api.finish(job)
    assert_problem(api.http.delete(f"/v1/jobs/{job.id}"), 409, "conflict", hint="is kept")


def test_a_dismissed_job_needs_no_attention_until_it_fails_again(api, ann):
    def listed():
        return [job["id"] for job in api.http.get("/v1/jobs?attention=true").json()["items"]]

    graded = grading(api, api.client)
    broken = ann.grade("lilypads", io.BytesIO(b"hello")).id
    assert refusal(ann.dismiss, broken) == "conflict"
    api.work()
    assert (listed(), ann.job(broken).needs_attention) == ([broken, graded], True)
    assert refusal(ann.dismiss, graded) == "forbidden"
    assert not ann.dismiss(broken).needs_attention
    assert listed() == [graded]
    ann.retry(broken)
    api.work()
    assert listed() == [broken, graded]


def test_a_filter_changes_every_match_that_the_caller_may_change(api, ann):
    def submit(client, build):
        return client.submit("click-on-all", R=4, C=4, labels={"build": build}).id

    def ids(changed):
        return [job.id for job in changed.items]

    first, second, kept = (submit(ann, build) for build in "112")
    admins = submit(api.client, "1")
    assert refusal(ann.cancel_all) == "invalid_input"
    assert ids(ann.cancel_all(labels={"build": "1"}, state="failed")) == []
    assert ids(ann.cancel_all(labels={"build": "1"})) == [first, second]
    assert {job.id for job in ann.jobs(state="queued")} == {kept, admins}

    submit(ann, "3")
    retried = api.client.retry_all(submitted_by="ann")
    assert (ids(retried), retried.refused[second].code) == ([first], "too_many_jobs")


def test_a_pause_outlasts_a_restart_and_keeps_the_stall_alert_quiet(api, settings, tmp_path):
    assert api.client.pause().paused
    job = api.client.submit("click-on-all", R=4, C=4)
    api.work()
    api.sql("UPDATE jobs SET updated_at = 1")
    with Api(tmp_path, database_url=settings.database_url) as restarted:
        assert restarted.client.job(job.id).waiting.code == "paused"
        metrics = restarted.http.get("/metrics").text.splitlines()
        assert {"gridproof_queue_paused 1.0", "gridproof_queue_stalled_seconds 0.0"} < {*metrics}
        assert not restarted.client.resume().paused
    assert api.finish(job).verdict == "passed"


def test_only_a_server_that_is_told_to_prunes_and_it_says_so(api, settings, tmp_path, caplog):
    job_id = grading(api, api.client)
    api.sql("UPDATE jobs SET finished_at = 1")
    caplog.set_level(logging.INFO, "workers")
    with Api(tmp_path, database_url=settings.database_url):
        pass
    assert api.client.report(job_id).rejected == 1
    with Api(tmp_path, database_url=settings.database_url, keep_jobs_days=365):
        eventually(lambda: "GRIDPROOF_KEEP_JOBS_DAYS" in caplog.text)
    assert [record.job for record in caplog.records if "Deleted" in record.message] == [job_id]
    assert refusal(api.client.job, job_id) == "job_not_found"


def test_the_webhooks_receiver_is_named_without_its_secret(api, tmp_path):
    assert api.http.get("/v1/webhooks").json()["receiver"] is None
    hook = {"webhook_url": "http://127.0.0.1:9/s3cret", "webhook_secret": "whsec_" + "A" * 32}
    with Api(tmp_path / "other", **hook) as hooked:  # no job ends, so nothing is sent
        assert hooked.http.get("/v1/webhooks").json()["receiver"] == "127.0.0.1"
