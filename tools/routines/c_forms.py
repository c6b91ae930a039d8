"""The C forms of each routine: their prototypes for mpi.h, and their definitions.

Every form calls the routine's one body, shmemu_MPI_Name, which takes the large-count types.
"""

from collections.abc import Iterator
from itertools import groupby

from kinds import Sort
from routines import Parameter, Routine

WIDTH = 100
NOTICE = "/* Generated from mpi/routines by tools/routines; do not edit. */\n"


def declare(c_type: str, name: str) -> str:
    return c_type + name if c_type.endswith("*") else f"{c_type} {name}"


def declaration(parameter: Parameter, is_large: bool) -> str:
    kind, name = parameter.kind, parameter.name
    c_type = is_large and kind.large_type or kind.c_type
    const = "" if parameter.is_written else "const "
    if kind.sort == Sort.C_ONLY:
        return declare(c_type, name) + "[]" * parameter.is_array
    if kind.sort in (Sort.POINTER, Sort.CALLBACK):
        return f"{c_type} *{name}"
    if kind.name in ("strings", "string_lists"):
        return f"{c_type}{name}[]"
    if kind.name == "range":
        return f"int {name}[][3]"
    # Given an array, gcc would warn of the constants that may stand for these.
    if kind.sort in (Sort.CHOICE, Sort.STRING, Sort.STATUS) or kind.name == "weight":
        return f"{const}{c_type} *{name}"
    if parameter.is_array:
        return f"{const}{c_type} {name}[]"
    return f"{c_type} {'*' * parameter.is_written}{name}"


def is_narrow(parameter: Parameter) -> bool:
    """Whether it is an int in one form, and wider in the other."""
    return parameter.kind.c_type == "int" and parameter.kind.large_type is not None


def result_type(routine: Routine) -> str:
    return routine.result.c_type if routine.result else "int"


def form_name(routine: Routine, is_large: bool) -> str:
    return routine.name + "_c" * is_large


def form_parameters(routine: Routine, is_large: bool) -> list[str]:
    listed = [declaration(each, is_large) for each in routine.parameters]
    return listed + ["..."] * ("variadic" in routine.marks) or ["void"]


def body_prototype(routine: Routine) -> str:
    """With no names, which are the definition's to choose."""
    parameters = [
        "struct numbers"
        if is_narrow(each) and each.is_array
        else declaration(each._replace(name=""), True).strip()
        for each in routine.parameters
    ]
    listed = ", ".join(["struct call", *parameters])
    return f"{result_type(routine)} shmemu_{routine.name}({listed});"


def call_of_body(routine: Routine, is_large: bool, call: str) -> list[str]:
    """Statements that hand the form's C arguments to the body, and set `returned`."""
    before, arguments, after = [], [call], []
    for each in routine.parameters:
        name = each.name
        if is_narrow(each) and each.is_array:
            name = f"{'wide' if is_large else 'int'}_numbers({name})"
        elif is_narrow(each) and each.is_written and not is_large:
            first = f"{name} ? *{name} : 0" if each.is_read else "0"
            before.append(f"{each.kind.large_type} wide_{name} = {first};")
            after.append(f"if (!returned && {name}) *{name} = int_or_undefined(wide_{name});")
            name = f"{name} ? &wide_{name} : NULL"
        arguments.append(name)
    made = f"{result_type(routine)} returned = shmemu_{routine.name}({', '.join(arguments)});"
    return [*before, made, *after]


def definition(routine: Routine, is_large: bool) -> list[str]:
    name = form_name(routine, is_large)
    parameters = ", ".join(form_parameters(routine, is_large))
    statements = [*call_of_body(routine, is_large, "CALL_OF(__func__)"), "return returned;"]
    return [
        f'__typeof__({name}) P{name} __attribute__((alias("{name}")));',
        f"__attribute__((weak)) {result_type(routine)} {name}({parameters})",
        "{",
        *[f"    {statement}" for statement in statements],
        "}",
    ]


def bodies_header(routines: list[Routine]) -> Iterator[str]:
    yield NOTICE + "#pragma once"
    for routine in routines:
        yield ""
        yield body_prototype(routine)
        yield " \\\n    ".join([f"#define PLAIN_FORM_{routine.name}", *definition(routine, False)])


def large_forms_source(routines: list[Routine]) -> Iterator[str]:
    yield NOTICE + '#include "mpi/routine.h"'
    for routine in routines:
        if routine.has_large_form:
            yield ""
            yield from definition(routine, True)


def filled(opening: str, items: list[str], closing: str, indent: int) -> list[str]:
    lines = [opening]
    for place, item in enumerate(items):
        piece = item + (closing if place == len(items) - 1 else ",")
        if place and len(lines[-1]) + 1 + len(piece) > WIDTH:
            lines.append(" " * indent + piece)
        else:
            lines[-1] += " " * (place > 0) + piece
    return lines


def prototype(routine: Routine, is_large: bool) -> list[str]:
    opening = f"{result_type(routine)} SHMEMU_MPI({form_name(routine, is_large)}, ("
    return filled(opening, form_parameters(routine, is_large), "));", 8)


def public_prototypes(routines: list[Routine]) -> Iterator[str]:
    large = [routine for routine in routines if routine.has_large_form]
    for is_large, listed in (False, routines), (True, large):
        for topic, members in groupby(listed, lambda routine: routine.topic):
            yield ""
            yield f"/* {'Large counts: ' * is_large}{topic} */"
            for routine in members:
                yield from prototype(routine, is_large)
