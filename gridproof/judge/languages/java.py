"""Java."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import ClassVar

from gridproof.judge.calls import Call
from gridproof.judge.languages.base import STRING, Language, Program
from gridproof.judge.limits import Limits

_JAVA_TYPE = re.compile(r"\b(?:class|interface|enum|record)\s+(\w{1,200})")


class Java(Language):
    name = "Java"
    suffixes = (".java",)
    tools = ("javac",)
    standards: ClassVar = {"Java": ""}
    wrapper = ("Main.java",)
    driver = "GridproofDriver.java"
    runtime_seconds = 0.5
    runtime_megabytes = 150
    runtime_threads = 24

    def file_name(self, text: str, stem: str) -> str:
        return f"{self._main_name(text, stem)}.java"

    def main_class(self, program: Program) -> str:
        text = program.files[program.entry]
        return self._package(text) + self._main_name(text, PurePath(program.entry).stem)

    def needs(self, text: str, name: str, folder: Path) -> Iterable[str]:
        code = self.code(text)
        imported = re.findall(r"\bimport\s+(?:static\s+)?([\w.]+\w)", code)
        names = set(re.findall(r"\b[A-Z]\w{0,100}\b", code)) - self._declared(text)
        beside = [(PurePath(name).parent / each).as_posix() for each in names]
        return [f"{path}.java" for path in (*beside, *(i.replace(".", "/") for i in imported))]

    def belongs(self, text: str, name: str, user: str) -> bool:
        """A variable called C must not bring in a classmate's C.java."""
        declared = self._declared(text)
        return PurePath(name).stem in declared and not declared & self._declared(user)

    def clashing(self, text: str, name: str, rivals: Mapping[str, str]) -> Iterable[str]:
        declared = self._declared(text)
        return [path for path, rival in rivals.items() if declared & self._declared(rival)]

    def sources(self, program: Program) -> list[str]:
        return sorted(name for name in program.files if name.endswith(".java"))

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """Contests run the class Main, so one of the solution's own gets another name."""
        name = self._package(program.files[program.entry]) + call.class_name

        def moved(text: str) -> str:
            return re.sub(rf"({STRING})|\bMain\b", lambda found: found[1] or "Main_", text)

        files = {moved(name): moved(text) for name, text in program.files.items()}
        return Program(files, moved(program.entry)), {"CLASS": name}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        flags = (
            "-J-Xmx1g -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:ActiveProcessorCount=2 "
            "-J-Dfile.encoding=UTF-8 -encoding UTF-8 -nowarn -proc:none -cp classes -d classes"
        )
        return [tool, *flags.split(), *(str(folder / name) for name in self.sources(program))]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [*self._java(tool, folder, limits), self.main_class(program)]

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        # The driver resets static collections field by field.
        opened = [
            f"--add-opens=java.base/java.util{p}=ALL-UNNAMED" for p in ("", ".concurrent.atomic")
        ]
        return [*self._java(tool, folder, limits), *opened, "GridproofDriver", f"{folder}/classes"]

    def _java(self, javac: str, folder: Path, limits: Limits) -> list[str]:
        # A small young generation leaves nearly all of the heap to one big array. The JVM's own
        # messages would go to stdout, among the answers.
        flags = (
            f"-Xmx{limits.megabytes}m -Xss{min(limits.megabytes, 512)}m -XX:NewRatio=15 "
            "-XX:+UseSerialGC -XX:ActiveProcessorCount=2 -XX:-UsePerfData -Xlog:disable "
            "-XX:+DisplayVMOutputToStderr -XX:MaxJavaStackTraceDepth=12 -Dfile.encoding=UTF-8"
        )
        java = Path(javac).resolve().with_name("java")
        return [str(java), *flags.split(), "-cp", f"{folder}/classes"]

    def _main_name(self, text: str, stem: str) -> str:
        """The class that `java` is given: the public one, or else the one named as the file."""
        classes = list(_top_level_classes(self.code(text)))
        public = [name for name, head, _ in classes if re.search(r"\bpublic\b", head)]
        named = [wanted for wanted in (stem, "Main") for name, *_ in classes if name == wanted]
        runnable = [name for name, _, body in classes if re.search(self.main, body)]
        return [*public, *named, *runnable, "solution"][0]

    def _declared(self, text: str) -> set[str]:
        return {name for name, *_ in _top_level_classes(self.code(text))}

    def _package(self, text: str) -> str:
        package = re.match(r"\s*package\s+([\w.]+)\s*;", self.code(text))
        return f"{package[1]}." if package else ""


def _top_level_classes(code: str) -> Iterator[tuple[str, str, str]]:
    """The name of each, the words before its body, and its body without what is nested in it."""
    depth, head, body = 0, "", []
    for piece in re.split("([{}])", code):
        depth += (piece == "{") - (piece == "}")
        if depth == 1:
            body.append(piece)
        elif depth == 0 and piece != "}":
            head, body = piece, []
        elif depth == 0 and (name := _JAVA_TYPE.search(head)):
            yield name[1], head, " ".join(body)
