"""The commands with which problemtools builds and runs a submission, as a pair of scripts."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import PurePath

from gridproof.judge.languages import CPP, JAVA, PYTHON, SCRIPT, C
from gridproof.judge.submissions import Submission
from gridproof.package.programs import WRAPPER

# These follow problemtools' languages.yaml. macOS has no static linking.
_STATIC = " -static" * (sys.platform == "linux")
_LINKING = " -static -lrt -Wl,--whole-archive -lpthread -Wl,--no-whole-archive" * bool(_STATIC)
#: The suffixes of each language's sources, and the flag for its standard.
_PROBLEMTOOLS = {
    C: ((".c",), "-std=gnu17"),
    CPP: ((".cc", ".C", ".cpp", ".cxx", ".c++"), "-std=gnu++23"),
    JAVA: ((".java",), "-source 21"),
    PYTHON: ((".py", ".py3"), ""),
}
#: How to build, and how to run.
_COMMANDS = {
    C: ("gcc -g -O2 {standard} -o program {files} -lm" + _STATIC, "./program"),
    CPP: ("g++ -g -O2 {standard} -o program {files}" + _LINKING, "./program"),
    JAVA: (
        "javac {standard} -encoding UTF-8 -sourcepath . -d . {files}",
        "java -Dfile.encoding=UTF-8 -XX:+UseSerialGC -Xss64m -Xms{megabytes}m -Xmx{megabytes}m "
        "-cp . {main}",
    ),
    PYTHON: ("{python} -m py_compile {files}", "{python} {main}"),
}
_PYPY = '"$(command -v pypy3 || echo python3)"'
_SCRIPT_START = '#!/bin/sh\ncd "$(dirname "$0")"\n'


def ways_to_run(
    program: Submission, megabytes: int, translator: str | None
) -> Iterator[tuple[dict[str, str], bool]]:
    """Files that may build and run it, and whether the package would have to carry them.

    Not every judge takes scripts, so the first way is what problemtools does without any.
    """
    language = program.language
    if language is SCRIPT:
        yield {"build": _SCRIPT_START} | dict(program.files), True
        return
    main = JAVA.main_class(program) if language is JAVA else program.entry

    def scripts(standard: str, sources: list[str], python: str) -> dict[str, str]:
        """problemtools limits the address space of all but a JVM, and leaves the stack free."""
        fields = {"standard": standard, "files": shlex.join(sources), "main": shlex.quote(main)}
        fields |= {"megabytes": str(megabytes), "python": python}
        build, run = (command.format(**fields) for command in _COMMANDS[language])
        limits = ["-s unlimited", *[f"-v {megabytes * 1024}"] * (language is not JAVA)]
        ulimits = "".join(f"ulimit {limit} 2>/dev/null\n" for limit in limits)
        run = f"{_SCRIPT_START}{ulimits}exec {run}\n"
        return {"build": f"{_SCRIPT_START}{build}\n", "run": run}

    suffixes, latest = _PROBLEMTOOLS[language]
    sources = sorted(name for name in program.files if name.endswith(suffixes))
    mains = [name for name in sources if PurePath(name).name.lower().startswith("main.")]
    guess = "".join([*mains, *sources][:1])
    guess = PurePath(guess).stem if language is JAVA else guess
    if not translator and (language in (C, CPP) or guess == main):
        yield scripts(latest, sources, _PYPY), False
    for standard in (*language.standards.values(), *[latest] * (language is CPP)):
        added = scripts(standard, language.sources(program), "python3")
        if translator and language is PYTHON:  # This works on a judge without scripts too.
            added |= {WRAPPER: program.files[main], main: translator}
        elif translator:
            added["gridproof_format.py"] = translator
            added["run"] = added["run"].replace("\nexec ", "\nexec python3 gridproof_format.py ")
        yield added, True
