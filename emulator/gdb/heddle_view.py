"""Reads and writes abi::DebugView, which is all that gdb knows of the emulator."""

import itertools
import struct
from typing import NamedTuple, Sequence

import gdb

Triple = tuple[int, ...]

# The places of its members, in 64-bit words.
GLOBAL_ID, LOCAL_ID, GROUP_ID, LOCAL_SIZE, GROUP_COUNT, CHOSEN_ID, WAITS = range(0, 21, 3)
SUB_GROUP_SIZE, LAUNCH, OTHER_ID = 21, 22, 23
OTHER_FILE, OTHER_LINE, PASSES_FILTER, FILTER_LENGTH, FILTER = range(26, 31)
LONGEST_FILTER = 256

# In the order of WaitState in work_item.hpp.
WAIT_STATES = ("at a barrier", "at a group operation", "at a sub-group operation", "at a matrix operation",
               "spinning", "returned", "not started")


class Wait(NamedTuple):
    """A ShownWait."""

    state: int
    file: int
    line: int
    pc: int
    stack_pointer: int
    frame_pointer: int

    def has_frames(self) -> bool:
        return WAIT_STATES[self.state] not in ("returned", "not started")

    def describe(self) -> str:
        return WAIT_STATES[self.state] + (f", {text_at(self.file)}:{self.line}" if self.file != 0 else "")


def is_running() -> bool:
    return bool(gdb.selected_inferior().pid != 0)


def text_at(address: int) -> str:
    return str(gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string(errors="replace"))


def read_words(address: int, count: int) -> Triple:
    return struct.unpack(f"={count}Q", bytes(gdb.selected_inferior().read_memory(address, 8 * count)))


def view_address() -> int:
    return int(gdb.parse_and_eval("(unsigned long)&heddle_debug_view"))


def read(place: int, count: int = 3) -> Triple:
    return read_words(view_address() + 8 * place, count)


def write(place: int, words: Sequence[int], view: int = 0) -> None:
    gdb.selected_inferior().write_memory((view or view_address()) + 8 * place, struct.pack(f"={len(words)}Q", *words))


def has_work_item() -> bool:
    return is_running() and read(WAITS, 1) != (0,)


def require_work_item() -> None:
    if not has_work_item():
        raise gdb.GdbError("No work-item is running. Stop in a kernel that runs with --debug first.")


def local_ids() -> list[Triple]:
    """Those of the running group, in linear order."""
    return [zyx[::-1] for zyx in itertools.product(*map(range, reversed(read(LOCAL_SIZE))))]


def waits() -> dict[Triple, Wait]:
    """Where each work-item of the running group last waited, by its local id."""
    ids = local_ids()
    size = len(Wait._fields)
    words = read_words(read(WAITS, 1)[0], size * len(ids))
    return {local_id: Wait(*words[size * index : size * (index + 1)]) for index, local_id in enumerate(ids)}


def group_origin() -> Triple:
    """The global id of the running group's first work-item."""
    return tuple(whole - part for whole, part in zip(read(GLOBAL_ID), read(LOCAL_ID)))


def spell(triple: Triple) -> str:
    return "(" + ", ".join(map(str, triple)) + ")"


def describe_item() -> str:
    return f"work-item {spell(read(LOCAL_ID))} of group {spell(read(GROUP_ID))}, global id {spell(read(GLOBAL_ID))}"
