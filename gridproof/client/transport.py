"""HTTP for the client: certificates, proxies, timeouts, repeats, and refusals as errors."""

import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import Any, TypeAlias, TypeVar

import httpx
import tenacity
from pydantic import TypeAdapter, ValidationError

from gridproof.errors import ApiError, InvalidInput

#: Whether to check the server's certificate, or a file of authorities or a context to check it by.
Verify: TypeAlias = bool | str | os.PathLike[str] | ssl.SSLContext
Reply = TypeVar("Reply")

_GATEWAY_ERRORS = (502, 503, 504)
_UNTRUSTED = "CERTIFICATE_VERIFY_FAILED"
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def is_transient(error: BaseException) -> bool:
    """Whether the same request may well succeed in a moment."""
    return isinstance(error, ApiError) and (
        (error.code == "unreachable" and _UNTRUSTED not in str(error))
        or error.status in _GATEWAY_ERRORS
    )


def is_local(url: httpx.URL) -> bool:
    return url.host in ("127.0.0.1", "localhost", "::1")


def connection_options(url: httpx.URL, verify: Verify = True) -> dict[str, Any]:
    """A proxy cannot reach our loopback. Certificates are slow to load, so only https gets them."""
    return {"trust_env": not is_local(url), "verify": url.scheme == "https" and _context(verify)}


class Transport:
    def __init__(
        self, url: str, token: str | None, timeout: float, retry_seconds: float, verify: Verify
    ) -> None:
        self.timeout, self.retry_seconds = timeout, retry_seconds
        base = _parsed(url)
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInput("The token holds a character that no token has.", field="token")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if is_local(base):
            headers["Accept-Encoding"] = "identity"  # Compressing would only cost time.
        options = connection_options(base, verify)
        timeouts = httpx.Timeout(timeout, connect=min(timeout, 5))
        try:
            self._http = httpx.Client(base_url=base, headers=headers, timeout=timeouts, **options)
        except (ImportError, ValueError, httpx.InvalidURL):  # Their text may quote a password.
            raise InvalidInput(
                "The proxy settings cannot be used. HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must be "
                "http:// or https:// URLs, and NO_PROXY a list of hosts."
            ) from None

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, patience: float | None = None, **request: Any) -> bytes:
        """`patience` is for how long to repeat the request, if not for `retry_seconds`."""
        with self.stream(method, path, patience, **request) as response:
            return response.read()

    def fetch(self, model: type[Reply], method: str, path: str, **request: Any) -> Reply:
        return parse(model, self.call(method, path, **request))

    @contextmanager
    def stream(
        self, method: str, path: str, patience: float | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(is_transient),
            wait=tenacity.wait_exponential(multiplier=0.05, max=2),
            stop=tenacity.stop_before_delay(self.retry_seconds if patience is None else patience),
            reraise=True,
        )
        response = retrying(lambda: self._send(self._http.build_request(method, path, **request)))
        with closing(response), self._as_unreachable():
            yield response

    def _send(self, request: httpx.Request) -> httpx.Response:
        with self._as_unreachable():
            response = self._http.send(request, stream=True)
            if not response.is_success or "text/html" in response.headers.get("content-type", ""):
                response.read()
                raise refusal(response)
        return response

    @contextmanager
    def _as_unreachable(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            if isinstance(error, httpx.ProxyError):
                cause = f"the proxy answered {cause}"
            if _UNTRUSTED in cause:
                cause += ". To trust its authority, name a file in SSL_CERT_FILE or in verify=."
            message = f"No reply from the server at {self._http.base_url.netloc.decode()}: {cause}"
            raise ApiError(message, code="unreachable") from None


def parse(model: type[Reply], body: bytes | str) -> Reply:
    try:
        reply: Reply = _adapter(model).validate_json(body)
    except ValidationError as error:
        raise bad_response(error.errors()[0]["msg"]) from error
    return reply


def bad_response(cause: str, status: int | None = None) -> ApiError:
    message = f"The reply is not one of gridproof's, and may be a proxy's: {cause}."
    return ApiError(message, code="bad_response", status=status)


def refusal(response: httpx.Response) -> ApiError:
    try:
        problem = response.json()
        facts = {name: problem[name] for name in ("code", "status", "field")}
        return ApiError(problem["detail"], **facts)
    except (ValueError, LookupError, TypeError):
        status = response.status_code
        cause = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
        if response.is_success:
            cause += " with a web page"
        elif target := response.headers.get("location"):
            cause += f", to {target.partition('?')[0][:200]!r}"
        return bad_response(cause, status)


def _parsed(url: str) -> httpx.URL:
    if not url.startswith(("http://", "https://")):
        raise InvalidInput("The server's URL must start with http:// or https://.", field="url")
    try:
        return httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InvalidInput(f"The server's URL is not valid: {error}.", field="url") from None


def _context(verify: Verify) -> ssl.SSLContext:
    try:
        if isinstance(verify, bool | ssl.SSLContext):
            return httpx.create_ssl_context(verify)  # This reads SSL_CERT_FILE.
        return ssl.create_default_context(cafile=verify)
    except OSError as error:
        source = "SSL_CERT_FILE" if verify is True else verify
        message = f"Cannot read certificates from {source}: {error.strerror}."
        raise InvalidInput(message, field="verify") from None
