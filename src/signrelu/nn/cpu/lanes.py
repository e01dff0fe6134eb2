"""A fixed-width vector of float32 for Numba: one pixel's 64 channels as a single value.

Kernels then need no loop over channels, and LLVM maps each operation to the widest
registers that the CPU has. Arrays are contiguous and indexed as if flat. A uint16 array
holds bfloat16, which is widened on loading and rounded on storing.

Numba's cache watches only a kernel's own file: delete `__pycache__` after editing this one.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once, get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

CHANNELS = 64
FLOAT, WORD = ir.FloatType(), ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, width: int, element: ir.Type = FLOAT) -> None:
        self.width = width
        self.llvm = ir.VectorType(element, width)
        super().__init__(f"Lanes({width}, {element})")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _words(value: int, width: int) -> ir.Constant:
    return ir.Constant(ir.VectorType(WORD, width), [value] * width)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(builder.gep(array, [index]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def scratch(_: Any, size: Any) -> Any:
    """Room for `size` (a constant) floats on the thread's stack, where it stays in cache."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        room = alloca_once(builder, FLOAT, size=size.literal_value)
        room.align = 64
        return room

    return types.CPointer(types.float32)(size), emit


def _loader(width: int) -> Any:
    lanes = Lanes(width)

    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            raw = builder.load(_pointer(context, builder, array, args[0], args[1], width), align=1)
            if array.dtype == types.float32:
                return raw
            bits = builder.zext(raw, ir.VectorType(WORD, width))
            if array.dtype == types.uint8:
                return builder.sitofp(bits, lanes.llvm)
            return builder.bitcast(builder.shl(bits, _words(16, width)), lanes.llvm)

        return lanes(array, types.intp), emit

    return load


load, load16 = _loader(CHANNELS), _loader(16)  # LLVM handles only powers of two well


@intrinsic
def scalar(_: Any, array: Any, index: Any) -> Any:
    """One element."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], 1)
        raw = builder.extract_element(builder.load(pointer, align=1), WORD(0))
        if array.dtype != types.uint16:
            return raw
        return builder.bitcast(builder.shl(builder.zext(raw, WORD), WORD(16)), FLOAT)

    return (types.float32 if array.dtype == types.uint16 else array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        width, vector = value.width, args[2]
        pointer = _pointer(context, builder, array, args[0], args[1], width)
        if array.dtype == types.uint8:
            whole = builder.fptosi(vector, ir.VectorType(WORD, width))
            vector = builder.trunc(whole, pointer.type.pointee)
        elif array.dtype == types.uint16:  # round to nearest, ties to even, as torch does
            bits = builder.bitcast(vector, ir.VectorType(WORD, width))
            odd = builder.and_(builder.lshr(bits, _words(16, width)), _words(1, width))
            bits = builder.add(bits, builder.add(odd, _words(0x7FFF, width)))
            vector = builder.trunc(builder.lshr(bits, _words(16, width)), pointer.type.pointee)
        builder.store(vector, pointer, align=1)

    return types.none(array, types.intp, value), emit


def _broadcast(context: Any, builder: Any, kind: Any, value: Any, width: int) -> Any:
    if isinstance(kind, Lanes):
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    vector = builder.insert_element(ir.Constant(Lanes(width).llvm, None), scalar, WORD(0))
    return builder.shuffle_vector(vector, vector, _words(0, width))


def _lanewise(function: Any, arity: int, build: Callable[..., Any], element: Any = FLOAT) -> None:
    """Teach Numba `function` on vectors, with any scalar operands broadcast."""

    def result(*kinds: Any) -> Lanes | None:
        return next((Lanes(k.width, element) for k in kinds if isinstance(k, Lanes)), None)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = signature.return_type.width
        pairs = zip(signature.args, args, strict=True)
        return build(builder, *(_broadcast(context, builder, *pair, width) for pair in pairs))

    # Numba reads the arity from the typer's signature.
    typers = [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)]
    type_callable(function)(lambda _: typers[arity - 1])
    for kinds in itertools.product([Lanes, types.Number], repeat=arity):
        if Lanes in kinds:
            lower_builtin(function, *kinds)(emit)


def _llvm_function(name: str) -> Callable[..., Any]:
    def build(builder: Any, *operands: Any) -> Any:
        vector = operands[0].type
        signature = ir.FunctionType(vector, [vector] * len(operands))
        full_name = f"llvm.{name}.v{vector.count}f32"
        return builder.call(get_or_insert_function(builder.module, signature, full_name), operands)

    return build


def fma(a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the CPU has it."""


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Each lane from `chosen` where `condition` holds, else from `otherwise`."""


def window_sum(values: Any) -> Any:
    """Each lane plus its four neighbours on either side, with zeros past the ends."""


def _window_sum(builder: Any, values: Any) -> Any:
    def shifted(vector: Any, start: int, count: int) -> Any:
        width = vector.type.count
        picks = [at if 0 <= at < width else width for at in range(start, start + count)]
        mask = ir.Constant(ir.VectorType(WORD, count), picks)
        return builder.shuffle_vector(vector, ir.Constant(vector.type, None), mask)

    def three(vector: Any, starts: tuple[int, int, int], count: int) -> Any:
        left, middle, right = (shifted(vector, start, count) for start in starts)
        return builder.fadd(builder.fadd(left, middle), right)

    # Nine terms as three sums of three; the extra lanes hold the sums that overhang the ends.
    width = values.type.count
    return three(three(values, (-4, -3, -2), 2 * width), (0, 3, 6), width)


@intrinsic
def full(_: Any, value: Any) -> Any:
    """`value` in each of 64 lanes."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _broadcast(context, builder, value, args[0], CHANNELS)

    return Lanes(CHANNELS)(value), emit


MASK = ir.IntType(1)
_lanewise(operator.add, 2, ir.IRBuilder.fadd)
_lanewise(operator.sub, 2, ir.IRBuilder.fsub)
_lanewise(operator.mul, 2, ir.IRBuilder.fmul)
_lanewise(operator.truediv, 2, ir.IRBuilder.fdiv)
_lanewise(operator.le, 2, lambda builder, a, b: builder.fcmp_ordered("<=", a, b), MASK)
_lanewise(operator.eq, 2, lambda builder, a, b: builder.fcmp_ordered("==", a, b), MASK)
_lanewise(operator.ne, 2, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), MASK)
_lanewise(operator.or_, 2, ir.IRBuilder.or_, MASK)
_lanewise(math.sqrt, 1, _llvm_function("sqrt"))
_lanewise(fma, 3, _llvm_function("fmuladd"))
_lanewise(where, 3, ir.IRBuilder.select)
_lanewise(window_sum, 1, _window_sum)
