"""gdb commands for kernels that run with --debug. docs/debugging.md shows them."""

import contextlib
import itertools
import os
import re
import sys
from typing import Callable, Iterator

import gdb

sys.path.insert(0, os.path.dirname(__file__))
sys.dont_write_bytecode = True

import heddle_conditions
import heddle_printers
import heddle_selection
import heddle_view as view

NOBODY = (2**64 - 1,) * 3
ID_PATTERN = r"\d{1,18}(?:,\d{1,18}){0,2}"


def command(name: str, kind: int) -> Callable[[Callable[[str], None]], None]:
    """Makes a function the command `heddle NAME`, with its docstring as the help."""

    def register(action: Callable[[str], None]) -> None:
        members = {"__doc__": action.__doc__, "invoke": lambda _self, argument, _from_tty: action(argument.strip())}
        type(name, (gdb.Command,), members)(f"heddle {name}", kind)

    return register


def parse_id(text: str) -> view.Triple:
    return (*map(int, text.split(",")), 0, 0)[:3]


@contextlib.contextmanager
def users_breakpoints_off() -> Iterator[None]:
    users = [point for point in gdb.breakpoints() if point.enabled and point.visible]
    for point in users:
        point.enabled = False
    try:
        yield
    finally:
        for point in users:
            point.enabled = True


def run_until(function: str, how: str = "continue") -> bool:
    """Lets the program run to the function. Says whether it got there."""
    stop = gdb.Breakpoint(function, internal=True)
    stop.silent = True
    try:
        with users_breakpoints_off():
            gdb.execute(how if view.is_running() else "run")
        return view.is_running() and gdb.selected_frame().name() == function
    finally:
        stop.delete()


def return_to_kernel() -> None:
    """From inside the runtime, runs on to the nearest caller that is not part of the library."""
    frame = gdb.selected_frame()
    library = gdb.solib_name(int(frame.pc()))
    while gdb.solib_name(int(frame.pc())) == library and (older := frame.older()) is not None:
        frame = older
    gdb.Breakpoint(f"*{int(frame.pc()):#x}", internal=True, temporary=True).silent = True
    gdb.execute("continue")
    gdb.execute("frame")


def run_to(chosen: view.Triple, location: str) -> None:
    heddle_selection.deselect()
    if location:
        test = " && ".join(f"global_id.{axis} == {number}" for axis, number in zip("xyz", chosen))
        with users_breakpoints_off():
            gdb.execute(f"tbreak {location} if {test}", to_string=True)
            gdb.execute("continue")
    else:
        view.write(view.CHOSEN_ID, chosen)
        if run_until("heddle_debug_chosen_runs"):
            view.write(view.CHOSEN_ID, NOBODY)
            return_to_kernel()
    if not view.has_work_item():
        raise gdb.GdbError(f"The work-item with global id {view.spell(chosen)} did not {'get there' if location else 'run again'}.")
    print(view.describe_item())


def show_selected() -> None:
    gdb.execute("frame")
    print(view.describe_item())


def select(global_id: view.Triple) -> None:
    local_id = tuple(own - first for own, first in zip(global_id, view.group_origin()))
    wait = view.waits().get(local_id)
    words = ",".join(map(str, global_id))
    if wait is None:
        raise gdb.GdbError(f"That work-item is not of the running group; `heddle stop {words}` runs on to it.")
    if local_id != heddle_selection.running_id() and not wait.has_frames():
        raise gdb.GdbError(f"That work-item has {view.WAIT_STATES[wait.state]}, and so has no stack; "
                           f"`heddle stop {words}` runs on to it, after a new `run` if need be.")
    heddle_selection.select(local_id, wait)
    show_selected()


def value_in_selected(expression: str, function: object) -> str:
    """In the frame of this function, if the work-item is in it, or else in the innermost one that knows the names."""
    problem = "it has no frame"
    for frame in sorted(heddle_selection.kernel_frames(), key=lambda one: bool(one.name() != function)):
        frame.select()
        try:
            return str(gdb.parse_and_eval(expression))
        except gdb.error as error:
            problem = str(error)
    return f"<{problem}>"


type("Heddle", (gdb.Command,), {"__doc__": "Commands for kernels on the Heddle emulator."})("heddle", gdb.COMMAND_USER, prefix=True)


@command("item", gdb.COMMAND_STATUS)
def show_item(_argument: str) -> None:
    """Show the work-item that is selected, or else running."""
    view.require_work_item()
    print(view.describe_item())


@command("group", gdb.COMMAND_STATUS)
def show_group(_argument: str) -> None:
    """List where each work-item of the running group waits."""
    view.require_work_item()
    print(f"group {view.spell(view.read(view.GROUP_ID))} of {view.spell(view.read(view.GROUP_COUNT))}")
    running = heddle_selection.running_id()
    for state, run in itertools.groupby(view.waits().items(), lambda entry: "running" if entry[0] == running else entry[1].describe()):
        ids = [local_id for local_id, _ in run]
        last = f" to {view.spell(ids[-1])}" if len(ids) > 1 else ""
        print(f"  {view.spell(ids[0])}{last}: {state}")


