"""Take each rule out of each validator in turn, and see the wrong answers notice."""

import ast
import copy
import inspect

import numpy as np
import pytest

from gridproof import registry
from tests.support.kernels import fits_kernel, kernel_accepts
from tests.support.wrong_answers import WRONG_ANSWERS

CHECKING_FUNCTIONS = ("validate", "_replay", "_is_legal", "replay", "_has_illegal_jump")


def rules(tree):
    """The condition of each `if …: return`, and each operand of an `or` or a `|`."""
    for function in tree.body:
        if getattr(function, "name", None) in CHECKING_FUNCTIONS:
            for node in ast.walk(function):
                if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return):
                    yield node.test
                if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
                    yield from node.values
                if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
                    yield from (node.left, node.right)


def without(tree, position):
    tree = copy.deepcopy(tree)
    rule = list(rules(tree))[position]
    rule.__class__, rule.value, rule.kind = ast.Constant, False, None
    return tree


def load(tree):
    """Uncompiled, so that a mutant which strays out of bounds raises instead of corrupting."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            node.decorator_list = []
    namespace = {}
    exec(compile(tree, "<mutant>", "exec"), namespace)
    return namespace


def gets_right(namespace, puzzle, wrong):
    try:
        if "validate" in namespace:
            verdict = namespace["validate"](wrong.answer, **wrong.params)
            return (verdict.code, verdict.step) == (wrong.code, wrong.step)
        return not fits_kernel(wrong.answer) or not kernel_accepts(
            namespace["replay"], puzzle, wrong.params, wrong.answer, np.uint32
        )
    except IndexError:
        return False


@pytest.mark.parametrize("part", ["validator", "kernel"])
@pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)
def test_no_rule_can_be_removed_unnoticed(puzzle, part):
    tree = ast.parse(inspect.getsource(puzzle.part(part)))
    wrong_answers = [wrong for wrong in WRONG_ANSWERS if wrong.puzzle == puzzle.id]

    def passes(candidate):
        namespace = load(candidate)
        return all(gets_right(namespace, puzzle, wrong) for wrong in wrong_answers)

    found = list(rules(tree))
    assert len(found) >= len({wrong.code for wrong in wrong_answers})
    assert passes(tree)
    assert [ast.unparse(rule) for n, rule in enumerate(found) if passes(without(tree, n))] == []
