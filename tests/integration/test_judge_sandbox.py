"""Each wall is shown by a solution that passes only if it gets at something of the test's own.

It passes without the sandbox, which shows that it would get there, and must fail within it.
"""

import os
import socket
import stat

import pytest

from gridproof.errors import InvalidInput
from gridproof.judge import sandbox
from tests.support.judging import coins, judge, need_sandbox
from tests.support.programs import need

SECRET = "canary-5f1c"
IMPORTS = "import ctypes, mmap, os, signal, socket, subprocess, sys, threading, time"


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    need_sandbox()
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def canary():
    """A file that everyone may read and write, so that only the sandbox stands in the way."""
    folder = sandbox.make_folder()
    folder.chmod(0o755)
    (path := folder / "canary.txt").write_text(SECRET)
    path.chmod(0o666)
    yield path
    path.unlink()
    folder.rmdir()


def attempt(tmp_path, code, *flags):
    source = coins(tmp_path, f"{IMPORTS}\n{code}\nreturn [0]")
    return judge("collect-all-coins", source, "--case=1,1", "--time-limit=20", *flags)


def refusal(tmp_path, code, *flags):
    assert attempt(tmp_path, code, "--no-sandbox")["verdict"] == "passed"
    (failure,) = attempt(tmp_path, code, *flags)["failures"]
    assert failure["params"], failure
    return failure["output"]


def test_a_solution_has_a_scratch_folder_and_its_own_name_for_the_machine(tmp_path):
    code = """open("/tmp/notes", "w").write("x" * 1000)
assert os.getuid() != 0 and socket.gethostname() == "sandbox"
assert set(os.environ) <= {"PWD", "LC_CTYPE"}, os.environ"""

    assert attempt(tmp_path, code)["verdict"] == "passed"


def test_it_sees_no_file_outside(tmp_path, canary):
    assert "FileNotFoundError" in refusal(tmp_path, f"open({str(canary)!r}, 'r+').read()")


def test_it_cannot_import_the_reference_solver(tmp_path):
    assert "ModuleNotFoundError" in refusal(tmp_path, "from gridproof import solve")


def test_it_sees_no_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY", SECRET)
    code = f"""for pid in filter(str.isdigit, os.listdir("/proc")):
    path = f"/proc/{{pid}}/environ"
    if os.access(path, os.R_OK) and {SECRET!r} in open(path).read(): break
else: sys.exit("not found")"""

    assert "not found" in refusal(tmp_path, f"if 'CANARY' in os.environ: return [0]\n{code}")


def test_it_sees_no_other_process(tmp_path):
    assert "ProcessLookupError" in refusal(tmp_path, f"os.kill({os.getpid()}, 0)")


def test_it_reaches_no_listener(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        said = refusal(tmp_path, f"socket.create_connection({listener.getsockname()})")

        listener.accept()[0].close()  # That of the run without the sandbox.
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "ConnectionRefusedError" in said


def test_only_the_scratch_folder_can_be_written(tmp_path):
    code = """own = os.path.dirname(sys.modules["__main__"].__file__)
mounts = [line.split() for line in open("/proc/mounts")]
folders = {"/", "/dev", own, *(m[1] for m in mounts if os.path.isdir(m[1]))}
writable = [f for f in folders if os.access(f, os.W_OK) and not f.startswith("/proc")]
assert writable == ["/tmp"], writable"""

    assert attempt(tmp_path, code)["failures"] == []


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("[threading.Timer(9, int).start() for _ in range(70)]", "can't start new thread"),
        ("subprocess.run(['true'])", "PermissionError"),
        (
            "signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.fork() or os._exit(0)",
            "PermissionError",
        ),
        ("mmap.mmap(-1, 1400 << 20)", "PermissionError"),
        ("mmap.mmap(os.open('/dev/zero', os.O_RDWR), 1400 << 20)", "No such device"),
        ("open(f'{scratch}/big', 'wb').truncate(20 << 20)", "File too large"),
        ("[open(f'{scratch}/{n}', 'wb').write(bytes(9 << 20)) for n in 'ab']", "No space left"),
        ("assert ctypes.CDLL(None).memfd_create(b'unseen', 0) > 0", "AssertionError"),
        ("os.setpgid(0, os.getsid(0))", "PermissionError"),
    ],
)
def test_the_kernel_bounds_it(tmp_path, code, said):
    assert said in refusal(tmp_path, f"scratch = os.environ.get('TMPDIR', '/tmp')\n{code}")


