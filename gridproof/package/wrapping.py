"""Turn solutions into submissions. A Topcoder class gets a `main` that reads and writes for it."""

import re
from pathlib import Path

from gridproof.engine.sweeping import engine_for
from gridproof.judge.formats import Format
from gridproof.judge.options import JudgeOptions
from gridproof.judge.sources import Source, class_name
from gridproof.package.scripts import Scripts
from gridproof.puzzle import Puzzle
from gridproof.reading.text import decode

_LOCAL_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)".*$', re.MULTILINE)

_CPP = """\
// The C library is declared here under other names, so that no header clashes with the solution.
namespace gridproof_main {{
int copy_descriptor(int) asm("dup");
int replace_descriptor(int, int) asm("dup2");
void* open_descriptor(int, const char*) asm("fdopen");
int print(void*, const char*, ...) asm("fprintf");

// What the solution itself prints goes to stderr.
void* const output = open_descriptor(copy_descriptor(1), "w");
const int redirected = replace_descriptor(2, 1);

template <class Solution>
int run() {{
    long long given[{count}];
    for (long long& value : given)
        if (__builtin_scanf("%lld", &value) != 1) return 1;
    const auto answer = (new Solution())->{method}({arguments});
    const char* gap = "";
    print(output, "{{");
    for (long long number : answer) print(output, "%s%lld", gap, number), gap = ", ";
    print(output, " }}\\n");
    return 0;
}}
}}  // namespace gridproof_main

#define main gridproof_unused_main
{text}
#undef main

signed main() {{ return gridproof_main::run<{name}>(); }}
"""

_JAVA = """\
import java.lang.reflect.Array;

public class Main {{
    public static void main(String[] unused) throws Exception {{
        java.io.PrintStream output = System.out;
        System.setOut(System.err);  // for what the solution itself prints
        java.util.Scanner input = new java.util.Scanner(System.in);
        Object answer = new {name}().{method}({arguments});
        java.util.StringJoiner text = new java.util.StringJoiner(", ", "{{", " }}");
        for (int i = 0; i < Array.getLength(answer); i++) text.add("" + Array.get(answer, i));
        output.println(text);
    }}
}}
"""

#: How a wrapped class is built and run behind a script that speaks the contest's format.
_COMMANDS = {
    "C++": ("g++ -std=gnu++17 -O2 -w -o solution solution.cpp", ["./solution"]),
    "Java": ("javac -encoding UTF-8 *.java", ["java", "-Xss64m", "-cp", ".", "Main"]),
}


def submission(puzzle: Puzzle, scripts: Scripts, path: Path, stem: str) -> dict[str, str]:
    """The files of one submission, by their paths within its verdict's folder."""
    source = Source.read(path)
    language, text = source.language.name, source.text
    if language == "C++":
        text = _with_headers(text, path.parent, set())
    if not JudgeOptions().calls_class(source, puzzle):
        suffix = f"/{source.file_name()}" if language == "Java" else source.language.suffixes[0]
        return {stem + suffix: text}

    names = {"name": class_name(puzzle), "method": engine_for(puzzle).topcoder_method}
    if language == "Python":
        return {f"{stem}.py": scripts.around_class(path, text, *names.values())}
    count = len(puzzle.parameters)
    if language == "C++":
        arguments = ", ".join(f"given[{i}]" for i in range(count))
        text = re.sub(r"(?m)^main\s*\(", "int main(", text)  # only main may go without a type
        files = {"solution.cpp": _CPP.format(**names, count=count, arguments=arguments, text=text)}
    else:
        main = _JAVA.format(**names, arguments=", ".join(["input.nextInt()"] * count))
        files = {source.file_name(): re.sub(r"(?m)^package .*?;", "", text), "Main.java": main}

    if Format(puzzle).is_own:
        build, command = _COMMANDS[language]
        files |= {"build": f"#!/bin/sh\n{build}\n", "run": scripts.around_program(command)}
    elif language == "C++":
        return {f"{stem}.cpp": files["solution.cpp"]}
    return {f"{stem}/{name}": content for name, content in files.items()}


def _with_headers(text: str, folder: Path, seen: set[Path]) -> str:
    """Put each header that lies beside the solution in place of its first `#include`."""

    def contents(include: re.Match[str]) -> str:
        header = (folder / include[1]).resolve()
        if not header.is_file():
            return include[0]
        if header in seen:
            return ""
        seen.add(header)
        return _with_headers(decode(header.read_bytes()), header.parent, seen)

    return _LOCAL_INCLUDE.sub(contents, text)
