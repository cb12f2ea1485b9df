"""Lets a breakpoint whose condition names ids run at full speed.

gdb would stop the program to test the condition each time that any work-item came to the line. So what the condition asks
of the ids goes to the emulator as a filter, and the breakpoint is on only while a work-item runs that passes it. gdb still
tests the whole condition then.
"""

import ast
from typing import Callable, Optional

import gdb

import heddle_view as view

Filter = list[int]

IDS = {"global_id": view.GLOBAL_ID, "local_id": view.LOCAL_ID, "threadIdx": view.LOCAL_ID, "group_id": view.GROUP_ID,
       "blockIdx": view.GROUP_ID, "blockDim": view.LOCAL_SIZE, "gridDim": view.GROUP_COUNT}

# In the order of FilterStep in debugger_view.cpp.
NUMBER, ID = 0, 1
OPERATORS = {operator: 2 + index for index, operator in enumerate(
    (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Mod, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.And, ast.Or))}


def steps_of(node: ast.expr) -> Filter:
    """Python and C parse this much alike. Raises ValueError for any more."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value < 2**31:
        return [NUMBER, node.value]
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in IDS:
        return [ID, IDS[node.value.id] + ("x", "y", "z").index(node.attr)]
    if isinstance(node, ast.BinOp):
        left, operator, right = node.left, type(node.op), node.right
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        left, operator, right = node.left, type(node.ops[0]), node.comparators[0]  # type: ignore[assignment]
    else:
        raise ValueError
    steps = steps_of(left) + steps_of(right)
    # Constants alone are signed in C, and ids are not.
    if operator not in OPERATORS or (operator is ast.Sub and not any(isinstance(part, ast.Attribute) for part in ast.walk(node))):
        raise ValueError
    return [*steps, OPERATORS[operator]]


def split(text: str, separator: str) -> list[str]:
    """At each separator outside all brackets."""
    parts = [""]
    for piece in text.split(separator):
        is_open = sum(map(parts[-1].count, "([")) != sum(map(parts[-1].count, ")]"))
        if is_open:
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts[1:]


def joined(filters: list[Filter], operator: int) -> Filter:
    return filters[0] + [step for other in filters[1:] for step in (*other, operator)]


def filter_for(condition: str) -> Optional[Filter]:
    """A filter that passes wherever the condition may hold. None if that is everywhere."""
    condition = condition.strip()
    if any(len(split(condition, weaker)) > 1 for weaker in "?,\"'"):
        return None
    for separator, operator in (("||", ast.Or), ("&&", ast.And)):
        parts = split(condition, separator)
        if len(parts) > 1:
            known = [steps for steps in map(filter_for, parts) if steps is not None]
            return joined(known, OPERATORS[operator]) if known and (operator is ast.And or len(known) == len(parts)) else None
    if condition.startswith("(") and condition.endswith(")") and is_balanced(condition[1:-1]):
        return filter_for(condition[1:-1])
    try:
        return steps_of(ast.parse(condition, mode="eval").body)
    except (SyntaxError, ValueError):
        return None


def is_balanced(text: str) -> bool:
    return all(text.count("(", 0, end) >= text.count(")", 0, end) for end in range(len(text) + 1))


class Filtering:
    """While the program is stopped, every breakpoint is as the user left it."""

    def __init__(self) -> None:
        self.filtered: list[gdb.Breakpoint] = []
        self.address = 0  # Of the view, once a launch has begun.

    def begin(self, _event: object = None) -> None:
        self.end()
        found = [(point, filter_for(point.condition)) for point in gdb.breakpoints()
                 if point.enabled and point.condition and point.type == gdb.BP_BREAKPOINT]
        filters = [steps for _, steps in found if steps is not None]
        steps = joined(filters, OPERATORS[ast.Or]) if filters else []
        if len(steps) > view.LONGEST_FILTER or self.address == 0:
            return
        self.filtered = [point for point, own in found if own is not None]
        # The emulator tests the work-item that runs now only after its next wait.
        view.write(view.PASSES_FILTER, [1, len(steps), *steps], self.address)

    def follow(self) -> None:
        for point in self.filtered:
            if point.is_valid():
                point.enabled = view.read(view.PASSES_FILTER, 1) != (0,)

    def end(self, _event: object = None) -> None:
        for point in self.filtered:
            if point.is_valid():
                point.enabled = True
        self.filtered = []

    def launch_begins(self) -> None:
        self.address = view.view_address()
        self.begin()

    def forget(self, _event: object) -> None:
        self.end()
        self.address = 0


class Hook(gdb.Breakpoint):
    """Calls a function whenever the emulator passes one of its own, and goes on."""

    def __init__(self, function: str, action: Callable[[], None]) -> None:
        super().__init__(function, internal=True)
        self.action = action

    def stop(self) -> bool:
        self.action()
        return False


filtering = Filtering()


def hook_emulator(_event: object = None) -> None:
    """Waits for the emulator's library, since gdb would complain of a breakpoint in a function that it does not know."""
    try:
        gdb.parse_and_eval("&heddle_debug_view")
    except gdb.error:
        return
    gdb.events.new_objfile.disconnect(hook_emulator)
    Hook("heddle_debug_launch_begins", filtering.launch_begins)
    Hook("heddle_debug_filter_changes", filtering.follow)


def install() -> None:
    gdb.events.new_objfile.connect(hook_emulator)
    hook_emulator()
    gdb.events.cont.connect(filtering.begin)
    gdb.events.stop.connect(filtering.end)
    gdb.events.exited.connect(filtering.forget)
