"""gdb commands for kernels that run with --debug. docs/debugging.md shows them."""

import itertools
import math
import struct
from typing import Iterator, NamedTuple

import gdb

Triple = tuple[int, ...]

# In the order of WaitState in work_item.hpp.
WAIT_STATES = ("at a barrier", "at a group operation", "at a sub-group operation", "at a matrix operation",
               "spinning", "returned", "not started")
CHOSEN_ID_OFFSET = 15 * 8
NOBODY = (2**64 - 1,) * 3


class View(NamedTuple):
    """The start of abi::DebugView."""

    global_id: Triple
    local_id: Triple
    group_id: Triple
    local_size: Triple
    group_count: Triple
    waits: int


def read_words(address: int, count: int) -> Triple:
    return struct.unpack(f"={count}Q", bytes(gdb.selected_inferior().read_memory(address, 8 * count)))


def view_address() -> int:
    return int(gdb.parse_and_eval("(unsigned long)&heddle_debug_view"))


def is_running() -> bool:
    return bool(gdb.selected_inferior().pid != 0)


def current_view() -> View:
    words = read_words(view_address(), 19) if is_running() else (0,) * 19
    if words[18] == 0:
        raise gdb.GdbError("No work-item is running. Stop in a kernel that runs with --debug first.")
    return View(words[0:3], words[3:6], words[6:9], words[9:12], words[12:15], words[18])


def spell(triple: Triple) -> str:
    return "(" + ", ".join(map(str, triple)) + ")"


def describe(view: View) -> str:
    return f"work-item {spell(view.local_id)} of group {spell(view.group_id)}, global id {spell(view.global_id)}"


def waits_of(view: View) -> Iterator[tuple[Triple, str]]:
    """Each local id of the group in linear order, with where it waits."""
    words = read_words(view.waits, 3 * math.prod(view.local_size))
    for index, zyx in enumerate(itertools.product(*map(range, reversed(view.local_size)))):
        state, file, line = words[3 * index : 3 * index + 3]
        if zyx[::-1] == view.local_id:
            yield view.local_id, "running"
        elif file == 0:
            yield zyx[::-1], WAIT_STATES[state]
        else:
            name = gdb.Value(file).cast(gdb.lookup_type("char").pointer()).string(errors="replace")
            yield zyx[::-1], f"{WAIT_STATES[state]}, {name}:{line}"


def run_until(function: str) -> bool:
    """Lets the program run to the function, past the user's own breakpoints. Says whether it got there."""
    users = [point for point in gdb.breakpoints() if point.enabled]
    for point in users:
        point.enabled = False
    stop = gdb.Breakpoint(function, internal=True)
    stop.silent = True
    try:
        gdb.execute("continue" if is_running() else "run")
        return is_running() and gdb.selected_frame().name() == function
    finally:
        stop.delete()
        for point in users:
            point.enabled = True


def choose(global_id: Triple) -> None:
    gdb.selected_inferior().write_memory(view_address() + CHOSEN_ID_OFFSET, struct.pack("=3Q", *global_id))


def return_to_kernel() -> None:
    """From inside the runtime, runs on to the nearest caller that is not part of the library."""
    frame = gdb.selected_frame()
    library = gdb.solib_name(int(frame.pc()))
    while gdb.solib_name(int(frame.pc())) == library and (older := frame.older()) is not None:
        frame = older
    gdb.Breakpoint(f"*{int(frame.pc()):#x}", internal=True, temporary=True).silent = True
    gdb.execute("continue")
    gdb.execute("frame")


def is_kernel(frame: gdb.Frame) -> bool:
    """Each compiled kernel, and nothing else, describes the work-item's ids."""
    source = frame.find_sal().symtab
    return source is not None and source.objfile.lookup_static_symbol("global_id") is not None


def parse_id(text: str) -> Triple:
    parts = text.split(",")
    if len(parts) > 3 or not all(part.isdecimal() and int(part) < 2**63 for part in parts):
        raise gdb.GdbError("Usage: heddle stop X[,Y[,Z]] [LOCATION]")
    return (*map(int, parts), 0, 0)[:3]


class Heddle(gdb.Command):
    """Commands for kernels on the Heddle emulator."""

    def __init__(self) -> None:
        super().__init__("heddle", gdb.COMMAND_USER, prefix=True)


class ShowItem(gdb.Command):
    """Show the work-item that is running."""

    def __init__(self) -> None:
        super().__init__("heddle item", gdb.COMMAND_STATUS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        print(describe(current_view()))


class ShowGroup(gdb.Command):
    """List where each work-item of the running group waits."""

    def __init__(self) -> None:
        super().__init__("heddle group", gdb.COMMAND_STATUS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        view = current_view()
        print(f"group {spell(view.group_id)} of {spell(view.group_count)}")
        for state, run in itertools.groupby(waits_of(view), key=lambda entry: entry[1]):
            ids = [local_id for local_id, _ in run]
            last = f" to {spell(ids[-1])}" if len(ids) > 1 else ""
            print(f"  {spell(ids[0])}{last}: {state}")


class SelectKernel(gdb.Command):
    """Select the innermost frame of the kernel, as after a stop at a finding."""

    def __init__(self) -> None:
        super().__init__("heddle kernel", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        view = current_view()
        frame = gdb.newest_frame()
        while not is_kernel(frame) and (older := frame.older()) is not None:
            frame = older
        frame.select()
        gdb.execute("frame")
        print(describe(view))


class StopInItem(gdb.Command):
    """Run, at full speed, until the work-item with this global id next runs.
    Usage: heddle stop X[,Y[,Z]] [LOCATION]
    With a location, go on from there until that work-item reaches it."""

    def __init__(self) -> None:
        super().__init__("heddle stop", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        id_text, _, location = argument.strip().partition(" ")
        chosen = parse_id(id_text)
        if not is_running() and not run_until("heddle_debug_launch_begins"):
            raise gdb.GdbError("No kernel was launched with --debug.")
        is_current = read_words(view_address(), 19)[18] != 0 and current_view().global_id == chosen
        if not (location and is_current):
            choose(chosen)
            if not run_until("heddle_debug_chosen_runs"):
                raise gdb.GdbError(f"The work-item with global id {spell(chosen)} did not run again.")
            choose(NOBODY)
        if location:
            test = " && ".join(f"((unsigned long*)&heddle_debug_view)[{i}] == {n}" for i, n in enumerate(chosen))
            gdb.execute(f"tbreak {location} if {test}", to_string=True)
            gdb.execute("continue")
        else:
            return_to_kernel()
        if is_running():
            print(describe(current_view()))


# A kernel's code is loaded only when it is launched.
gdb.execute("set breakpoint pending on")
Heddle()
ShowItem()
ShowGroup()
StopInItem()
SelectKernel()
