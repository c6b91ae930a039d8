"""gdb's `printf`, `x` and `display`, as the selected PE sees them.

A command that is defined again is gone, and these have no twin, as `print` has in `call`. So they
are made anew from `eval` and `output`.
"""

import re
from dataclasses import dataclass
from typing import Callable, Dict, List, Optional

import gdb

Rewriter = Callable[[str], str]

UNITS = {"b": (1, "char"), "h": (2, "short"), "w": (4, "int"), "g": (8, "long long")}
FORMAT = re.compile(r"\s*(?:/(?P<count>-?\d*)(?P<letters>[a-z]*))?\s*(?P<rest>.*)", re.DOTALL)


def output(expression: str, letter: str = "") -> str:
    return str(gdb.execute(f"output{'/' + letter if letter else ''} {expression}", to_string=True))


def split_format(argument: str) -> Dict[str, str]:
    match = FORMAT.fullmatch(argument)
    assert match
    return match.groupdict("")


class Command(gdb.Command):
    """Runs a function, whose mistakes are the user's and need no traceback."""

    def __init__(self, name: str, action: Callable[[str], None]) -> None:
        self.__doc__ = action.__doc__
        self.action = action
        super().__init__(name, gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            self.action(argument)
        except gdb.error as error:
            raise gdb.GdbError(str(error))


class Examiner:
    """Remembers the last format and where it stopped."""

    def __init__(self, rewrite: Rewriter) -> None:
        self.rewrite = rewrite
        self.letter, self.unit, self.count = "x", "w", 1
        self.next_address: Optional[int] = None

    def examine(self, argument: str) -> None:
        """Examine memory, as the selected PE sees it.
        Usage: x/[COUNT][LETTER][SIZE] ADDRESS
        The letters are o, x, d, u, t, f, a, i, c, s and z, and the sizes b, h, w and g."""
        parts = split_format(argument)
        self.choose_format(parts["letters"])
        if argument.strip():
            self.count = int(parts["count"].rstrip("-") or 1)
        address = self.address_of(parts["rest"])
        size = UNITS[self.unit][0]
        if self.count < 0 and self.letter in "is":
            raise gdb.GdbError("Strings and instructions can only be examined forward.")
        address += min(self.count, 0) * size
        per_line = 1 if self.letter in "is" else 8 if size <= 2 else 16 // size
        for index in range(abs(self.count)):
            if index % per_line == 0:
                gdb.write(("\n" if index else "") + self.label(address))
            gdb.set_convenience_variable("_", gdb.parse_and_eval(f"({self.type()} *){address}"))
            address += self.show_item(address)
        gdb.write("\n" if self.count else "")
        self.next_address = address + min(self.count, 0) * size

    def choose_format(self, letters: str) -> None:
        for letter in letters:
            if letter not in UNITS and letter not in "oxdutfaicsz":
                raise gdb.GdbError(f'Undefined output format "{letter}".')
            self.letter = self.letter if letter in UNITS else letter
        given = [letter for letter in letters if letter in UNITS]
        usual = {"a": "g", "c": "b", "s": "b", "f": self.unit if self.unit in "wg" else "g"}
        self.unit = given[-1] if given else usual.get(self.letter, self.unit)

    def address_of(self, expression: str) -> int:
        if not expression:
            if self.next_address is None:
                raise gdb.GdbError("Argument required (starting display address).")
            return self.next_address
        value = gdb.parse_and_eval(self.rewrite(expression))
        if value.type.strip_typedefs().code in (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_FUNC):
            value = value.address
        return int(value.cast(gdb.lookup_type("unsigned long")))

    def label(self, address: int) -> str:
        if self.letter != "i":
            return f"{output(str(address), 'a')}:"
        is_next = gdb.selected_thread() is not None and gdb.selected_frame().pc() == address
        return f"{'=>' if is_next else '  '} {output(str(address), 'a')}:"

    def type(self) -> str:
        if self.letter == "f" and self.unit in "wg":
            return "float" if self.unit == "w" else "double"
        return UNITS[self.unit][1]

    def show_item(self, address: int) -> int:
        """Returns its size."""
        if self.letter == "i":
            instruction = gdb.selected_inferior().architecture().disassemble(address)[0]
            gdb.write(f"\t{instruction['asm']}")
            return int(instruction["length"])
        if self.letter == "s":
            text = gdb.parse_and_eval(f"(char *){address}")
            gdb.write("\t" + re.sub(r"^0x\w+( <[\w+.:]+>)? ", "", str(text)))
            return len(text.string("latin-1")) + 1
        letter = "z" if self.letter == "x" else self.letter
        shown = output(f"*({self.type()} *){address}", letter)
        gdb.write("\t" + shown.zfill(8 * UNITS[self.unit][0] if letter == "t" else 0))
        return UNITS[self.unit][0]


@dataclass
class Display:
    number: int
    format: str
    expression: str
    is_enabled: bool = True

    def is_of_memory(self) -> bool:
        return bool(re.search(r"[\dbhwgis]", self.format))


class Displays:
    def __init__(self, rewrite: Rewriter) -> None:
        self.rewrite = rewrite
        self.displays: List[Display] = []
        self.last_number = 0

    def show(self, display: Display) -> None:
        title = f"{display.format} {display.expression}".lstrip()
        if display.is_of_memory():
            gdb.parse_and_eval(self.rewrite(display.expression))
            print(f"{display.number}: x{title}")
            Examiner(self.rewrite).examine(title)
        else:
            value = output(self.rewrite(display.expression), display.format[1:])
            print(f"{display.number}: {title} = {value}")

    def show_all(self) -> None:
        for display in self.displays:
            try:
                if display.is_enabled:
                    self.show(display)
            except gdb.error as error:
                if not str(error).startswith("No symbol"):  # which is out of scope
                    print(f"{display.number}: {display.expression} = <error: {error}>")

    def add(self, argument: str) -> None:
        """Print an expression whenever the job stops, as the PE that is then selected sees it.
        Usage: display[/FMT] EXP
        Without EXP, print them all now."""
        expression = split_format(argument)["rest"]
        if not expression:
            self.show_all()
            return
        display = Display(self.last_number + 1, argument[: -len(expression)].strip(), expression)
        self.show(display)
        self.last_number += 1
        self.displays.append(display)

    def named(self, argument: str) -> List[Display]:
        if not re.fullmatch(r"[\d\s-]*", argument):
            raise gdb.GdbError("Arguments must be display numbers.")
        ranges = [(int(a), int(b or a)) for a, b in re.findall(r"(\d+)(?:-(\d+))?", argument)]
        return [
            display
            for display in self.displays
            if not ranges or any(first <= display.number <= last for first, last in ranges)
        ]

    def remove(self, argument: str) -> None:
        """Cancel the displays with these numbers, or all."""
        named = self.named(argument)
        self.displays = [display for display in self.displays if display not in named]

    def enable(self, argument: str) -> None:
        """Resume the displays with these numbers, or all."""
        for display in self.named(argument):
            display.is_enabled = True

    def disable(self, argument: str) -> None:
        """Pause the displays with these numbers, or all."""
        for display in self.named(argument):
            display.is_enabled = False

    def list(self, argument: str) -> None:
        """List the expressions that are displayed when the job stops."""
        if not self.displays:
            print("There are no auto-display expressions now.")
            return
        print("Auto-display expressions now in effect:\nNum Enb Expression")
        for each in self.displays:
            title = f"{each.format} {each.expression}".lstrip()
            print(f"{each.number}:   {'y' if each.is_enabled else 'n'}  {title}")


def install(rewrite: Rewriter) -> None:
    def printf(argument: str) -> None:
        """Formatted printing, as the selected PE sees the values.
        Usage: printf "FORMAT", ARG1, ARG2, ..."""
        match = re.fullmatch(r'\s*"((?:\\.|[^"\\])*)"(.*)', argument, re.DOTALL)
        if not match:
            raise gdb.GdbError("Bad format string")
        gdb.execute(f'eval "_write_between [{match[1]}]"{rewrite(match[2])}')

    def write_between(argument: str) -> None:
        """For printf: write what stands between the brackets."""
        gdb.write(argument[1:-1])

    displays = Displays(rewrite)
    Command("printf", printf)
    Command("_write_between", write_between)
    Command("x", Examiner(rewrite).examine)
    Command("display", displays.add)
    Command("undisplay", displays.remove)
    Command("delete display", displays.remove)
    Command("enable display", displays.enable)
    Command("disable display", displays.disable)
    Command("info display", displays.list)
    gdb.events.stop.connect(lambda event: displays.show_all())
