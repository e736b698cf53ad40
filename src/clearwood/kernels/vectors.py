"""Four floats that the processor works on with one instruction.

The compiler finds such instructions only for long, simple loops. A ``Vector`` has ``+ - * /``, and
``>``, ``>=`` and ``&`` for masks, each lane by lane, and gives just what four floats would.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from clearwood.arrays import Floats

LANES = 4

Vector = Any  # it exists only in compiled code


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, lane: Any) -> None:
        super().__init__(name)
        self.layout = ir.VectorType(lane, LANES)


_FLOATS, _MASK = _VectorType("Vector", ir.DoubleType()), _VectorType("Mask", ir.IntType(1))
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))


def _define(symbol: Any, takes: Any, gives: Any, instruction: str, *options: str) -> None:
    def result_type(first: Any, second: Any) -> Any:
        return gives if first == second == takes else None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*options, *arguments)

    type_callable(symbol)(lambda context: result_type)
    lower_builtin(symbol, takes, takes)(build)


_define(operator.add, _FLOATS, _FLOATS, "fadd")
_define(operator.sub, _FLOATS, _FLOATS, "fsub")
_define(operator.mul, _FLOATS, _FLOATS, "fmul")
_define(operator.truediv, _FLOATS, _FLOATS, "fdiv")
_define(operator.gt, _FLOATS, _MASK, "fcmp_ordered", ">")
_define(operator.ge, _FLOATS, _MASK, "fcmp_ordered", ">=")
_define(operator.and_, _MASK, _MASK, "and_")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    first = builder.mul(arguments[1], arguments[1].type(LANES))
    if context.enable_boundscheck:
        last = builder.add(first, first.type(LANES - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    return builder.bitcast(builder.gep(array.data, [first]), _FLOATS.layout.as_pointer())


def _load(_context: Any, values: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _FLOATS(values, types.int64), build


def _store(_context: Any, values: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(values, types.int64, _FLOATS), build


def _broadcast(_context: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _FLOATS.layout(None)
        for lane in range(LANES):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _FLOATS(types.float64), build


def _where(_context: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return _FLOATS(_MASK, _FLOATS, _FLOATS), build


# The vector ``values[LANES * index : LANES * (index + 1)]``, and writing one there.
load = cast(Callable[[Floats, int], Vector], intrinsic(_load))
store = cast(Callable[[Floats, int, Vector], None], intrinsic(_store))
# One number in every lane.
broadcast = cast(Callable[[float], Vector], intrinsic(_broadcast))
# As NumPy's.
where = cast(Callable[[Vector, Vector, Vector], Vector], intrinsic(_where))
