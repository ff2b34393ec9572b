"""Numba's cache, as a power cut or a bad disk leaves it."""

import importlib.util
import sys

import numba
import pytest

SOURCE = """
from gridproof.engine.kernels import search_kernel

@search_kernel
def count(R, C):
    return R * C + 0x12345678
"""
CONSTANT = (0x12345678).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbc", lambda data: data[: len(data) // 2]),
        # This one still loads, and computes something else.
        ("*.nbc", lambda data: data.replace(CONSTANT, bytes(4))),
    ],
)
def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch, files, damage):
    importlib.import_module("gridproof.engine.kernels")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "sample.py").write_text(SOURCE)

    def compiles():
        spec = importlib.util.spec_from_file_location("sample", tmp_path / "sample.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "sample", module)
        spec.loader.exec_module(module)
        assert module.count(2, 3) == 0x12345678 + 6
        return bool(module.count.stats.cache_misses)

    assert (compiles(), compiles()) == (True, False)
    (file,) = tmp_path.rglob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert (compiles(), compiles()) == (True, False)
