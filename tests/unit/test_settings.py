import base64
from contextlib import nullcontext

import pytest

from gridproof.errors import InvalidInput
from gridproof.settings import redis_url
from gridproof.settings.model import SECRETS, Settings

KEY = "whsec_" + "aHVudGVyMmh1" * 3
EXAMPLES = {
    "database_url": "postgresql://me:hunter2@host/db",
    "broker_url": "redis://:other@host",
    "token": "t0ken",
    "read_token": "r3ader",
    "webhook_url": "https://hooks.example.org/in/Zq81kfLw02mX?key=Yt55pqRs77uv",
    "webhook_secret": KEY,
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@host/db"),
        ("BROKER_URL", "amqp://user:hunter2@host"),
        ("BROKER_URL", "redis://:hunter2x/tail@host"),
        ("BROKER_URL", "redis://:hunter2#tail@host"),
        ("BROKER_URL", "redis://:123?hunter2@host"),
        ("BROKER_URL", "redis://:a@hunter2/tail@host"),
        ("BROKER_URL", "redis://:a@hunter2#@host"),
        ("BROKER_URL", "redis://:[hunter2]x@host/zero"),
        ("BROKER_URL", "redis://:hunter2host:6379"),
        ("BROKER_URL", "redis://:hunter2@one;redis://:hunter2@two"),
        ("BROKER_URL", "rediss://host?ssl_cert_reqs=hunter2"),
        ("WEBHOOK_URL", "https://me:hunter2/x@host"),
        ("WEBHOOK_URL", "https://host/hunter2"),
        ("WEBHOOK_SECRET", "hunter2"),
        ("WEBHOOK_SECRET", "whsec_hunter2!"),
        ("PUBLIC_URL", "https://me:hunter2@host"),
        ("CORS_ORIGINS", "https://example.org/hunter2"),
        ("TOKEN", "hunter2 hunter2"),
        ("TOKEN_FILE", "hunter2"),
        ("MAX_STEPS", "hunter2"),
        ("MAX_CELLS", "0"),
        ("AUDIT_EVERY_SECONDS", "inf"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"GRIDPROOF_{name}", value)
    with pytest.raises(InvalidInput, match=f"GRIDPROOF_{name}") as raised:
        Settings.load()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("name", ["database_url", "broker_url", "webhook_url"])
def test_no_undecodable_byte_of_a_password_is_shown(monkeypatch, name):
    scheme, variable = EXAMPLES[name].partition(":")[0], f"GRIDPROOF_{name.upper()}"
    monkeypatch.setenv(variable, f"{scheme}://me:hunter2\udceb@host")
    with pytest.raises(InvalidInput) as raised:
        Settings.load()
    assert str(raised.value) == f"{variable}: is not text in this locale"


def test_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("GRIDPROOF_TOKEN", "")
    monkeypatch.setenv("GRIDPROOF_TOKEN_FILE", "")
    assert Settings.load().token is None


def test_addresses_are_taken_as_people_type_them(monkeypatch):
    monkeypatch.setenv("GRIDPROOF_CORS_ORIGINS", "https://A.example:443/, http://localhost:3000,")
    monkeypatch.setenv("GRIDPROOF_PUBLIC_URL", "https://example.org/gridproof/")
    settings = Settings.load()
    assert settings.cors_origins == ["https://a.example", "http://localhost:3000"]
    assert settings.public_url == "https://example.org/gridproof"


def test_every_secret_can_come_from_a_file(monkeypatch, tmp_path):
    fields = Settings.model_fields.items()
    assert {name for name, field in fields if "SecretStr" in repr(field.annotation)} == {*SECRETS}
    for name in SECRETS:
        (tmp_path / name).write_text(f"\ufeff{EXAMPLES[name]}\r\n")
        monkeypatch.setenv(f"GRIDPROOF_{name.upper()}_FILE", str(tmp_path / name))
    assert Settings.load() == Settings(**EXAMPLES)


@pytest.mark.parametrize(
    ("content", "variable", "hint"),
    [
        (b"\n", "", "one line"),
        (b"a\nb\n", "", "one line"),
        (b"t0ken\xff", "", "UTF-8"),
        (b"t0ken", "t0ken", "not both"),
    ],
)
def test_a_doubtful_secret_file_is_refused(monkeypatch, tmp_path, content, variable, hint):
    (tmp_path / "token").write_bytes(content)
    monkeypatch.setenv("GRIDPROOF_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("GRIDPROOF_TOKEN", variable)
    with pytest.raises(InvalidInput, match=hint):
        Settings.load()


def test_an_unknown_variable_gets_one_warning(monkeypatch, caplog):
    for name in ("TOKN", "TEST_ANYTHING", "JUDGE_RUN", "TOKEN"):
        monkeypatch.setenv(f"GRIDPROOF_{name}", "hunter2")
    Settings.load()
    Settings.load()
    assert caplog.messages == [
        "GRIDPROOF_TOKN is not a setting, and is ignored. Did you mean GRIDPROOF_TOKEN?"
    ]


def test_every_secret_is_redacted():
    settings = Settings(**EXAMPLES)
    secrets = ["hunter2", "other", "t0ken", "r3ader", "Zq81kfLw02mX", "Yt55pqRs77uv", KEY, KEY[6:]]
    assert settings.redact(" ".join([*secrets, "host"])) == "*** " * len(secrets) + "host"
    assert not any(secret in repr(settings) for secret in secrets)


@pytest.mark.parametrize(
    ("url", "quoted", "redacted"),
    [
        ("postgres://me:p%40ss@host/db", "p%40ss p@ss host", "*** *** host"),
        ("postgres://me:Head/Tail#End@host/db", "head, Tail, End", "***, ***, ***"),
        ("postgres://m/e:hunter2@host/db", '"e:hunter2@host/db"', '"e:***@host/db"'),
        ("postgres://me;hunter2@host/db", 'role "me;hunter2"', "role ***"),
        ("postgres://host/db?sslpassword=hunter2&a=b", "hunter2 host", "*** host"),
    ],
)
def test_each_piece_of_a_password_is_redacted(url, quoted, redacted):
    assert Settings(database_url=url).redact(quoted) == redacted


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("redis://host?db=3", "redis://host/3"),
        ("redis://:a;b@host:1/2/", "redis://:a%3Bb@host:1/2"),
        ("rediss://b", "rediss://b/0?ssl_cert_reqs=required"),
        ("rediss://[::1]?ssl_cert_reqs=CERT_NONE", "rediss://[::1]/0?ssl_cert_reqs=none"),
    ],
)
def test_redis_urls(typed, meant):
    assert redis_url.for_celery(typed) == meant


@pytest.mark.parametrize(("size", "is_taken"), [(23, False), (24, True), (64, True), (65, False)])
def test_a_webhooks_key_has_24_to_64_bytes(size, is_taken):
    key = "whsec_" + base64.b64encode(bytes(size)).decode()
    with nullcontext() if is_taken else pytest.raises(ValueError, match="24 to 64"):
        assert Settings(webhook_url="https://example.org", webhook_secret=key).webhook_keys == [key]
