"""HTTP for the client: timeouts, repeats, and refusals as errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import tenacity

from gridproof.errors import ApiError, InvalidInput


def is_transient(error: BaseException) -> bool:
    """Whether the same request may well succeed in a moment."""
    return isinstance(error, ApiError) and (
        error.code == "unreachable" or error.status in (502, 503, 504)
    )


class Transport:
    def __init__(self, url: str, token: str | None, timeout: float, retry_seconds: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidInput("The server's URL must start with http:// or https://.", field="url")
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InvalidInput(f"The server's URL is not valid: {error}.", field="url") from None
        self._retry_seconds = retry_seconds
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}"} if token else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
            # A proxy cannot reach our loopback, and loading certificates is slow.
            trust_env=base.host not in ("127.0.0.1", "localhost", "::1"),
            verify=base.scheme == "https",
        )

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, patience: float | None = None, **request: Any) -> bytes:
        with self.stream(method, path, patience, **request) as response:
            return response.read()

    @contextmanager
    def stream(
        self, method: str, path: str, patience: float | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(is_transient),
            wait=tenacity.wait_exponential(multiplier=0.05, max=2),
            stop=tenacity.stop_before_delay(self._retry_seconds if patience is None else patience),
            reraise=True,
        )
        response = retrying(lambda: self._send(self._http.build_request(method, path, **request)))
        try:
            yield response
        except httpx.TransportError as error:
            raise self._unreachable(error) from None
        finally:
            response.close()

    def _send(self, request: httpx.Request) -> httpx.Response:
        try:
            response = self._http.send(request, stream=True)
            if not response.is_success:
                response.read()
                raise refusal(response)
        except httpx.TransportError as error:
            raise self._unreachable(error) from None
        return response

    def _unreachable(self, error: httpx.TransportError) -> ApiError:
        server = self._http.base_url.netloc.decode()
        cause = str(error) or type(error).__name__
        return ApiError(f"No reply from the server at {server}: {cause}", code="unreachable")


def refusal(response: httpx.Response) -> ApiError:
    try:
        problem = response.json()
        return ApiError(
            problem["detail"],
            code=problem["code"],
            status=problem["status"],
            field=problem["field"],
        )
    except (ValueError, LookupError, TypeError):
        message = f"The server answered {response.status_code}, and not as gridproof does."
        return ApiError(message, code="bad_response", status=response.status_code)
