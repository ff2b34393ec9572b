"""Labels, and the filters by which jobs are found again."""

from datetime import timedelta, timezone

import pytest

from tests.support.api import Api
from tests.support.problems import assert_problem
from tests.support.servers import SQL_ASCII

JOB = {"puzzle": "click-on-all", "R": 5, "C": 5}
ODD = 'it\'s "100%" = $.x \\ ü'


@pytest.fixture(scope="module")
def listed(shared_api):
    client = shared_api.client
    jobs = {
        "passed": client.submit(**JOB, labels={"build": "41", "team/a.b": ODD}),
        "incomplete": client.audit("click-on-all", R=9, C=9, labels={"build": "41"}),
        "unlabelled": client.submit(**JOB),
    }
    shared_api.work()
    shared_api.jobs = {name: client.job(job.id) for name, job in jobs.items()}
    return shared_api


def found(stack, **query):
    names = {job.id: name for name, job in stack.jobs.items()}
    items = stack.http.get("/v1/jobs", params=query).json()["items"]
    return [names[item["id"]] for item in items if item["id"] in names]


def test_each_filter(listed):
    assert listed.jobs["passed"].labels == {"build": "41", "team/a.b": ODD}
    assert found(listed, label="build=41") == ["incomplete", "passed"]
    assert found(listed, label=["build=41", f"team/a.b={ODD}"]) == ["passed"]
    assert found(listed, label="build=4") == found(listed, submitted_by="nobody") == []
    assert found(listed, label="BUILD=41") == []
    assert found(listed, verdict="passed", kind="any") == ["unlabelled", "passed"]
    assert found(listed, attention=True) == ["incomplete"]

    middle = listed.jobs["incomplete"].created_at - timedelta(microseconds=100)
    assert found(listed, since=middle.replace(tzinfo=None).isoformat()) == [
        "unlabelled",
        "incomplete",
    ]
    assert found(listed, until=middle.astimezone(timezone(timedelta(hours=5))).isoformat()) == [
        "passed"
    ]


def test_labels_and_webhooks_hold_any_text_in_a_sql_ascii_database(postgres, tmp_path):
    values = ["Zoë", "zoë", "Zo", "😀", ODD, '"who": "Zoë"', ""]
    url = postgres.new_database(SQL_ASCII)
    with Api(tmp_path, database_url=url) as api:
        made = [api.client.submit(**JOB, labels={"who": who}).id for who in values]
        api.client.submit(**JOB, labels={"by-who": "Zoë", "id": made[0]})
        for who, job_id in zip(values, made, strict=True):
            assert [job.id for job in api.client.jobs(labels={"who": who})] == [job_id]

        api.sql("UPDATE jobs SET announce = true")
        for job in api.client.jobs():
            api.client.cancel(job.id)
        api.sql("UPDATE webhooks SET state = 'delivered'")
        api.http.delete(f"/v1/jobs/{made[0]}").raise_for_status()
        announced = {item["job"] for item in api.http.get("/v1/webhooks").json()["items"]}
        assert announced == {job.id for job in api.client.jobs()}


def test_the_command_line_labels_and_filters(api, embedded):
    embedded.settings["url"] = api.url
    with api.working():
        embedded.run("precompute", "click-on-all", "--rows", 5, "--cols", 5, "--label", "day=a=b")
    (job,) = embedded.run_json("jobs", "list", "--label", "day=a=b", "--verdict", "passed")
    assert job["labels"] == {"day": "a=b"}


def test_judge_jobs_are_listed_like_any_others(api):
    api.client.submit(**JOB)
    api.http.post("/v1/puzzles/click-on-all/judgings?filename=a.py&batch=true", content="print()")
    for query in ({}, {"kind": "any"}):
        assert [job.kind for job in api.client.jobs(**query)] == ["judge", "solve"]


@pytest.mark.parametrize(
    "cursor", ["x", "1", "nan~a", "1~a~b", "1~\0", "-1", "9" * 5000], ids=range(7)
)
def test_a_cursor_that_no_list_gave_is_refused(listed, cursor):
    paths = ["/v1/jobs", "/v1/webhooks", "/v1/puzzles/click-on-all/results"]
    paths += [f"/v1/jobs/{listed.jobs['passed'].id}/attempts"] * (cursor != "1")
    for path in paths:
        refused = listed.http.get(path, params={"cursor": cursor})
        assert_problem(refused, 422, "invalid_input", "cursor")


@pytest.mark.parametrize(
    ("labels", "hint"),
    [
        ({"a b": ""}, "key"),
        ({'a"': ""}, "key"),
        ({"a": "x" * 201}, "200 printable"),
        ({"a": "\0"}, "200 printable"),
        (dict.fromkeys(map(str, range(21)), ""), "20"),
    ],
)
def test_labels_are_bounded(listed, labels, hint):
    refused = listed.http.post("/v1/jobs", json=JOB | {"labels": labels})
    assert_problem(refused, 422, "invalid_input", "labels", hint)


def test_a_key_with_other_labels_is_a_conflict(listed):
    def post(build):
        body = JOB | {"labels": {"build": build}}
        return listed.http.post("/v1/jobs", json=body, headers={"Idempotency-Key": "labelled"})

    assert post("1").json()["id"] == post("1").json()["id"]
    assert post("2").status_code == 409
