"""Teaches gdb about PEs. `oshrun --gdb` loads it; in any other gdb, `source` it.

A PE is a thread named "PE n", with the threads that it starts. The runtime lists each PE's copy of
the program in a namespace of its own, so gdb finds the right globals by itself, as long as the
selected frame is in that copy. Most of what follows is about selecting such a frame.
"""

import contextlib
import os
import re
import runpy

import gdb

RUNTIME = "libshmemu.so"
SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/", "/lib/", "/lib64/", "/usr/lib64/")
CRASHES = ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT")


# PEs and their frames


def is_runtime(path):
    return os.path.basename(path or "").startswith(RUNTIME)


def runtime_variable(name):
    """Looked up in the library alone, since the program may have one of the same name."""
    for objfile in gdb.objfiles():
        symbol = is_runtime(objfile.filename) and objfile.lookup_global_symbol(name)
        if symbol:
            return symbol.value(gdb.newest_frame())
    raise gdb.error(f"{RUNTIME} has no debug information")


def pe_named(thread):
    match = thread and re.fullmatch(r"PE (\d+)", thread.name or "")
    return int(match[1]) if match else None


def current_pe():
    """-1 on a thread of no PE."""
    pe = pe_named(gdb.selected_thread())
    try:
        return int(runtime_variable("this_pe")["number"]) if pe is None else pe
    except gdb.error:
        return -1


@contextlib.contextmanager
def selection_kept():
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    try:
        yield
    finally:
        thread.switch()
        frame.select()


def threads_by_pe():
    """Each PE's threads, its main one first."""
    if gdb.selected_thread() is None:
        raise gdb.GdbError("The job is not running; start it with `run`.")
    pes = {}
    with selection_kept():
        for thread in sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num):
            thread.switch()
            pes.setdefault(current_pe(), []).append(thread)
    pes.pop(-1, None)
    return dict(sorted(pes.items()))


def frames():
    """The selected thread's, innermost first."""
    frame = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


def is_users(frame):
    library, source = gdb.solib_name(frame.pc()), frame.find_sal().symtab
    if is_runtime(library) or (library or "").startswith(SYSTEM_FOLDERS):
        return False
    if source is None:
        program = gdb.current_progspace().filename
        is_reserved = (frame.name() or "_").startswith(("_", "std::"))
        return not is_reserved and (not library or is_same_file(library, program))
    path = source.fullname()
    return not path.startswith(SYSTEM_FOLDERS) and "include/shmem" not in path


def is_same_file(one, other):
    return os.path.realpath(one) == os.path.realpath(other)


def users_frame():
    return next(filter(is_users, frames()), None)


def place_of(frame):
    line = frame.find_sal()
    if line.symtab is None:
        return f"{frame.name()}()"
    return f"{os.path.basename(line.symtab.filename)}:{line.line} in {frame.name()}()"


def state_of_thread():
    """What the selected thread is doing, and where."""
    names = []
    for frame in frames():
        if is_users(frame):
            if "pe_end" in names:
                break
            if not names:
                return f"running at {place_of(frame)}"
            verb = "waiting in" if "wait_until_over" in names or "block" in names else "in"
            return f"{verb} {re.sub('^own_', '', names[-1] or 'a library')} at {place_of(frame)}"
        names.append(frame.name())
    if "pe_end" in names or "thread_stop" in names:
        return "exited"
    return "idle" if "run_helper_thread" in names else "starting"


def show_users_frame():
    frame = users_frame()
    if frame is None:
        print(f"PE {current_pe()} is not in the program's code: {state_of_thread()}.")
    else:
        frame.select()
        gdb.execute("frame")


def switch_to_pe(number):
    pes = threads_by_pe()
    if number not in pes:
        raise gdb.GdbError(f"There is no PE {number}; `info pes` lists them.")
    pes[number][0].switch()
    update_pe_variable()


# Names
#
# gdb looks in PE 0 for the static variables of other files, for FILE::NAME, and for every global
# when the selected frame is a library's. Such names are replaced before gdb sees the expression.

# Literals and members match too, so that nothing inside them is taken for a name.
TOKEN = re.compile(
    r"""(?P<name>(?:'[^']+'::)?[A-Za-z_]\w*(?:::\w+)*)
        | "(?:\\.|[^"])*" | '(?:\\.|[^'])*' | (?:\.|->|\$|\b(?:struct|union|enum)\s)\s*\w+ | \w+""",
    re.VERBOSE,
)


def replace_names(expression, replacement):
    return TOKEN.sub(lambda token: replacement(token[0]) if token["name"] else token[0], expression)


