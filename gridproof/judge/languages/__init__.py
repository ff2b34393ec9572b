"""The languages that the judge builds, a file for each."""

from pathlib import PurePath

from gridproof.errors import InvalidInput
from gridproof.judge.languages import base, cpp, java, python
from gridproof.judge.languages.base import Language as Language

CPP, C, JAVA, PYTHON, SCRIPT = cpp.Cpp(), cpp.C(), java.Java(), python.Python(), base.Script()
_BY_SUFFIX = {suffix: each for each in (PYTHON, CPP, C, JAVA) for suffix in each.suffixes}


def is_source(name: str) -> bool:
    return PurePath(name).suffix.lower() in _BY_SUFFIX


def language_of(name: str) -> Language:
    if not is_source(name):
        raise InvalidInput(f"{name!r} is not a .py, .cpp, .c or .java file.", field="filename")
    return _BY_SUFFIX[PurePath(name).suffix.lower()]
