"""What the judge knows of each language: how to read a source, wrap it, build it and run it."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import ClassVar, NamedTuple, Self

from gridproof.engine.sweeping import engine_for
from gridproof.judge.limits import Limits
from gridproof.puzzle import Puzzle
from gridproof.space import Grid

# Each alternative matches to the end if it is not closed, so that no text is scanned twice.
_STRING = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
_JAVA_TYPE = re.compile(r"\b(?:class|interface|enum|record)\s+(\w{1,200})")


class Call(NamedTuple):
    """How a puzzle's Topcoder-style class is called."""

    class_name: str
    method: str
    parameters: tuple[str, ...]
    returns_text: bool
    bits: int
    """The size of integer that the parameters need: 32, 64 or more."""

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Call":
        class_name = "".join(word.capitalize() for word in puzzle.id.split("-"))
        method, bits = engine_for(puzzle).topcoder_method, puzzle.apply(_bits_of_parameters)
        return cls(class_name, method, puzzle.space.names, puzzle.text, bits)

    def __str__(self) -> str:
        return f"{self.class_name}().{self.method}({', '.join(self.parameters)})"

    def signatures(self) -> dict[str, str]:
        """How each language that can hold the parameters declares the method."""

        def declared(prefix: str) -> str:
            return f"{self.method}({', '.join(f'{prefix} {name}' for name in self.parameters)})"

        types = {32: ("int", "int"), 64: ("long long", "long")}
        cpp, java = types.get(self.bits, ("", "BigInteger"))
        lists = f"vector<{cpp}>", f"{'int' if self.bits == 32 else 'long'}[]", "list[int]"
        returned = ("string", "String", "str") if self.returns_text else lists
        return {
            **({"C++": f"{returned[0]} {declared(cpp)}"} if cpp else {}),
            "Java": f"{returned[1]} {declared(java)}",
            "Python": f"def {self.method}(self, {', '.join(self.parameters)}) -> {returned[2]}",
        }


def _bits_of_parameters(puzzle: Puzzle) -> int:
    """This looks at the lowest and the highest instance. Only a grid is trusted with 32 bits."""
    space, bits = puzzle.space, 32 if isinstance(puzzle.space, Grid) else 64
    for end in (0, -1):
        params: dict[str, int] = {}
        while len(params) < len(space.names) and (values := space.values(params, {})):
            params[space.names[len(params)]] = values[end]
            while not -(2 ** (bits - 1)) <= values[0] <= values[-1] < 2 ** (bits - 1):
                bits *= 2
    return bits


@dataclass(frozen=True)
class Program:
    files: Mapping[str, str]
    """Texts by their relative paths."""
    entry: str
    """The main one of the files."""

    def with_entry_named(self, entry: str) -> Self:
        files = {entry if name == self.entry else name: text for name, text in self.files.items()}
        return replace(self, files=files, entry=entry)


class Language:
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    tools: ClassVar[tuple[str, ...]] = ()
    """Compilers or interpreters. The first one that is installed is used."""
    variable: ClassVar[str] = ""
    """The environment variable that names another tool, or adds flags."""
    standards: ClassVar[Mapping[str, str]]
    """The name and the flag of each. They are tried in order until one builds."""
    wrapper: ClassVar[tuple[str, ...]] = ()
    """Files in `wrappers`, beginning with the entry."""
    driver: ClassVar[str] = ""
    """A file in `drivers`."""
    comment: ClassVar[str] = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    main: ClassVar[str] = r"\bmain\s*\("
    """Matches the code of a program, as opposed to that of a class."""
    warning: ClassVar[str] = r"(?!)"
    """Finds those of the compiler's lines that warn of undefined behaviour."""
    runtime_seconds: ClassVar[float] = 0
    runtime_megabytes: ClassVar[int] = 0

    def code(self, text: str) -> str:
        """The text without its comments and strings."""
        return re.sub(f"{self.comment}|{_STRING}", " ", text, flags=re.DOTALL)

    def file_name(self, text: str, stem: str) -> str:
        """The name under which a single source is built."""
        return "solution" + self.suffixes[0]

    def needs(self, text: str, name: str, folder: Path) -> Iterable[str]:
        """Paths within `folder` that the file `name` may import or include."""
        return ()

    def belongs(self, text: str, name: str, user: str) -> bool:
        """Whether the file `name`, which `needs` found for the source `user`, is part of it."""
        return True

    def sources(self, program: Program) -> list[str]:
        """The files to hand to a compiler."""
        return [program.entry]

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """Rename what would clash with the wrapper, and give values for its placeholders."""
        return program, {}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        raise NotImplementedError

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        raise NotImplementedError

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        raise NotImplementedError


_UNDEFINED = (
    "return-type|uninitialized|array-bounds|sequence-point|return-local-addr|div-by-zero|overflow|"
    "shift-count-overflow|shift-count-negative|aggressive-loop-optimizations|stringop-overflow|"
    "unsequenced|return-stack-address"
)


