"""Numba's types for the arguments of a loop, read from its annotations."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import numba
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)


def argument_types(function: Callable[..., Any]) -> tuple[Any, ...]:
    hints = get_type_hints(function, include_extras=True)
    return tuple(_type_of(hints[name]) for name in inspect.signature(function).parameters)


def _type_of(hint: Any) -> Any:
    if hint is int:
        return numba.int64
    if hasattr(hint, "_fields"):
        fields = get_type_hints(hint, include_extras=True).values()
        return Reference(numba.types.BaseTuple.from_types([*map(_type_of, fields)], hint))
    return numba.types.MemoryView(getattr(numba, *hint.__metadata__), 1, "C")


class Reference(numba.types.Type):  # type: ignore[misc]
    """A named tuple from Python. Numba would copy all its views at every call from loop to loop."""

    def __init__(self, fields: Any) -> None:
        self.fields = fields
        super().__init__(f"&{fields}")


@register_model(Reference)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: Reference) -> None:
        pointer = manager.lookup(reference.fields).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@unbox(Reference)  # type: ignore[untyped-decorator]
def _unbox(reference: Reference, given: Any, unboxer: Any) -> Any:
    native = unboxer.unbox(reference.fields, given)
    pointer = cgutils.alloca_once_value(unboxer.builder, native.value)
    return NativeValue(pointer, native.is_error, native.cleanup)


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return self.context.resolve_getattr(reference.fields, name)


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    place = reference.fields.fields.index(name)
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, place))
