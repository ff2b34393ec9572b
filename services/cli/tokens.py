"""The commands about named tokens: create, list and revoke."""

import json
from datetime import datetime
from typing import Annotated, Any, TypeAlias

import typer

from gridproof.errors import InvalidInput
from gridproof.schemas.roles import Role, check_name
from gridproof.settings.model import Settings
from services.cli import options
from services.cli.connection import connect, server_url
from services.cli.terminal import print_list, remark

app = typer.Typer(rich_markup_mode=None)
tokens = typer.Typer(rich_markup_mode=None)
app.add_typer(tokens, name="tokens")

Name: TypeAlias = Annotated[str, typer.Argument(metavar="NAME", help="The token's name.")]


@tokens.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: options.Json = False) -> None:
    """Create, list and revoke named tokens."""
    if context.invoked_subcommand is None:
        list_tokens(as_json)


@tokens.command()
def create(
    name: Name, role: Annotated[Role, typer.Option(help="Each includes the ones before it.")]
) -> None:
    """Print a new token. It cannot be shown again."""
    settings = Settings.load()
    if not (settings.token or server_url(settings)):
        raise InvalidInput("Named tokens need GRIDPROOF_TOKEN to be set.")
    # If a reply were lost, a repeat could only find the name taken.
    print(_call("POST", patience=0, json={"name": check_name(name), "role": role})["token"])


@tokens.command("list")
def list_tokens(as_json: options.Json = False) -> None:
    """List the named tokens, also those that are revoked."""
    print_list(_call("GET")["items"], as_json, _cells, "No named tokens.")


@tokens.command()
def revoke(name: Name) -> None:
    """Stop a token from working, everywhere within a second."""
    _call("DELETE", f"/{check_name(name)}")
    remark(f"Revoked {name}.")


def _call(method: str, path: str = "", **request: Any) -> Any:
    """`Client` has no methods for tokens, since only this command needs them."""
    with connect() as connection:
        return json.loads(connection.client._http.call(method, f"/v1/tokens{path}", **request))


def _cells(token: dict[str, Any]) -> dict[str, object]:
    created, revoked = (
        moment and f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
        for moment in (token["created_at"], token["revoked_at"])
    )
    return {"NAME": token["name"], "ROLE": token["role"], "CREATED": created, "REVOKED": revoked}
