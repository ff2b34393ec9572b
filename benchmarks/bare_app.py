"""The baselines for lookups: FastAPI with routes that do no work."""

from fastapi import FastAPI, Response

app = FastAPI(openapi_url=None)

_AS_LONG_AS_AN_ANSWER = b"10," * 2200


@app.get("/")
async def nothing() -> Response:
    return Response()


@app.get("/constant")
async def constant() -> Response:
    """No lookup can be faster than sending this."""
    return Response(_AS_LONG_AS_AN_ANSWER, media_type="application/json")