@command("kernel", gdb.COMMAND_STACK)
def select_kernel(_argument: str) -> None:
    """Select the running work-item's innermost frame in the kernel, as after a stop at a finding."""
    view.require_work_item()
    heddle_selection.deselect()
    select(view.read(view.GLOBAL_ID))


@command("thread", gdb.COMMAND_STACK)
def select_thread(argument: str) -> None:
    """Select a work-item of the running group, to see its stack and its variables.
    Usage: heddle thread X[,Y[,Z]]                            by its global id
           heddle thread [block X[,Y[,Z]]] thread X[,Y[,Z]]   by its group's id and its local id
    The program always goes on from the work-item that was running."""
    view.require_work_item()
    words = re.fullmatch(rf"({ID_PATTERN})|(?:(?:block|group) +({ID_PATTERN}) +)?(?:thread|local) +({ID_PATTERN})", argument)
    if words is None:
        raise gdb.GdbError("Usage: heddle thread X[,Y[,Z]], or heddle thread [block X[,Y[,Z]]] thread X[,Y[,Z]]")
    if words[1]:
        return select(parse_id(words[1]))
    running, size, local_id = view.read(view.GROUP_ID), view.read(view.LOCAL_SIZE), parse_id(words[3])
    if any(own >= extent for own, extent in zip(local_id, size)):
        raise gdb.GdbError(f"A group has only {view.spell(size)} work-items.")
    group = parse_id(words[2]) if words[2] else running
    return select(tuple(first + (group[axis] - running[axis]) * size[axis] + local_id[axis] for axis, first in enumerate(view.group_origin())))


@command("warp", gdb.COMMAND_DATA)
def print_across_warp(argument: str) -> None:
    """Print an expression for each lane of the selected work-item's sub-group, where that lane now stands.
    Usage: heddle warp EXPRESSION"""
    view.require_work_item()
    if not argument:
        raise gdb.GdbError("Usage: heddle warp EXPRESSION")
    waits, own, running = view.waits(), view.read(view.LOCAL_ID), heddle_selection.running_id()
    lanes = view.read(view.SUB_GROUP_SIZE, 1)[0]
    first = list(waits).index(own) // lanes * lanes
    function, level = gdb.selected_frame().name(), gdb.selected_frame().level()
    values = []
    try:
        for local_id, wait in list(waits.items())[first : first + lanes]:
            if local_id == running or wait.has_frames():
                heddle_selection.select(local_id, wait)
                values.append(value_in_selected(argument, function))
            else:
                values.append(f"<{view.WAIT_STATES[wait.state]}>")
    finally:
        heddle_selection.select(own, waits[own])
        gdb.execute(f"select-frame {level}")
    for value, run in itertools.groupby(enumerate(values), lambda entry: entry[1]):
        numbers = [lane for lane, _ in run]
        print(f"lane {numbers[0]}: {value}" if len(numbers) == 1 else f"lanes {numbers[0]} to {numbers[-1]}: {value}")


@command("other", gdb.COMMAND_STACK)
def show_other_side(argument: str) -> None:
    """At a race, look at the work-item that made the earlier access.
    Usage: heddle other         selects it where it now waits
           heddle other again   runs the program again, until it first comes to the line of that access"""
    view.require_work_item()
    other, (file, line) = view.read(view.OTHER_ID), view.read(view.OTHER_FILE, 2)
    if file == 0 or argument not in ("", "again"):
        raise gdb.GdbError("Usage, once the checks have stopped at a race: heddle other [again]")
    name = view.text_at(file)
    print(f"The earlier access is at {name}:{line}, by the work-item with global id {view.spell(other)}.")
    if not argument:
        wait = view.waits().get(tuple(own - first for own, first in zip(other, view.group_origin())))
        if wait is None or not wait.has_frames():
            raise gdb.GdbError("Its stack is gone; `heddle other again` runs the program again as far as that line.")
        return select(other)
    launch = view.read(view.LAUNCH, 1)
    heddle_selection.deselect()
    how = "run"
    while run_until("heddle_debug_launch_begins", how):
        how = "continue"
        if view.read(view.LAUNCH, 1) == launch:
            return run_to(other, f"-source '{name}' -line {line}")
    raise gdb.GdbError("This time the program did not come to that launch.")


@command("stop", gdb.COMMAND_RUNNING)
def stop_in_item(argument: str) -> None:
    """Run, at full speed, until the work-item with this global id next runs.
    Usage: heddle stop X[,Y[,Z]] [LOCATION]
    With a location, go on from there until that work-item reaches it."""
    id_text, _, location = argument.partition(" ")
    if not re.fullmatch(ID_PATTERN, id_text):
        raise gdb.GdbError("Usage: heddle stop X[,Y[,Z]] [LOCATION]")
    if not view.is_running() and not run_until("heddle_debug_launch_begins"):
        raise gdb.GdbError("No kernel was launched with --debug.")
    run_to(parse_id(id_text), location)


# A kernel's code is loaded only when it is launched.
gdb.execute("set breakpoint pending on")
heddle_conditions.install()
heddle_printers.install()
heddle_selection.install()
