"""Everything that can be configured, each as the variable `GRIDPROOF_<NAME>`."""

import difflib
import functools
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
import pydantic
import webencodings
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gridproof.errors import InvalidInput
from gridproof.settings import redaction, redis_url
from gridproof.space import MAX_CELLS

log = logging.getLogger(__name__)

#: Each of these can also be read from the file that `GRIDPROOF_<NAME>_FILE` names.
SECRETS = ("database_url", "broker_url", "token", "read_token", "webhook_url", "webhook_secret")

# The tests and the judge set these for their own use.
_INTERNAL_VARIABLES = ("GRIDPROOF_TEST_", "GRIDPROOF_JUDGE_RUN")


def _must(rule: str, holds: Callable[[str], object]) -> AfterValidator:
    """A check on the text of a setting, whether or not that is a secret."""

    def check(value: SecretStr | str) -> SecretStr | str:
        text = value.get_secret_value() if isinstance(value, SecretStr) else value
        # Python keeps undecodable bytes as surrogates, which only a file's path can hold.
        if re.search(r"[\ud800-\udfff]", text) and not text.startswith("sqlite:"):
            raise ValueError("is not text in this locale")
        if not holds(text):
            raise ValueError(f"must {rule}")
        return value

    return AfterValidator(check)


def _starts_with(*schemes: str) -> AfterValidator:
    return _must(f"start with {' or '.join(schemes)}", lambda url: url.startswith(schemes))


def _names_a_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and not re.search(r"[\s#]", url)
    except ValueError:
        return False


def _are_webhook_keys(keys: str) -> bool:
    for key in keys.split() or [""]:
        digits = re.fullmatch("whsec_([A-Za-z0-9+/]+)={0,2}", key)
        # A digit holds 6 bits, so one that is left over after the last four makes no byte.
        if not (digits and 24 <= len(digits[1]) * 6 // 8 <= 64 and len(digits[1]) % 4 != 1):
            return False
    return True


def _origins(origins: str | list[str]) -> list[str]:
    """Browsers send an origin in lower case, with no slash and no default port."""
    typed = origins.replace(",", " ").split() if isinstance(origins, str) else origins
    cleaned = [origin.lower().rstrip("/") for origin in typed]
    if not all(re.fullmatch(r"\*|https?://[^/?#@*]+", origin) for origin in cleaned):
        raise ValueError("must be origins such as https://example.org, with commas between")
    return [re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", origin) for origin in cleaned]


_DATABASE = _starts_with("postgresql://", "postgres://", "sqlite:///")
_REDIS = _starts_with("redis://", "rediss://")
_FOR_CELERY = _must("be a Redis URL", redis_url.for_celery)
_WEB = _starts_with("http://", "https://")
_HOST = _must("look like https://HOST:PORT/PATH, without spaces or #", _names_a_host)
_PUBLIC = _must("have no password or query, as users see it", re.compile("[^@?]*").fullmatch)
_NO_FINAL_SLASH = AfterValidator(lambda url: url.rstrip("/"))
_FITS_A_HEADER = _must("be printable ASCII without spaces", re.compile("[!-~]*").fullmatch)
_SIGNING_KEYS = _must(
    "be whsec_ and then 24 to 64 random bytes in base64. "
    "Make one with: echo whsec_$(openssl rand -base64 32)",
    _are_webhook_keys,
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GRIDPROOF_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("gridproof")
    )
    database_url: Annotated[SecretStr, _DATABASE] | None = None
    broker_url: Annotated[SecretStr, _REDIS, _FOR_CELERY] | None = None
    url: Annotated[str, _WEB] | None = None
    token: Annotated[SecretStr, _FITS_A_HEADER] | None = None
    read_token: Annotated[SecretStr, _FITS_A_HEADER] | None = None
    public_url: Annotated[str, _WEB, _HOST, _PUBLIC, _NO_FINAL_SLASH] | None = None
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_origins)] = []
    webhook_url: Annotated[SecretStr, _WEB, _HOST] | None = None
    webhook_secret: Annotated[SecretStr, _SIGNING_KEYS] | None = None
    puzzle_path: str | None = None

    # Cell numbers are stored, and indexed by the kernels, in 32 bits.
    max_cells: int = Field(default=MAX_CELLS, gt=0, lt=2**31)
    max_steps: PositiveInt = 10**11
    max_instances: PositiveInt = 10**9
    max_sizes: PositiveInt = 100_000
    max_store_bytes: PositiveInt = 4 * 2**30
    max_body_bytes: PositiveInt = 16 * 2**20
    max_upload_bytes: PositiveInt = 256 * 2**20
    max_upload_rows: PositiveInt = 2_000_000
    max_source_bytes: PositiveInt = 2**20
    max_batch: PositiveInt = 1000
    max_open_jobs: PositiveInt = 100

    lease_seconds: PositiveFloat = 10
    max_attempts: PositiveInt = 5
    answer_wait_seconds: PositiveFloat = 10
    plugin_seconds: PositiveFloat = 10
    keep_jobs_days: float | None = Field(default=None, gt=0, le=36500)
    audit_every_seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    cache_bytes: PositiveInt = 128 * 2**20
    log_format: Literal["json", "text"] | None = None
    access_log: bool = False

    @classmethod
    def load(cls, *, quiet: bool = False) -> Self:
        """Read the environment and the files that it names. `quiet` leaves out the warnings."""
        if not quiet:
            warn_of_unknown_variables()
        try:
            return cls(**_secrets_from_files())
        except pydantic.ValidationError as error:
            # Pydantic's own text quotes the value, which may be a secret.
            problems = [
                "".join(f"GRIDPROOF_{str(name).upper()}: " for name in problem["loc"])
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            ]
            raise InvalidInput("; ".join(problems)) from None

    @pydantic.model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.token and self.token == self.read_token:
            raise ValueError("GRIDPROOF_READ_TOKEN must differ from GRIDPROOF_TOKEN")
        if bool(self.webhook_url) != bool(self.webhook_secret):
            raise ValueError("Set both GRIDPROOF_WEBHOOK_URL and GRIDPROOF_WEBHOOK_SECRET, or none")
        return self

    @property
    def webhook_keys(self) -> list[str]:
        """While a key is being replaced, messages are signed with the old and the new one."""
        return self.webhook_secret.get_secret_value().split() if self.webhook_secret else []

    def make_home(self) -> Path:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            message = f"Cannot use {self.home} as GRIDPROOF_HOME: {error.strerror}."
            raise InvalidInput(message) from None
        return self.home

    def redact(self, text: str) -> str:
        """Blank out every configured token and password."""
        secrets = list(redaction.in_url(self.url or ""))
        secrets += [token.get_secret_value() for token in (self.token, self.read_token) if token]
        for key in self.webhook_keys:
            secrets += [key, key.removeprefix("whsec_")]
        for url in filter(None, (self.database_url, self.broker_url)):
            secrets += redaction.in_url(url.get_secret_value())
        if self.webhook_url:
            secrets += redaction.in_webhook_url(self.webhook_url.get_secret_value())
        return redaction.blank_out(frozenset(filter(None, secrets)), text)


