"""The languages that the judge builds. Each is the data below and a driver in `drivers`.

Commands are split into words, and then these fields are filled in:

    tool, tools     the compiler or interpreter, and the folder that it is in
    folder, source  the build's own folder, and the copy of the source in it
    name, beside    the source's name as its author knows it, and the folder that it came from
    class_name, method, arguments, megabytes, standard
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    tools: tuple[str, ...]
    """The first one that is installed is used."""
    variable: str = ""
    """The environment variable that names another tool, or adds flags."""
    standards: Mapping[str, str]
    """The name and the flag of each. They are tried in order until one builds."""
    driver: tuple[str, ...]
    """Files in `drivers`, which are copied to `{folder}/driver`."""
    compile_class: str
    compile_program: str
    run_class: str
    run_program: str
    file_named_after: str = ""
    """A pattern that finds, outside all braces, the name that the source file must have."""
    warning: str = ""
    """A pattern for those of the compiler's lines that warn of undefined behaviour."""
    checks_on_loading: bool = False
    """A missing class or method is only noticed by the driver."""
    runtime_seconds: float = 0
    """The CPU time that its runtime may take to start, which is charged to no case."""
    runtime_megabytes: int = 0


_UNDEFINED = (
    "return-type uninitialized array-bounds sequence-point return-local-addr div-by-zero overflow "
    "shift-count-overflow shift-count-negative aggressive-loop-optimizations stringop-overflow"
)
# The driver's loops over an answer need vectorising, which GCC's -O2 leaves out.
_GXX = (
    "{tool} {standard} -O2 -ftree-vectorize -pthread -Wno-narrowing -Wreturn-type -Wuninitialized "
    "-Warray-bounds -Wsequence-point -fmacro-prefix-map={source}={name} -iquote {folder} "
    "-iquote {beside} -o {folder}/solution"
)
CPP = Language(
    name="C++",
    suffixes=(".cpp", ".cc", ".cxx", ".c++", ".hpp", ".h"),
    tools=("g++", "clang++", "c++"),
    variable="CXX",
    # C++17 brought names such as std::data, which clash with the globals of older solutions.
    standards={f"C++{year}": f"-std=gnu++{year}" for year in (17, 11, 14, 20)},
    driver=("call.cpp", "driver.cpp", "driver.hpp"),
    compile_class=_GXX + " -DGRIDPROOF_CLASS={class_name} -DGRIDPROOF_CALL={method}({arguments})"
    " {folder}/driver/call.cpp {folder}/driver/driver.cpp",
    compile_program=_GXX + " {source}",
    run_class="{folder}/solution",
    run_program="{folder}/solution",
    warning=rf"warning: .*\[-W({'|'.join(_UNDEFINED.split())}|unsequenced|return-stack-address)",
)

_JAVAC = (
    "{tool} -J-Xmx1g -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:ActiveProcessorCount=2 "
    "-J-Dfile.encoding=UTF-8 -encoding UTF-8 -nowarn -proc:none -cp {folder}/classes "
    "-d {folder}/classes {source} {folder}/driver/Driver.java"
)
# A small young generation leaves nearly all of the heap to one big array. The JVM's own messages
# would go to stdout, among the answers.
_JAVA = (
    "{tools}/java -Xmx{megabytes}m -XX:NewRatio=15 -XX:+UseSerialGC -XX:ActiveProcessorCount=2 "
    "-XX:-UsePerfData -Xlog:disable -XX:+DisplayVMOutputToStderr -Dfile.encoding=UTF-8 "
    "-cp {folder}/classes gridproof.Driver {folder}/classes {megabytes}"
)
JAVA = Language(
    name="Java",
    suffixes=(".java",),
    tools=("javac",),
    standards={"Java": ""},
    driver=("Driver.java",),
    compile_class=_JAVAC,
    compile_program=_JAVAC,
    run_class=_JAVA + " {class_name} {method}",
    run_program=_JAVA,
    file_named_after=r"\bpublic\s+(?:\w+\s+){0,3}?(?:class|interface|enum|record)\s+(\w{1,200})",
    checks_on_loading=True,
    runtime_seconds=0.5,
    runtime_megabytes=150,
)

_PYTHON = "{tool} -B {folder}/driver/python.py {source} {name}"
PYTHON = Language(
    name="Python",
    suffixes=(".py",),
    tools=("python3",),
    standards={"Python 3": ""},
    driver=("python.py",),
    compile_class="",
    compile_program=_PYTHON + " check",
    run_class=_PYTHON + " class {class_name} {method}",
    run_program=_PYTHON + " program",
    checks_on_loading=True,
    runtime_seconds=0.1,
)

SUFFIXES = {suffix: language for language in (PYTHON, CPP, JAVA) for suffix in language.suffixes}
