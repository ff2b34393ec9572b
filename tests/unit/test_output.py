import os

import pytest

from services.cli.output import atomic_write
from services.cli.terminal import print_table


@pytest.mark.parametrize(
    ("before", "private", "after"),
    [(None, False, 0o644), (None, True, 0o600), (0o600, False, 0o600), (0o660, True, 0o660)],
)
def test_a_written_file_is_no_more_open_than_intended(tmp_path, request, before, private, after):
    umask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(umask))
    path = tmp_path / "grades.csv"
    if before:
        path.touch()
        path.chmod(before)
    with atomic_write(path, private) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == after
        file.write(b"Ada")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"Ada", after)


def test_a_table_lines_up_wide_letters_and_escapes_control_characters(capsys):
    print_table(["NAME", "N"], [["カナ子", 1], ["\x1b", None]])
    assert capsys.readouterr().out.splitlines() == ["NAME    N", "カナ子  1", "\\x1b    -"]
