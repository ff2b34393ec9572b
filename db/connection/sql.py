"""The two SQL expressions that SQLite and PostgreSQL spell differently."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_SQLITE_TYPES = {bool: "integer", int: "integer", float: "real", str: "text", bytes: "blob"}


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "postgresql")
def _now_on_postgresql(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM statement_timestamp()) AS DOUBLE PRECISION)"


@compiles(_Now, "sqlite")
def _now_on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


#: The database's clock, which is the same for every machine that holds a lease.
NOW = _Now()


def now(connection: Connection) -> float:
    return connection.execute(select(NOW)).scalar_one()


class Strict(FunctionElement[Any]):
    """The column's value, or NULL if that has another type. SQLite lets any into any column."""

    inherit_cache = True

    def __init__(self, column: ColumnElement[Any]) -> None:
        super().__init__(column)
        self.type = column.type


@compiles(Strict)
def _strict_on_postgresql(element: Strict, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(Strict, "sqlite")
def _strict_on_sqlite(element: Strict, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    wanted = _SQLITE_TYPES[element.type.python_type]
    return f"CASE typeof({column}) WHEN '{wanted}' THEN {column} END"
