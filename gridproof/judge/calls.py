"""How a puzzle's Topcoder-style class is called."""

from typing import NamedTuple

from gridproof.engine.sweeping import engine_for
from gridproof.puzzle import Puzzle


class Call(NamedTuple):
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
    """The space's least width, doubled until it holds the lowest and the highest instance."""
    space, bits = puzzle.space, puzzle.space.bits
    for end in (0, -1):
        params: dict[str, int] = {}
        while len(params) < len(space.names) and (values := space.values(params, {})):
            params[space.names[len(params)]] = values[end]
            while not -(2 ** (bits - 1)) <= values[0] <= values[-1] < 2 ** (bits - 1):
                bits *= 2
    return bits
