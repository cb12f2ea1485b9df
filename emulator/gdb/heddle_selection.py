"""Shows gdb the stack of a work-item that waits.

An unwinder makes that stack the caller of the newest frame. No register changes, so the program goes on as it would have.
"""

from typing import Any, Iterator, NamedTuple, Optional

import gdb
import gdb.unwinder

import heddle_view as view


class Selection(NamedTuple):
    wait: view.Wait
    newest: tuple[int, int]  # The registers pc and sp of the work-item that really runs.
    running_ids: view.Triple
    view_address: int


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class SelectedStack(gdb.unwinder.Unwinder):
    def __init__(self) -> None:
        super().__init__("heddle")
        self.selection: Optional[Selection] = None

    def __call__(self, frame: "gdb.PendingFrame") -> Optional["gdb.UnwindInfo"]:
        pc, sp = frame.read_register("pc"), frame.read_register("sp")
        if self.selection is None or (int(pc), int(sp)) != self.selection.newest:
            return None
        # gdb stops at a caller whose stack lies below its callee's, so this frame claims the lowest of all.
        caller = frame.create_unwind_info(FrameId(gdb.Value(16).cast(sp.type), pc))
        wait = self.selection.wait
        frame_pointer = "x29" if frame.architecture().name().startswith("aarch64") else "rbp"
        for name, value in (("pc", wait.pc), ("sp", wait.stack_pointer), (frame_pointer, wait.frame_pointer)):
            caller.add_saved_register(name, gdb.Value(value).cast(frame.read_register(name).type))
        return caller


class HideRunningFrames:
    """Keeps the frames of the running work-item and of the emulator out of a selected one's backtrace."""

    name = "heddle"
    priority = 100
    enabled = True

    def filter(self, frames: Iterator[Any]) -> Iterator[Any]:
        if stack.selection is None:
            return frames
        own = kernel_frames()
        return (frame for frame in frames if frame.inferior_frame() in own)


stack = SelectedStack()


def is_kernel(frame: gdb.Frame) -> bool:
    """Each compiled kernel, and nothing else, describes the work-item's ids."""
    source = frame.find_sal().symtab
    return source is not None and source.objfile.lookup_static_symbol("global_id") is not None


def kernel_frames() -> list[gdb.Frame]:
    """Those of the selected work-item, or else of the running one, from the innermost."""
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while stack.selection is not None and frame is not None and frame.pc() != stack.selection.wait.pc:
        frame = frame.older()
    while frame is not None and not is_kernel(frame):
        frame = frame.older()
    frames = []
    while frame is not None and is_kernel(frame):
        frames.append(frame)
        frame = frame.older()
    return frames


def running_id() -> view.Triple:
    return stack.selection.running_ids[3:] if stack.selection is not None else view.read(view.LOCAL_ID)


def release(_event: object = None) -> None:
    """Gives the view back the running work-item's ids. gdb forgets its frames by itself when the program goes on."""
    selection, stack.selection = stack.selection, None
    if selection is not None:
        view.write(view.GLOBAL_ID, selection.running_ids, selection.view_address)


def deselect() -> None:
    if stack.selection is not None:
        release()
        gdb.invalidate_cached_frames()


def select(local_id: view.Triple, wait: view.Wait) -> None:
    """Selects the work-item's innermost frame in the kernel. It must be running, or have frames."""
    deselect()
    if local_id != view.read(view.LOCAL_ID):
        newest = gdb.newest_frame()
        global_id = tuple(first + own for first, own in zip(view.group_origin(), local_id))
        stack.selection = Selection(wait, (int(newest.read_register("pc")), int(newest.read_register("sp"))),
                                    view.read(view.GLOBAL_ID, 6), view.view_address())
        view.write(view.GLOBAL_ID, global_id + local_id)
        gdb.invalidate_cached_frames()
    for frame in kernel_frames()[:1]:
        frame.select()


def forget(_event: object) -> None:
    stack.selection = None


def install() -> None:
    gdb.unwinder.register_unwinder(None, stack, replace=True)
    gdb.frame_filters[HideRunningFrames.name] = HideRunningFrames()
    gdb.events.cont.connect(release)
    gdb.events.exited.connect(forget)
    # These look at the caller before the program goes on, and must see the true one.
    for command in ("next", "step", "finish", "until", "advance", "nexti", "stepi", "return"):
        gdb.execute(f"define hook-{command}\npython heddle_selection.deselect()\nend")
