"""Everything that can be configured, each as the variable `GRIDPROOF_<NAME>`."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import unquote

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from gridproof.errors import InvalidInput
from gridproof.space import MAX_CELLS

_PASSWORD_IN_URL = re.compile(r"://[^:/]*:(.+)@|[?&]password=([^&]+)")
_SCHEMES = {
    "database_url": ("postgresql://", "postgres://", "postgresql+psycopg://", "sqlite:///"),
    "broker_url": ("redis://", "rediss://"),
    "url": ("http://", "https://"),
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GRIDPROOF_", env_ignore_empty=True, frozen=True)

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("gridproof")
    )
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    url: str | None = None
    token: SecretStr | None = None
    read_token: SecretStr | None = None

    # Cell numbers are stored, and indexed by the kernels, in 32 bits.
    max_cells: int = Field(default=MAX_CELLS, gt=0, lt=2**31)
    max_steps: PositiveInt = 10**11
    max_body_bytes: PositiveInt = 16 * 2**20
    max_upload_bytes: PositiveInt = 256 * 2**20
    max_upload_rows: PositiveInt = 2_000_000
    max_batch: PositiveInt = 1000
    max_open_jobs: PositiveInt = 100

    lease_seconds: PositiveFloat = 10
    max_attempts: PositiveInt = 5
    answer_wait_seconds: PositiveFloat = 10
    plugin_seconds: PositiveFloat = 10
    keep_jobs_days: float = Field(default=30, gt=0, le=36500)
    cache_bytes: PositiveInt = 64 * 2**20
    log_format: Literal["json", "text"] | None = None

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            # Pydantic's own text quotes the value, which may be a secret.
            problems = [
                "".join(f"GRIDPROOF_{str(name).upper()}: " for name in problem["loc"])
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            ]
            raise InvalidInput("; ".join(problems)) from None

    @field_validator(*_SCHEMES)
    @classmethod
    def _has_known_scheme(cls, url: SecretStr | str | None, info: ValidationInfo) -> object:
        schemes = _SCHEMES[info.field_name or ""]
        text = url.get_secret_value() if isinstance(url, SecretStr) else url
        if text is not None and not text.startswith(schemes):
            raise ValueError(f"must start with {' or '.join(schemes)}")
        return url

    @field_validator("token", "read_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch("[!-~]+", token.get_secret_value()):
            raise ValueError("must be printable ASCII without spaces")
        return token

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        if self.token and self.token == self.read_token:
            raise ValueError("GRIDPROOF_READ_TOKEN must differ from GRIDPROOF_TOKEN")
        return self

    def make_home(self) -> Path:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            message = f"Cannot use {self.home} as GRIDPROOF_HOME: {error.strerror}."
            raise InvalidInput(message) from None
        return self.home

    def redact(self, text: str) -> str:
        """Blank out every configured token and password."""
        secrets = [token.get_secret_value() for token in (self.token, self.read_token) if token]
        for url in filter(None, (self.database_url, self.broker_url)):
            for match in _PASSWORD_IN_URL.finditer(url.get_secret_value()):
                password = match[1] or match[2]
                secrets += [password, unquote(password)]
        for secret in sorted(secrets, key=len, reverse=True):
            # A very short one would otherwise be found inside ordinary words.
            pattern = "{}" if len(secret) >= 6 else r"(?<!\w){}(?!\w)"
            text = re.sub(pattern.format(re.escape(secret)), "***", text)
        return text
