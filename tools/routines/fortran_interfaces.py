"""The interfaces of the mpi and mpi_f08 modules, and which link name each one has."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from c_forms import is_narrow
from fortran_constants import HANDLE_TYPES, statement
from kinds import Kind, Sort
from routines import Parameter, Routine

NUMBER_TYPES = {
    "int": "integer",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "double": "double precision",
}

# A sentinel may stand for one of these, or a result may be left as it was.
WITHOUT_INTENT = {"status", "weight", "errcode", "buffer", "data", "memory"}


class Form(NamedTuple):
    routine: Routine
    is_f08: bool = False
    is_large: bool = False
    has_descriptors: bool = False

    @property
    def called(self) -> str:
        """The name in findings."""
        return self.routine.name + "_c" * self.is_large

    @property
    def name(self) -> str:
        """The specific name, as the standard gives it for profilers."""
        if self.is_f08:
            return self.called + ("_f08ts" if self.has_descriptors else "_f08")
        return self.called + "_fts" * self.has_descriptors

    @property
    def parameters(self) -> list[Parameter]:
        return [each for each in self.routine.parameters if is_in_fortran(each, self.routine)]

    @property
    def has_label(self) -> bool:
        """Whether it is BIND(C), as bindings/fortran/labels.inc explains."""
        unsuited = Sort.STRING, Sort.FLAG, Sort.CALLBACK
        is_suited = not any(has_sort(self.routine, sort) for sort in unsuited)
        return self.has_descriptors and keeps_buffers(self.routine) and is_suited

    @property
    def has_error(self) -> bool:
        return not self.routine.result and "variadic" not in self.routine.marks


def is_in_fortran(parameter: Parameter, routine: Routine) -> bool:
    has_command_line = any(each.name == "argc" for each in routine.parameters)
    return parameter.kind.sort != Sort.C_ONLY and not (
        has_command_line and parameter.name in ("argc", "argv")
    )


def has_sort(routine: Routine, sort: Sort) -> bool:
    return any(each.kind.sort == sort for each in routine.parameters)


def keeps_buffers(routine: Routine) -> bool:
    """Whether a buffer is used after the call, so that the compiler must not pass a copy."""
    kinds = {each.kind.name for each in routine.parameters}
    outlasts = bool(kinds & {"request", "win", "memory"}) or routine.name.endswith("_begin")
    return outlasts and has_sort(routine, Sort.CHOICE)


def forms_of(routine: Routine) -> Iterator[Form]:
    if "c_only" in routine.marks or routine.name.startswith("MPI_T_"):
        return
    if not routine.name.endswith("_c"):
        yield Form(routine)
        if keeps_buffers(routine):
            yield Form(routine, has_descriptors=True)
    if "mpi1" not in routine.marks:
        f08 = Form(routine, is_f08=True, has_descriptors=has_sort(routine, Sort.CHOICE))
        yield f08
        # Addresses and counts are of one kind, so only a default integer tells two forms apart.
        if any(map(is_narrow, routine.parameters)):
            yield f08._replace(is_large=True)


def number_type(kind: Kind, is_large: bool) -> str:
    """In C's terms."""
    if kind.name.startswith("mpi1_"):
        return "int"
    if kind.name == "attribute":
        return "MPI_Aint"
    return is_large and kind.large_type or kind.c_type


def type_and_shape(parameter: Parameter, form: Form) -> tuple[str, str]:
    kind, shape = parameter.kind, "(*)" * parameter.is_array
    if kind.sort == Sort.CHOICE and form.has_descriptors:
        return "type(*)" + ", asynchronous, target" * keeps_buffers(form.routine), "(..)"
    if kind.name in ("pointer", "detached") and form.is_f08:
        return "type(c_ptr)", ""
    if kind.sort == Sort.CHOICE or kind.name in ("pointer", "detached"):
        return "type(*)", "(*)"
    if kind.sort == Sort.CALLBACK:
        return f"procedure({kind.c_type})" if form.is_f08 else "external", ""
    if kind.sort in (Sort.HANDLE, Sort.STATUS) and form.is_f08:
        return f"type({kind.c_type})", shape
    if kind.sort == Sort.STATUS:
        return "integer", "(MPI_STATUS_SIZE, *)" if shape else "(MPI_STATUS_SIZE)"
    if kind.sort == Sort.STRING:
        return "character(*)", {"string": "", "strings": "(*)"}.get(kind.name, "(1, *)")
    if kind.sort in (Sort.HANDLE, Sort.FLAG):
        return "logical" if kind.sort == Sort.FLAG else "integer", shape
    declared_type = NUMBER_TYPES[number_type(kind, form.is_large)]
    return declared_type, "(3, *)" if kind.name == "range" else shape


