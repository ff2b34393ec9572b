"""Follow a page of the manual from top to bottom, in one shell, as a reader would.

CONTRIBUTING.md says how to write an example that is run.
"""

import contextlib
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from tests.support.forking import search_path
from tests.support.judging import need_sandbox
from tests.support.programs import need
from tests.support.stack import ROOT, children_of
from tests.support.waiting import eventually

_BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n", re.MULTILINE)
_NEEDS_A_SERVER = re.compile(
    r":8000|--queue|gridproof (?!up|check|judge|package|mutate|--)[a-z]+\b(?!\.)"
)
_PROGRAMS = {"curl ": "curl", ".cpp": "g++", ".java": "javac", "verifyproblem": "verifyproblem"}
_NEEDS_THE_SANDBOX = re.compile(r"gridproof (judge|package)|--judge")

#: What differs from run to run. In an example's output, each matches any other of its kind.
_JOB_ID = r"\b[0-9a-f]{12}\b"
_VARYING = (
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z]*",
    r"\d[\d,.]* (?:µs|ms|s|min)\b",
    r"\s+",
)


@dataclass
class Example:
    """A command or a program, with the output that the page shows. A file has only a name."""

    language: str
    text: str
    shown: str = ""
    filename: str | None = None


def examples_of(page):
    for language, filename, body in _BLOCK.findall(page.read_text()):
        if filename:
            yield Example(language, body, filename=filename)
        elif language == "python":
            printed = re.findall(r"print\(.*  # (.*)", body)
            yield Example(language, body, "…".join(["", *printed, ""]))
        elif language == "console":
            _, *parts = _COMMAND.split(body)
            for command, shown in zip(parts[::2], parts[1::2], strict=True):
                yield Example(language, command, shown)


def match(shown, output):
    """The job ids in `output` by those that are `shown`, or None if the two differ otherwise."""
    pattern, ids = "", []
    for piece in re.split(rf"(\s*…\s*|{_JOB_ID}|{'|'.join(_VARYING)})", shown.strip()):
        if piece.strip() == "…":
            pattern += ".*?"
        elif re.fullmatch(_JOB_ID, piece):
            pattern += f"({_JOB_ID})"
            ids.append(piece)
        else:
            pattern += next((v for v in _VARYING if re.fullmatch(v, piece)), re.escape(piece))
    found = re.fullmatch(pattern, output.strip(), re.DOTALL)
    return found and dict(zip(ids, found.groups(), strict=True))


class Reader:
    """Has an empty home, and a folder with the checkout's examples and solutions."""

    def __init__(self, stack, checkout=ROOT, path=None):
        self._stack, self._is_serving = stack, False
        self._ours = {f"{host}:8000": stack.url[7:] for host in ("127.0.0.1", "localhost")}
        for name in ("examples", "tests/solutions"):
            if (checkout / name).exists():
                shutil.copytree(checkout / name, stack.folder / name)
        self._shell = subprocess.Popen(
            ["bash"],
            env=stack.env | {"PATH": path or search_path(stack.env)},
            cwd=stack.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._shell:
            started = children_of(self._shell.pid, recursive=True)
            self._shell.kill()
            for process in started:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

    def follow(self, example):
        for sign, program in _PROGRAMS.items():
            if sign in example.text:
                need(program)
        if _NEEDS_THE_SANDBOX.search(example.text):
            need_sandbox()
        text = example.text
        for written, ours in self._ours.items():
            text = text.replace(written, ours)

        if example.filename:
            self._save(example.filename, text)
        elif (cat := re.fullmatch(r"cat (\S+)", text)) and not self._path(cat[1]).exists():
            self._save(cat[1], example.shown)
        elif up := re.fullmatch(r"(.*\bgridproof up\b[^&#]*).*", text):
            self._serve(up[1])
        else:
            if not self._is_serving and _NEEDS_A_SERVER.search(example.text):
                self._serve("gridproof up")
            is_program = example.language == "python"
            self._check(example, f"python -c {shlex.quote(text)}" if is_program else text)

    def _check(self, example, command):
        status, stdout, stderr = self._run(command)
        output = (stdout or stderr).replace(self._stack.url, "http://127.0.0.1:8000")
        story = f"$ {example.text}\n{example.shown}\nended with {status}:\n{stdout}{stderr}"
        assert "Traceback" not in stderr or "Traceback" in example.shown, story
        # An example may fail only if the page shows how.
        assert status == 0 or example.shown.strip("…\n "), story
        ids = match(example.shown or "…", output)
        assert ids is not None, story
        self._ours |= ids

    def _serve(self, command):
        assert not self._is_serving, "A page has one server. Start it before it is needed."
        self._is_serving, log = True, self._stack.folder / ".up.log"
        self._run(f"{command} --port {self._stack.port} --workers 1 >{log} 2>&1 & server=$!")

        def is_ready():
            assert self._run("kill -0 $server")[0] == 0, log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return self._stack.http.get("/readyz").is_success

        eventually(is_ready)

    def _run(self, command):
        """The last status is put back, so that a page can show it with `echo $?`."""
        stdout, stderr = self._stack.folder / ".stdout", self._stack.folder / ".stderr"
        line = f"eval {shlex.quote(command)} </dev/null >{stdout} 2>{stderr}"
        print(
            f"{line}; status=$?; echo $status; (exit $status)", file=self._shell.stdin, flush=True
        )
        return int(self._shell.stdout.readline()), stdout.read_text(), stderr.read_text()

    def _path(self, name):
        return Path(psutil.Process(self._shell.pid).cwd(), name)

    def _save(self, name, text):
        self._path(name).parent.mkdir(parents=True, exist_ok=True)
        self._path(name).write_text(text)
