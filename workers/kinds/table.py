"""Every kind of job, under the name that users see."""

from typing import Any

from workers.kinds.base import Kind
from workers.kinds.grade import Grade
from workers.kinds.judge.kind import Judge
from workers.kinds.sweep.kind import Audit, Solve

KINDS: dict[str, Kind[Any, Any]] = {
    "solve": Solve(),
    "audit": Audit(),
    "grade": Grade(),
    "judge": Judge(),
}