def address_on_current_pe(address):
    """None unless it is in the original of the selected PE's executable, and that PE has a copy."""
    pe = current_pe()
    if pe < 0:
        return None
    job = runtime_variable("job")
    image, executable = int(job["pes"][pe]["image"]), int(job["pes"][pe]["executable"])
    original = image and int(runtime_variable("executables")[executable]["object"]["base"])
    if image == original:
        return None
    offset = address - original
    segments = runtime_variable("program_segments")[executable]
    for index in range(int(segments["count"])):
        segment = segments["list"][index]
        if 0 <= offset - int(segment["offset"]) < int(segment["size"]):
            return image + offset
    return None


def name_on_current_pe(name):
    try:
        address = address_on_current_pe(int(gdb.parse_and_eval(f"&{name}")))
    except gdb.error:  # a type, a keyword, or a variable in a register
        return name
    return name if address is None else f"(*(__typeof__(&{name})){address:#x})"


def for_current_pe(expression):
    return replace_names(with_live_pe(expression), name_on_current_pe)


class OnCurrentPe(gdb.Function):
    """Moves an address to the selected PE's copy, for conditions, which all PEs test."""

    def __init__(self):
        super().__init__("_on_current_pe")

    def invoke(self, pointer):
        return address_on_current_pe(int(pointer)) or int(pointer)


def name_in_condition(name, breakpoint):
    places = [] if breakpoint.expression else breakpoint.locations[:1]
    blocks = filter(None, (gdb.block_for_pc(place.address) for place in places))
    symbol = gdb.lookup_static_symbol(name.split("::")[-1])
    symbols = [symbol] + [gdb.lookup_symbol(name, block)[0] or symbol for block in blocks]
    if all(symbol and symbol.is_variable and not symbol.needs_frame for symbol in symbols):
        return f"(*(__typeof__(&{name}))$_on_current_pe(&{name}))"
    return name


# Commands


