"""Prints halves, bfloat16s, 8-bit floats, vectors and spans as the numbers that they hold."""

import math
import re
from typing import Iterator, NamedTuple, Optional, Union

import gdb


class Format(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True
    is_fnuz: bool = False  # AMD's: one more in the bias, and NaN in the place of a negative zero.

    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    def decode(self, bits: int) -> float:
        is_negative, magnitude = divmod(bits, 1 << (self.bits() - 1))
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        is_top = exponent == (1 << self.exponent_bits) - 1
        if self.is_fnuz:
            if is_negative and magnitude == 0:
                return math.nan
        elif is_top and (self.has_infinity or fraction == (1 << self.fraction_bits) - 1):
            return math.nan if fraction != 0 else (-math.inf if is_negative else math.inf)
        bias = (1 << (self.exponent_bits - 1)) - (0 if self.is_fnuz else 1)
        digits = fraction + (1 << self.fraction_bits if exponent > 0 else 0)
        return math.ldexp(digits, max(exponent, 1) - bias - self.fraction_bits) * (-1 if is_negative else 1)


FORMATS = (
    (r"__half2?|heddle::half", Format(5, 10)),
    (r"(__nv|__hip|hip)_bfloat162?|heddle::bfloat16", Format(8, 7)),
    (r"__(nv|hip)_fp8(x[24])?_e4m3", Format(4, 3, has_infinity=False)),
    (r"__(nv|hip)_fp8(x[24])?_e5m2", Format(5, 2)),
    (r"__hip_fp8(x[24])?_e4m3_fnuz", Format(4, 3, is_fnuz=True)),
    (r"__hip_fp8(x[24])?_e5m2_fnuz", Format(5, 2, is_fnuz=True)),
)
VECTOR = r"(u?(char|short|int|long|longlong)|float|double)[1-4]|heddle::Vector<.*>"
SPAN_EXTENTS = {"Span": ("size_",), "Span2D": ("rows_", "columns_"), "Span3D": ("layers_", "rows_", "columns_")}


def words_of(value: gdb.Value) -> Iterator[gdb.Value]:
    """The scalars in a value, in order."""
    layout = value.type.strip_typedefs()
    if layout.code == gdb.TYPE_CODE_ARRAY:
        for index in range(layout.range()[1] + 1):
            yield from words_of(value[index])
    elif layout.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        members = [field for field in layout.fields() if hasattr(field, "bitpos")]
        for field in members[:1] if layout.code == gdb.TYPE_CODE_UNION else members:
            yield from words_of(value[field])
    else:
        yield value


class Floats(NamedTuple):
    value: gdb.Value
    format: Format

    def to_string(self) -> str:
        bits = self.format.bits()
        numbers = [f"{self.format.decode(int(word) >> shift & ((1 << bits) - 1)):.5g}"
                   for word in words_of(self.value) for shift in range(0, 8 * word.type.sizeof, bits)]
        return numbers[0] if len(numbers) == 1 else "{" + ", ".join(numbers) + "}"


class Vector(NamedTuple):
    value: gdb.Value

    def to_string(self) -> str:
        # A lane of one byte is a number, and no letter.
        lanes = [str(int(lane) if lane.type.sizeof == 1 else lane) for lane in words_of(self.value)]
        return "{" + ", ".join(lanes) + "}"


class Span(NamedTuple):
    data: gdb.Value
    extents: list[int]

    def to_string(self) -> str:
        return "span of " + " x ".join(map(str, self.extents))

    def display_hint(self) -> str:
        return "array"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        part = self.data.type.strip_typedefs().target()
        for extent in reversed(self.extents[1:]):
            part = part.array(extent - 1)
        for index in range(self.extents[0] if all(self.extents) else 0):
            yield f"[{index}]", self.data.cast(part.pointer())[index]


def printer_for(value: gdb.Value) -> Optional[Union[Floats, Vector, Span]]:
    name = value.type.strip_typedefs().tag or ""
    for pattern, known in FORMATS:
        if re.fullmatch(pattern, name):
            return Floats(value, known)
    if re.fullmatch(VECTOR, name):
        return Vector(value)
    span = re.fullmatch(r"heddle::(Span(?:[23]D)?)<.*>", name)
    return Span(value["data_"], [int(value[extent]) for extent in SPAN_EXTENTS[span[1]]]) if span else None


def install() -> None:
    gdb.pretty_printers.append(printer_for)