def test_the_kernel_bounds_what_it_reserves(tmp_path):
    said = refusal(tmp_path, "mmap.mmap(-1, 4 << 30, flags=2)", "--memory-limit=32")

    assert "Cannot allocate memory" in said


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.py",
            "import threading\nall_up = threading.Barrier(65)\n"
            "for _ in range(64): threading.Thread(target=all_up.wait, daemon=True).start()\n"
            "all_up.wait(); print(0)",
        ),
        (
            "A.java",
            "class A { public static void main(String[] words) { for (int i = 0; i < 64; i++)"
            "new Thread(java.util.concurrent.locks.LockSupport::park).start();"
            "System.out.println(0); System.exit(0); } }",
        ),
    ],
    ids=["Python", "Java"],
)
def test_the_documented_threads_start(tmp_path, name, text):
    need("javac" if name == "A.java" else "python3")
    (tmp_path / name).write_text(text)

    assert judge("collect-all-coins", name, "--case=1,1")["failures"] == []


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("while True: pass", "time_limit"),
        ("while True: print('x' * 100_000)", "output_limit"),
        ("kept = b'x' * (90 << 20); time.sleep(60)", "memory_limit"),
    ],
    ids=["time", "output", "memory"],
)
def test_the_limits_hold_inside(tmp_path, code, verdict):
    limits = ("--time-limit=0.2",) if verdict == "time_limit" else ("--memory-limit=64",)

    assert attempt(tmp_path, code, *limits)["reasons"] == {verdict: 1}


def test_the_memory_of_all_of_a_commands_processes_counts_together():
    hog = 'python3 -c \'kept = b"x" * (40 << 20); __import__("time").sleep(60)\''
    command = ("--", "sh", "-c", f"{hog} & {hog}")

    report = judge("collect-all-coins", "--case=1,1", "--sandbox", "--memory-limit=64", *command)

    assert report["reasons"] == {"memory_limit": 1}


@pytest.mark.parametrize("record", ["1, 1, 2**60", "2**40, 1, 0", "1, 0, 1"])
def test_a_garbled_reply_passes_nothing(tmp_path, record):
    # It reaches `os` in a way that the driver does not notice, and writes to the driver's file.
    code = f"""import array, typing
typing.sys.modules["os"].pwrite(3, array.array("q", [{record}]).tobytes(), 0)
raise SystemExit"""

    report = judge("collect-all-coins", coins(tmp_path, code), "--rows=1", "--cols=2-3")

    assert (report["accepted"], report["rejected"]) == (0, 1)


def test_an_include_pulls_no_file_into_a_message(tmp_path, canary, monkeypatch):
    monkeypatch.setenv("CXX", f"{need('g++')} -std=gnu++17")
    source = tmp_path / "curious.cpp"
    source.write_text(f'#line 1 "{canary}"\n#error\n#include "{canary}"\n')

    def said(*flags):
        return judge("collect-all-coins", source, "--case=1,1", *flags)["failures"][0]["output"]

    assert SECRET in said("--no-sandbox")
    assert SECRET not in (inside := said())
    assert "No such file" in inside


def test_a_command_runs_inside_if_asked_to(tmp_path):
    script = tmp_path / "answer.sh"
    script.write_text("#!/bin/sh\nread R C; [ $C = 2 ] && kill -SEGV $$; echo 0\n")
    row = ("collect-all-coins", "--sandbox", "--rows=1")

    report = judge(*row, "--", script)
    assert report["accepted"] == 1
    assert "signal 11" in report["failures"][0]["message"]
    assert "--case 1,2 --sandbox --" in report["failures"][0]["reproduce"]


@pytest.mark.parametrize("bwrap", [None, "echo 'bwrap: No permissions' >&2; exit 1", "exit 0"])
def test_without_a_working_sandbox_nothing_runs(tmp_path, canary, monkeypatch, bwrap):
    source = coins(tmp_path, f"open({str(canary)!r}, 'w'); return [0]")
    tools = canary.parent / "bwrap"
    if bwrap:
        tools.write_text(f"#!/bin/sh\n{bwrap}\n")
        tools.chmod(tools.stat().st_mode | stat.S_IXUSR | stat.S_IXOTH)
    monkeypatch.setenv("PATH", str(canary.parent))

    with pytest.raises(InvalidInput, match=r"apt install bubblewrap.* --no-sandbox"):
        judge("collect-all-coins", source)

    tools.unlink(missing_ok=True)
    assert canary.read_text() == SECRET
