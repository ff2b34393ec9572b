"""How long the rest of some work will take."""


def eta_seconds(elapsed_seconds: float, cost_done: int, cost: int) -> float | None:
    """Assume that the rest goes as fast as what is done. None until something is."""
    if not (elapsed_seconds and cost_done):
        return None
    return round(elapsed_seconds * (cost / cost_done - 1), 1)