class Print(gdb.Command):
    """Print the value of an expression, as the selected PE sees it.
    Usage: print [[OPTION]... --] [/FMT] [EXP]
    `help call` has the details."""

    def __init__(self):
        super().__init__("print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument, from_tty):
        options, expression = re.fullmatch(r"((?:-.*?--\s)?\s*(?:/\w+)?)(.*)", argument).groups()
        if re.fullmatch(r"\$\w+", expression.strip()):
            value = gdb.parse_and_eval(with_live_pe(expression))
            if value.type.code == gdb.TYPE_CODE_VOID:  # the one thing that `call` leaves out
                print(f"${gdb.add_history(value)} = void")
                return
        try:
            gdb.execute(f"call {options}{for_current_pe(expression)}")
        except gdb.error as error:
            raise gdb.GdbError(str(error))


class SetVariable(gdb.Command):
    """Assign to a variable of the selected PE.
    Usage: set variable VAR = EXP"""

    def __init__(self):
        super().__init__("set variable", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument, from_tty):
        try:
            gdb.parse_and_eval(for_current_pe(argument))
        except gdb.error as error:
            raise gdb.GdbError(str(error))


def mend_watchpoint(command):
    """Runs after the command, since a watchpoint's expression cannot be changed, only replaced."""
    watchpoint = gdb.breakpoints()[-1]
    if not watchpoint.expression or watchpoint.hit_count:
        return
    mended = replace_names(watchpoint.expression, name_on_current_pe)
    if mended != watchpoint.expression:
        condition = f" if {watchpoint.condition}" if watchpoint.condition else ""
        watchpoint.delete()
        print(f"[Moving it to PE {current_pe()}'s copy]")
        gdb.execute(f"{command} {mended}{condition}")


class InfoPes(gdb.Command):
    """Show what each PE is doing, and at which line.
    Usage: info pes"""

    def __init__(self):
        super().__init__("info pes", gdb.COMMAND_STATUS)

    def invoke(self, argument, from_tty):
        pes, selected = threads_by_pe(), gdb.selected_thread()
        with selection_kept():
            for pe, threads in pes.items():
                for thread in threads:
                    thread.switch()
                    mark = "*" if thread == selected else " "
                    name = f"PE {pe}" if thread == threads[0] else ""
                    print(f"{mark} {name:<8} thread {thread.num:<4} {state_of_thread()}")


class Pe(gdb.Command):
    """Switch to a PE, at the innermost frame of the program's own code.
    Usage: pe [N]
    Without N, show the current PE."""

    def __init__(self):
        super().__init__("pe", gdb.COMMAND_RUNNING, gdb.COMPLETE_NONE, prefix=True)

    def invoke(self, argument, from_tty):
        if argument.strip():
            try:
                switch_to_pe(int(gdb.parse_and_eval(argument)))
            except gdb.error as error:
                raise gdb.GdbError(f"{error}\nUsage: pe N, or pe print EXPR")
            print(f"[Switching to PE {current_pe()}]")
            show_users_frame()
        elif current_pe() < 0:
            print("No PE is selected.")
        else:
            print(f"[Current PE is {current_pe()}]")


def value_on_pe(expression, function):
    """In the function that the user is looking at if this PE is in it too, otherwise in the
    innermost one that knows the names."""
    failure = None
    for frame in sorted(filter(is_users, frames()), key=lambda frame: frame.name() != function):
        frame.select()
        try:
            return gdb.parse_and_eval(for_current_pe(expression))
        except gdb.error as error:
            failure = failure or error
    if failure:
        raise failure
    return gdb.parse_and_eval(for_current_pe(expression))


class PePrint(gdb.Command):
    """Print the value of an expression on every PE.
    Usage: pe print[/FORMAT] EXPR"""

    def __init__(self):
        super().__init__("pe print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument, from_tty):
        letter, expression = re.fullmatch(r"\s*(?:/(\w)\s)?\s*(.*?)\s*", argument).groups()
        if not expression:
            raise gdb.GdbError("Usage: pe print EXPR")
        pes, function = threads_by_pe(), gdb.selected_frame().name()
        own_pe, own_thread = current_pe(), gdb.selected_thread()
        with selection_kept():
            for pe, threads in pes.items():
                (own_thread if pe == own_pe else threads[0]).switch()
                try:
                    value = value_on_pe(expression, function)
                    text = value.format_string(format=letter) if letter else str(value)
                except gdb.error as error:
                    text = f"<{error}>"
                print(f"PE {pe}: {text}")


# $_pe
#
# A variable that Python sets is right whenever the user has the prompt, but a breakpoint's
# condition is tested while the job runs. There it is replaced with a function.


class CurrentPe(gdb.Function):
    """The number of the selected thread's PE, or -1."""

    def __init__(self):
        super().__init__("_current_pe")

    def invoke(self):
        return gdb.Value(current_pe()).cast(gdb.lookup_type("int"))


def with_live_pe(expression):
    return re.sub(r"\$_pe\b(\(\))?", "$_current_pe()", expression)


def update_pe_variable(*_):
    gdb.set_convenience_variable("_pe", current_pe() if gdb.selected_thread() else -1)


def mend_condition(breakpoint):
    condition = breakpoint.condition
    if not condition or "$_on_current_pe" in condition:
        return
    mended = with_live_pe(condition)
    mended = replace_names(mended, lambda name: name_in_condition(name, breakpoint))
    if mended != condition:
        breakpoint.condition = mended


# Findings


class FindingBreakpoint(gdb.Breakpoint):
    """Stops once at each faulty line, however many PEs make the mistake there."""

    instance = None

    def __init__(self):
        super().__init__("shmemu_stop_for_debugger", internal=True)
        self.silent = True
        self.places_seen = set()

    def stop(self):
        frame = users_frame()
        place = (gdb.selected_inferior().pid, frame and place_of(frame))
        is_new = place not in self.places_seen
        self.places_seen.add(place)
        return is_new

    @staticmethod
    def explain():
        # By its symbol alone, which a stripped library has too.
        text = gdb.parse_and_eval("*(char **)&shmemu_finding_text").string("utf-8", "replace")
        print(text, end="")
        first_site = re.search(r"^  PEs? (\d+)", text, re.MULTILINE)
        if current_pe() < 0 and first_site:  # the supervisor found it: a deadlock or a timeout
            switch_to_pe(int(first_site[1]))
        print(f"[PE {current_pe()} is stopped at the finding]")
        show_users_frame()


def on_new_objfile(event):
    if is_runtime(event.new_objfile.filename) and FindingBreakpoint.instance is None:
        FindingBreakpoint.instance = FindingBreakpoint()


def on_stop(event):
    update_pe_variable()
    if FindingBreakpoint.instance in getattr(event, "breakpoints", ()):
        FindingBreakpoint.explain()
    elif getattr(event, "stop_signal", None) in CRASHES and current_pe() >= 0:
        if users_frame() not in (None, gdb.newest_frame()):
            show_users_frame()


def install():
    for extension in (Print, SetVariable, InfoPes, Pe, PePrint, CurrentPe, OnCurrentPe):
        extension()
    for command in ("watch", "rwatch", "awatch"):
        gdb.execute(f"define hookpost-{command}\npython mend_watchpoint('{command}')\nend")
    update_pe_variable()
    gdb.events.stop.connect(on_stop)
    show = runpy.run_path(os.path.join(os.path.dirname(__file__), "shmemu_show.py"))
    show["install"](for_current_pe)
    gdb.events.before_prompt.connect(update_pe_variable)
    gdb.events.new_objfile.connect(on_new_objfile)
    gdb.events.breakpoint_created.connect(mend_condition)
    gdb.events.breakpoint_modified.connect(mend_condition)
    gdb.execute("set environment SHMEMU_GDB 1")
    gdb.execute("set print thread-events off")
    gdb.execute("set breakpoint pending on")
    gdb.execute("skip -rfunction ^[pP]?(shmemx?|MPI)_", to_string=True)


install()
