"""Tables such as [firmware], whose `kind` names the module that says what their other keys are."""

import json
from inspect import isclass
from types import ModuleType
from typing import Any, get_args

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from penbot.kinds import Kinds
from penbot.machine.catalogue import Table


class Kinded(Table):
    kind: str  # Each subclass narrows it to one Literal.


class ByKind:
    """Annotates a field that holds any subclass of `base`, from the modules that `home` names."""

    def __init__(self, base: type[Kinded], home: str) -> None:
        self._base, self._kinds = base, Kinds(home, self._subclass)

    def __get_pydantic_core_schema__(self, _source: Any, _handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        dump = core_schema.plain_serializer_function_ser_schema(_dump, info_arg=True)
        return core_schema.no_info_plain_validator_function(self._validate, serialization=dump)

    def _subclass(self, module: ModuleType, kind: str) -> type[Kinded] | None:
        tables = (one for one in vars(module).values() if isclass(one) and issubclass(one, self._base))
        return next((one for one in tables if get_args(one.model_fields["kind"].annotation) == (kind,)), None)

    def _validate(self, table: object) -> Kinded:
        if isinstance(table, self._base):
            return table
        kind = table.get("kind") if isinstance(table, dict) else None
        if model := self._kinds.find(str(kind)):
            return model.model_validate(table)
        problem = "it must be a table with a `kind`" if kind is None else f"there is no kind {str(kind)[:40]!r}"
        raise ValueError(f"{problem}: choose {', '.join(self._kinds.names())}")


def _dump(table: Kinded, info: core_schema.SerializationInfo) -> object:
    """By the table's own class, or only the keys of the base would be kept."""
    return json.loads(table.model_dump_json()) if info.mode_is_json() else table.model_dump()
