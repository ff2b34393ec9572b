"""What a sample holds, as a table."""

from collections.abc import Iterator

from gridproof.space.base import list_values
from gridproof.space.sampling import Summary


def lines(summary: Summary) -> Iterator[str]:
    yield "  Largest parameter  Solvable  Impossible"
    for row in summary.magnitudes:
        limit = f"10^{row.power}" if row.power > 3 else f"{10**row.power:,}"
        yield f"  up to {limit:<11}  {row.solvable:>8,}  {row.impossible:>10,}"
    largest = summary.largest_solvable
    yield f"  Largest solvable instance: {list_values(largest) if largest else 'none was found'}"
    if summary.shortfall:
        yield summary.shortfall
