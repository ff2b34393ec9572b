"""The labels that people put on jobs, to find them again."""

import re
from collections.abc import Iterable, Mapping

from gridproof.errors import InvalidInput, LimitExceeded, excerpt

MAX_LABELS = 20
_MAX_VALUE = 200
_KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./-]{0,62}")


def check_labels(labels: Mapping[str, str]) -> dict[str, str]:
    if len(labels) > MAX_LABELS:
        raise LimitExceeded(f"A job may have at most {MAX_LABELS} labels.", field="labels")
    for key, value in labels.items():
        if not _KEY.fullmatch(key):
            rule = "up to 63 letters, digits and the marks _ . / -, with no mark first"
            raise InvalidInput(f"A label's key is {rule}, not {excerpt(key)}.", field="labels")
        if len(value) > _MAX_VALUE or not value.isprintable():
            rule = f"at most {_MAX_VALUE} printable characters"
            raise InvalidInput(f"The value of label {key} must be {rule}.", field="labels")
    return dict(labels)


def parse_labels(texts: Iterable[str]) -> dict[str, str]:
    """Read labels that are written as KEY=VALUE."""
    labels: dict[str, str] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InvalidInput(f"Write a label as KEY=VALUE, not {excerpt(text)}.", field="label")
        if labels.setdefault(key, value) != value:
            raise InvalidInput(f"The label {excerpt(key)} is given two values.", field="label")
    return check_labels(labels)
