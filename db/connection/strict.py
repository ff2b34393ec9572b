"""Read a column only if it holds a value of its type. SQLite lets any value into any column."""

from typing import Any

from sqlalchemy import ColumnElement
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_SQLITE_TYPES = {bool: "integer", int: "integer", float: "real", str: "text", bytes: "blob"}


class Strict(FunctionElement[Any]):
    """The column's value, or NULL in place of one of another type."""

    inherit_cache = True

    def __init__(self, column: ColumnElement[Any]) -> None:
        super().__init__(column)
        self.type = column.type


@compiles(Strict)
def _as_it_is(element: Strict, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(Strict, "sqlite")
def _on_sqlite(element: Strict, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    wanted = _SQLITE_TYPES[element.type.python_type]
    return f"CASE typeof({column}) WHEN '{wanted}' THEN {column} END"
