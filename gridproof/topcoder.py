"""The three problems with their original class and method names."""

from gridproof import local

__all__ = ["ClickOnAll", "CollectAllCoins", "Lilypads"]


class CollectAllCoins:
    def collect(self, R: int, C: int) -> list[int]:
        return _solve("collect-all-coins", R=R, C=C)


class ClickOnAll:
    def click(self, R: int, C: int) -> list[int]:
        return _solve("click-on-all", R=R, C=C)


class Lilypads:
    def traverse(self, R: int, C: int, r0: int, c0: int) -> list[int]:
        return _solve("lilypads", R=R, C=C, r0=r0, c0=c0)


def _solve(puzzle: str, **params: int) -> list[int]:
    answer = local.solve(puzzle, **params)
    assert isinstance(answer, list)
    return answer
