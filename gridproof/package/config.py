"""A package's problem.yaml, in the legacy format, which every judge and tool reads."""

import re
import uuid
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
_COMMENT = re.compile(r"""(?m)^(?:[^"'#\n]|"[^"\n]*"|'[^'\n]*')*(?<!\S)(#[^\r\n]*)""")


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
        settings = {"limits": {}} | (yaml.safe_load(edited) or {})
        if (stated := settings["limits"].get("time_limit", seconds)) != seconds:
            raise ValueError(f"Its time_limit is {stated!r}, not {seconds:g}")
        version = settings.pop("problem_format_version", "legacy")
        if settings["limits"].pop("time_limit", None) or version != "legacy":
            comments = _COMMENT.findall(edited.decode("utf-8-sig"))
            edited = "\n".join([*comments, _converted(settings, wanted)]).encode()
            settings = yaml.safe_load(edited)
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


def _converted(later: dict[str, Any], drafted: dict[str, Any]) -> str:
    """What the legacy format cannot hold as it was stays in the file, as a comment."""
    limits = later.pop("limits")
    factors = limits.pop("time_multipliers", {})
    # 2.0.0 wrote a factor of 1, from which problemtools would now infer too tight a limit.
    limits |= {_FACTORS[key]: factor for key, factor in factors.items() if factor != 1}
    legacy = drafted | {_LEGACY[key]: _text(later[key]) for key in later if key in _LEGACY}
    if isinstance(source := later.get("source"), dict) and "url" in source:
        legacy["source_url"] = source["url"]
    if "keywords" in legacy:
        legacy["keywords"] = legacy["keywords"].replace(", ", " ")
    legacy["limits"] = drafted["limits"] | limits
    rest = {key: value for key, value in later.items() if legacy.get(key) != value}
    notes = yaml.safe_dump(rest, allow_unicode=True).splitlines(keepends=True) if rest else []
    return "# ".join([yaml.safe_dump(legacy, sort_keys=False, allow_unicode=True), *notes])


def _text(value: Any) -> str:
    """Later formats have lists and mappings, such as of authors or of languages, for a text."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("en", "authors", "name") if key in value), "")
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value or "")
