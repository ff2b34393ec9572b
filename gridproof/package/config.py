"""A package's settings, in the legacy format, which every judge and tool reads."""

import re
import textwrap
import uuid
from collections.abc import Mapping
from typing import Any

import yaml

from gridproof.errors import InvalidInput
from gridproof.judge.limits import MEGABYTE, Limits
from gridproof.package.statement import title
from gridproof.puzzle import Puzzle

# Without these flags, BAPCtools expects the validator to ignore case and line breaks.
_DRAFT = """\
name: "{title}"
uuid: {uuid}
license: unknown
validation: custom
validator_flags: case_sensitive space_change_sensitive
limits:
  time_multiplier: 2
  memory: {megabytes}
  output: {output}
  code: {code}
"""
#: The legacy format's name for each setting that it has a place for.
_LEGACY = {key: key for key in ("name", "uuid", "license", "rights_owner", "keywords")}
_LEGACY |= {"author": "author", "credits": "author", "source": "source", "source_url": "source_url"}
_FACTORS = {"ac_to_time_limit": "time_multiplier", "time_limit_to_tle": "time_safety_margin"}


def draft(puzzle: Puzzle, limits: Limits, code_kilobytes: int) -> str:
    return _DRAFT.format(
        title=title(puzzle),
        uuid=uuid.uuid5(uuid.NAMESPACE_OID, f"gridproof {puzzle.id} {puzzle.rules}"),
        megabytes=limits.megabytes,
        output=limits.output_bytes // MEGABYTE,
        code=code_kilobytes,
    )


def kept(edited: bytes, drafted: str, seconds: float) -> bytes:
    """The setter's file in the legacy format. Raises unless it has the limits that were checked."""
    wanted = yaml.safe_load(drafted)
    try:
        settings: dict[str, Any] = {"limits": {}} | (yaml.safe_load(edited) or {})
        if (stated := settings["limits"].get("time_limit", seconds)) != seconds:
            raise ValueError(f"Its time_limit is {stated!r}, not {seconds:g}")
        version = settings.pop("problem_format_version", "legacy")
        if settings["limits"].pop("time_limit", None) or version != "legacy":
            settings = _converted(settings, wanted)
            text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
            # The legacy format has no place for some settings, so the old text stays as a comment.
            before = textwrap.indent(edited.decode("utf-8-sig"), "# ")
            edited = f"# Before the conversion:\n{before}\n{text}".encode()
        if settings.get("validation") != "custom":
            raise ValueError("It lacks validation: custom")
        for key in ("memory", "output", "code"):
            stated, needed = settings["limits"].get(key, 0), wanted["limits"][key]
            if stated < needed or (key == "memory" and stated > needed):
                raise ValueError(f"It lacks {key}: {needed}")
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidInput(
            f"The edited problem.yaml is not what the package was checked with: {error}. Mend it, "
            "or give its limits as --time-limit and --memory-limit, or move it away."
        ) from None
    return edited


def require_time_limit(own: Mapping[str, bytes], seconds: float) -> None:
    """DOMjudge prefers the limit in this file to the one that gridproof writes."""
    stated = re.search(rb"(?m)^\s*timelimit\W+(\d+\.?\d*)", own.get("domjudge-problem.ini", b""))
    if stated and float(stated[1]) != seconds:
        raise InvalidInput(f"domjudge-problem.ini needs --time-limit {float(stated[1]):g}.")


def _converted(later: dict[str, Any], drafted: dict[str, Any]) -> dict[str, Any]:
    limits = later.pop("limits")
    factors = limits.pop("time_multipliers", {})
    # 2.0.0 wrote a factor of 1, from which problemtools would now infer too tight a limit.
    limits |= {_FACTORS[key]: factor for key, factor in factors.items() if factor != 1}
    legacy = drafted | {_LEGACY[key]: _text(later[key]) for key in later if key in _LEGACY}
    if isinstance(source := later.get("source"), dict) and "url" in source:
        legacy["source_url"] = source["url"]
    if "keywords" in legacy:
        legacy["keywords"] = legacy["keywords"].replace(", ", " ")
    return legacy | {"limits": drafted["limits"] | limits}


def _text(value: Any) -> str:
    """Later formats have lists and mappings, such as of authors or of languages, for a text."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("en", "authors", "name") if key in value), "")
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value or "")