#: Every variable that is read.
VARIABLES = (
    *(f"GRIDPROOF_{name.upper()}" for name in Settings.model_fields),
    *(f"GRIDPROOF_{name.upper()}_FILE" for name in SECRETS),
)


def warn_of_unknown_variables() -> None:
    """A misspelt GRIDPROOF_TOKEN would otherwise leave a server open without a word."""
    for name in sorted(map(str.upper, os.environ)):
        known = name in VARIABLES or name.startswith(_INTERNAL_VARIABLES)
        if name.startswith("GRIDPROOF_") and not known:
            _warn_once(name)


@functools.cache
def _warn_once(name: str) -> None:
    endings = [variable.removeprefix("GRIDPROOF_") for variable in VARIABLES]
    close = difflib.get_close_matches(name.removeprefix("GRIDPROOF_"), endings, n=1)
    hint = f" Did you mean GRIDPROOF_{close[0]}?" if close else ""
    log.warning("%s is not a setting, and is ignored.%s", name, hint)


def _secrets_from_files() -> dict[str, Any]:
    environment = {name.upper(): value for name, value in os.environ.items()}
    found = {}
    for name in SECRETS:
        variable = f"GRIDPROOF_{name.upper()}"
        if path := environment.get(f"{variable}_FILE"):
            if environment.get(variable):
                raise InvalidInput(f"Set {variable} or {variable}_FILE, not both.")
            found[name] = _read_secret(f"{variable}_FILE", Path(path))
    return found


def _read_secret(variable: str, path: Path) -> str:
    # The path is not quoted, in case the secret itself was put in its place.
    try:
        secret, _ = webencodings.decode(path.expanduser().read_bytes(), "utf-8", "strict")
    except OSError as error:
        raise InvalidInput(f"Cannot read the file in {variable}: {error.strerror}.") from None
    except UnicodeError:
        raise InvalidInput(f"The file in {variable} is not UTF-8 text.") from None
    if len(secret.strip().splitlines()) != 1:
        raise InvalidInput(f"The file in {variable} must hold the secret on one line.")
    return str(secret).strip()