class Cpp(Language):
    name = "C++"
    suffixes = (".cpp", ".cc", ".cxx", ".c++", ".hpp", ".h")
    tools = ("g++", "clang++", "c++")
    variable = "CXX"
    # C++17 brought names such as std::data, which clash with the globals of older solutions.
    standards: ClassVar = {f"C++{year}": f"-std=gnu++{year}" for year in (17, 11, 14, 20)}
    wrapper = ("gridproof_main.cpp", "gridproof_call.cpp", "gridproof_call.hpp")
    driver = "gridproof_driver.hpp"
    warning = rf"warning: .*\[-W({_UNDEFINED})"

    def needs(self, text: str, name: str, folder: Path) -> Iterable[str]:
        included = re.findall(r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', text)
        return [posixpath.normpath(PurePath(name).parent / path) for path in included]

    def sources(self, program: Program) -> list[str]:
        texts = program.files.items()
        included = {path for name, text in texts for path in self.needs(text, name, Path())}
        return sorted(name for name in program.files.keys() - included if _is_unit(name))

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """The wrapper includes the solution, which must not be compiled by itself as well."""
        header = program.entry + ".h" * _is_unit(program.entry)
        arguments = ", ".join(f"parameters[{i}]" for i in range(len(call.parameters)))
        return program.with_entry_named(header), {"ENTRY": header, "ARGUMENTS": arguments}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        flags = "-O2 -pthread -Wno-narrowing -Wreturn-type -Wuninitialized -Warray-bounds "
        flags += "-Wsequence-point -o gridproof-solution"
        flags += f' -DGRIDPROOF_DRIVER="{self.driver}"' * (self.driver in program.files)
        return [tool, *flags.split(), *(str(folder / name) for name in self.sources(program))]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [str(folder / "gridproof-solution")]

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        # Symbols that were bound only when first used would be bound again in every case.
        return ["env", "GRIDPROOF_DRIVE=1", "LD_BIND_NOW=1", str(folder / "gridproof-solution")]


class Java(Language):
    name = "Java"
    suffixes = (".java",)
    tools = ("javac",)
    standards: ClassVar = {"Java": ""}
    wrapper = ("Main.java",)
    driver = "GridproofDriver.java"
    runtime_seconds = 0.5
    runtime_megabytes = 150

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

    def sources(self, program: Program) -> list[str]:
        return sorted(name for name in program.files if name.endswith(".java"))

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """Contests run the class Main, so one of the solution's own gets another name."""
        name = self._package(program.files[program.entry]) + call.class_name

        def moved(text: str) -> str:
            return re.sub(rf"({_STRING})|\bMain\b", lambda found: found[1] or "Main_", text)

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


class Python(Language):
    name = "Python"
    suffixes = (".py",)
    standards: ClassVar = {"Python 3": ""}
    wrapper = ("main.py",)
    driver = "gridproof_driver.py"
    comment = r"""#[^\n]*|'''.*?(?:'''|\Z)|""" + r'""".*?(?:"""|\Z)'
    main = r"\b(print|stdout|write|input|stdin|main)\b"
    runtime_seconds = 0.1

    def needs(self, text: str, name: str, folder: Path) -> Iterator[str]:
        for statement in re.findall(r"\b(?:from|import)[ \t]+([\w., \t]+)", self.code(text)):
            for module in re.findall(r"\w{1,100}", statement):
                yield f"{module}.py"
                for path in folder.glob(f"{module}/**/*.py"):
                    yield path.relative_to(folder).as_posix()

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        entry = "main_.py" if program.entry == "main.py" else program.entry
        module = entry.removesuffix(".py").replace("/", ".")
        return program.with_entry_named(entry), {"MODULE": module}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        check = "import sys; sys.tracebacklimit = 0; path = sys.argv[1]; "
        check += "compile(open(path, 'rb').read(), path, 'exec')"
        return [tool, "-I", "-S", "-c", check, str(folder / program.entry)]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [tool, "-B", str(folder / program.entry)]

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        return [tool, "-B", str(folder / self.driver)]


class Script(Language):
    """A folder with a `run` script, and perhaps a `build` script, as in a Kattis package."""

    name = "Script"
    tools = ("sh",)
    standards: ClassVar = {"its build script says": ""}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        return [tool, "-c", "if [ -f build ]; then ./build; fi"]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [str(folder / "run")]


CPP, JAVA, PYTHON, SCRIPT = Cpp(), Java(), Python(), Script()
SUFFIXES = {suffix: language for language in (PYTHON, CPP, JAVA) for suffix in language.suffixes}
HEADERS = (".h", ".hpp")


def _is_unit(name: str) -> bool:
    return name.endswith(Cpp.suffixes) and not name.endswith(HEADERS)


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