def declarations(parameter: Parameter, form: Form) -> Iterator[str]:
    declared_type, shape = type_and_shape(parameter, form)
    if declared_type == "type(*)" and shape == "(*)":
        yield f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {parameter.name}"
    has_intent = parameter.kind.sort != Sort.CALLBACK and (
        not parameter.is_written or parameter.kind.name not in WITHOUT_INTENT
    )
    if form.is_f08 and has_intent:
        declared_type += f", intent({parameter.direction})"
    yield f"{declared_type} :: {parameter.name}{shape}"


def interface_body(form: Form) -> Iterator[str]:
    result = form.routine.result
    what = "function" if result else "subroutine"
    names = [each.name for each in form.parameters] + ["ierror"] * form.has_error
    lines = textwrap.wrap(f"{what} {form.name}({', '.join(names)})", 80)
    yield " &\n".join(lines) + f' LABEL("{form.name}")' * form.has_label
    yield "import"
    for each in form.parameters:
        yield from declarations(each, form)
    if result:
        yield f"{NUMBER_TYPES[result.c_type]} :: {form.name}"
    elif form.has_error:
        yield f"integer{', optional, intent(out)' * form.is_f08} :: ierror"
    yield f"end {what}"


def specific_interfaces(forms: list[Form]) -> Iterator[str]:
    for form in forms:
        yield "interface"
        yield from interface_body(form)
        yield "end interface"
        label = f' AND_LABEL("P{form.name}")' * form.has_label
        yield f"procedure({form.name}){label} &\n:: P{form.name}"


def mpi_routines(forms: list[Form]) -> Iterator[str]:
    plain = [form for form in forms if not form.is_f08 and not keeps_buffers(form.routine)]
    return specific_interfaces(plain)


def fts_forms(forms: list[Form]) -> list[Form]:
    return [form for form in forms if not form.is_f08 and form.has_descriptors]


def fts_routines(forms: list[Form]) -> Iterator[str]:
    return specific_interfaces(fts_forms(forms))


def fts_names(forms: list[Form]) -> Iterator[str]:
    for form in fts_forms(forms):
        renames = f"{form.called} => {form.name}, &\nP{form.called} => P{form.name}"
        yield f"use shmemu_mpi_fts, &\n{renames}"


def generic_name(form: Form) -> str:
    """Callbacks cannot tell two forms apart, so MPI_Op_create_c keeps its suffix."""
    name = form.routine.name
    return name if has_sort(form.routine, Sort.CALLBACK) else name.removesuffix("_c")


def f08_routines(forms: list[Form]) -> Iterator[str]:
    f08 = sorted((form for form in forms if form.is_f08), key=generic_name)
    yield from specific_interfaces(f08)
    for name, specifics in groupby(f08, generic_name):
        names = [form.name for form in specifics]
        for prefix in "", "P":
            yield f"interface {prefix}{name}"
            yield from [f"procedure {prefix}{specific}" for specific in names]
            yield "end interface"


def function_types(forms: list[Form]) -> Iterator[str]:
    """mpif.h has no interfaces, and declares only what is returned."""
    for form in forms:
        if form.routine.result and not form.is_f08:
            is_real = form.routine.result.name == "double"
            for name in form.name, f"P{form.name}":
                yield statement(f"{'REAL' if is_real else 'INTEGER'}(8) {name}")
                yield statement(f"EXTERNAL {name}")


def comparisons() -> Iterator[tuple[str, str, str]]:
    """Each operator on handles, with its type and its procedure."""
    for c_type in HANDLE_TYPES:
        for operator, word in ("==", "equal"), ("/=", "differ"):
            yield operator, c_type, f"shmemu_{c_type[4:].lower()}s_{word}"


def handle_types() -> Iterator[str]:
    for c_type in HANDLE_TYPES:
        yield f"type, bind(c) :: {c_type}\ninteger :: MPI_VAL\nend type"
    for operator, c_type, name in comparisons():
        yield f"interface operator({operator})\nelemental logical function {name}(one, other)"
        yield f"import\ntype({c_type}), intent(in) :: one, other\nend function\nend interface"
        yield f"private :: {name}"
