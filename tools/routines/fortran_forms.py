"""The C functions behind Fortran's link names. Each converts the arguments and calls the body.

An argument `x` arrives as `f_x`. bindings/fortran holds the functions that the conversions call.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from c_forms import NOTICE, is_narrow, result_type
from fortran_checks import kept_buffers, kind_checks
from fortran_interfaces import Form, comparisons, number_type
from kinds import Sort
from routines import Parameter

PREAMBLE = """#include "bindings/fortran/callbacks.h"
#include "bindings/fortran/copies.h"
#include "bindings/fortran/kinds.h"
#include "bindings/fortran/sections.h"
#include "mpi/collectives/op.h"
#include "mpi/errors.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC visibility push(default)
"""

# Their callbacks need C functions around them, so bindings/fortran/callbacks.c calls the body.
WRAPPED_BODIES = {"MPI_Grequest_start", "MPI_Register_datarep", "MPI_Register_datarep_c"}

# Leading blanks count in these, and are dropped from keys, values and the names of files.
KEEP_LEADING_BLANKS = {"comm_name", "type_name", "win_name", "string"}

ERROR_TAKERS = {
    "comm": "OBJECT_COMM",
    "win": "OBJECT_WINDOW",
    "file": "OBJECT_FILE",
    "session": "OBJECT_SESSION",
}


class Function:
    """Collects the C function of one form."""

    IERROR = "returned"
    SEES_COPIES = True  # the wrapper has linked the program

    def __init__(self, form: Form) -> None:
        self.form = form
        self.by_name = {each.name: each for each in form.routine.parameters}
        self.is_wrapped = form.routine.name in WRAPPED_BODIES
        self.parameters: list[str] = []
        self.lengths: list[str] = []  # of strings, which gfortran passes last
        self.before: list[str] = []
        self.buffers: list[str] = []  # after those, since they change counts and datatypes
        self.after: list[str] = []
        self.on_success: list[str] = []
        self.arguments = [
            self.convert(each) if each in form.parameters else "0"
            for each in form.routine.parameters
        ]

    def take(self, c_type: str, parameter: Parameter) -> str:
        self.parameters.append(f"{c_type} *f_{parameter.name}")
        return f"f_{parameter.name}"

    def first_of(self, kind: str, is_written: bool) -> str | None:
        fitting = (
            each.name
            for each in self.form.parameters
            if each.kind.name == kind and each.is_written == is_written and not each.is_array
        )
        return next(fitting, None)

    def length_of(self, array: Parameter) -> str:
        if array.length in self.by_name:
            return f"*f_{array.length}"
        if array.length and array.length.isupper():
            return array.length
        length = f"length_{array.length}(handle_numbered(*f_comm))"
        # In place, the arrays that describe the send buffer may be of any length.
        return f"sendbuf == MPI_IN_PLACE ? 0 : {length}" if "send" in array.name else length

    def address(self, given: str) -> str:
        return f"address_in_c({given})"

    def procedure(self, given: str) -> str:
        return f"procedure_in_c({given})"

    def convert(self, parameter: Parameter) -> str:
        """Returns the argument for the body."""
        convert = {
            Sort.NUMBER: self.number,
            Sort.FLAG: self.number,
            Sort.HANDLE: self.handle,
            Sort.STATUS: self.status,
            Sort.CHOICE: self.choice,
            Sort.STRING: self.string,
            Sort.POINTER: self.pointer,
            Sort.CALLBACK: self.callback,
        }
        return convert[parameter.kind.sort](parameter)

    def number(self, parameter: Parameter) -> str:
        name, kind = parameter.name, parameter.kind
        own_type = number_type(kind, self.form.is_large)
        body_type = kind.large_type or kind.c_type
        given = self.take(own_type, parameter)
        is_narrower = own_type == "int" and body_type != "int"
        if parameter.is_array or kind.name == "range":
            return self.numbers(parameter, given)
        if not parameter.is_written:
            self.before.append(f"{body_type} {name} = *{given};")
            return name
        if kind.name == "string_size":
            self.before.append(f"int {name} = *{given} + (*{given} > 0 && *{given} < INT_MAX);")
            self.on_success.append(f"*{given} = {name} - ({name} > 0);")
            return f"&{name}"
        if is_narrower:
            narrowed = f"int_or_undefined({name})" if is_narrow(parameter) else f"(int){name}"
            self.before.append(f"{body_type} {name} = {f'*{given}' if parameter.is_read else 0};")
            self.on_success.append(f"*{given} = {narrowed};")
            return f"&{name}"
        if kind.name == "index":
            self.before.append(f"*{given} = MPI_UNDEFINED;")
            self.after.append(f"count_from_one({given}, 1);")
        if kind.sort == Sort.FLAG:
            self.on_success.append(f"*{given} = *{given} != 0;")
        return given

    def numbers(self, array: Parameter, given: str) -> str:
        kind = array.kind.name
        if is_narrow(array):
            return f"{'wide' if self.form.is_large else 'int'}_numbers({given})"
        if kind == "mpi1_address":
            return f"addresses_from_ints(&binding, {given}, {self.length_of(array)})"
        if kind == "index":
            self.before.append("*f_outcount = 0;")
            self.after.append(f"count_from_one({given}, *f_outcount);")
        if kind in ("weight", "errcode"):
            return self.address(given)
        return f"(void *){given}" if kind == "range" else given

    def handle(self, parameter: Parameter) -> str:
        name, given = parameter.name, self.take("MPI_Fint", parameter)
        if parameter.is_array:
            access = ["IS_READ"] * parameter.is_read + ["IS_WRITTEN"] * parameter.is_written
            length = self.length_of(parameter)
            return f"handles_from_fortran(&binding, {given}, {length}, {' | '.join(access)})"
        first = f"handle_numbered(*{given})" if parameter.is_read else "NULL"
        self.before.append(f"{parameter.kind.c_type} {name} = {first};")
        if not parameter.is_written:
            return name
        self.before.append(f"const void *old_{name} = {name};")
        self.after.append(f"store_handle({given}, {name}, old_{name});")
        return f"&{name}"

    def status(self, parameter: Parameter) -> str:
        return f"address_in_c({self.take('MPI_Status', parameter)})"

    def choice(self, parameter: Parameter) -> str:
        if not self.form.has_descriptors:
            address = self.address(self.take("void", parameter))
        else:
            address = self.section(parameter, self.take("const union descriptor", parameter))
        self.buffers.append(f"void *{parameter.name} = {address};")
        return parameter.name

    def error_taker(self) -> str:
        for kind, object_kind in ERROR_TAKERS.items():
            name = self.first_of(kind, is_written=False)
            if name:
                return f"{object_kind}, {name}"
        return "OBJECT_INTERNAL, NULL"

    def section(self, parameter: Parameter, given: str) -> str:
        following = self.form.parameters[self.form.parameters.index(parameter) + 1 :]
        taker = f"(struct error_taker){{{self.error_taker()}}}"
        if parameter.kind.name == "buffer":
            count, datatype = following[0].name, following[1].name
            return f"section_as_buffer(&binding, {given}, &{count}, &{datatype}, {taker})"
        if parameter.kind.name == "data" and not self.form.routine.name.endswith("_end"):
            return f"section_as_data(&binding, {given}, {str(parameter.is_written).lower()})"
        if following and following[0].kind.sort == Sort.NUMBER and not following[0].is_written:
            return f"section_as_memory(&binding, {given}, {taker})"
        return f"address_in_c({given}->base)"

    def string(self, parameter: Parameter) -> str:
        given, length = self.take("char", parameter), f"length_of_{parameter.name}"
        self.lengths.append(f"size_t {length}")
        if parameter.kind.name != "string":
            return "NULL"  # the commands and arguments of a spawn, which fails without them
        if parameter.is_written:
            return f"string_for_fortran(&binding, {given}, {length}, {self.length_of(parameter)})"
        blanks = "TRIM_END" if parameter.name in KEEP_LEADING_BLANKS else "TRIM_BOTH"
        return f"string_from_fortran(&binding, {given}, {length}, {blanks})"

    def pointer(self, parameter: Parameter) -> str:
        if "attribute" in parameter.kind.name:
            return self.attribute(parameter)
        given = self.take("void", parameter)
        is_ignored = parameter.kind.name == "detached" and not self.form.is_f08
        return "&(void *){NULL}" if is_ignored else given

    def attribute(self, parameter: Parameter) -> str:
        own_type = number_type(parameter.kind, False)
        given = self.take(own_type, parameter)
        language = "SET_IN_FORTRAN" + "_MPI1" * (own_type == "int")
        key, new_key = self.first_of("keyval", False), self.first_of("keyval", True)
        which = f"this_pe->mpi, {self.form.parameters[0].name}, {key}"
        if parameter.is_written:
            self.before.append("void *value = NULL;")
            self.on_success.append(
                f"if (*f_flag) *{given} = ({own_type})attribute_as_integer({which}, value);"
            )
            return "&value"
        if key:
            self.on_success.append(f"attribute_set_language({which}, {language});")
        if new_key:
            self.on_success.append(f"keyval_find(*f_{new_key})->language = {language};")
        return given if self.is_wrapped else f"(void *)(MPI_Aint)*{given}"

    def callback(self, parameter: Parameter) -> str:
        given = self.procedure(self.take("any_function", parameter))
        for kind in "op", "errhandler":
            made = self.first_of(kind, is_written=True)
            if made:
                self.on_success.append(f"{kind}_set_fortran(this_pe->mpi, {made});")
        return given if self.is_wrapped else f"({parameter.kind.c_type} *){given}"

    def statements(self) -> Iterator[str]:
        routine = self.form.routine
        body = ("fortran_" if self.is_wrapped else "shmemu_") + routine.name
        call = f"{body}({', '.join(['binding.call', *self.arguments])})"
        yield f'struct binding binding = {{.call = CALL_OF("{self.form.called}")}};'
        values = {each.name: value for each, value in zip(routine.parameters, self.arguments)}
        yield from self.before
        yield from kind_checks(self.form, values)
        yield from self.buffers
        if routine.result:
            yield f"return {call};"
            return
        if self.form.has_descriptors:
            call = f"binding.error ? binding.error : {call}"
        yield f"int returned = {call};"
        yield from self.after
        request = self.first_of("request", is_written=True) or "NULL"
        notes = kept_buffers(self.form, values, request) if self.SEES_COPIES else []
        on_success = [*self.on_success, *notes]
        if on_success:
            yield f"if (!returned) {{ {' '.join(on_success)} }}"
        yield "if (binding.temporaries || binding.staged)"
        yield f"    binding_finish(&binding, returned, {request});"
        if self.form.has_error:
            yield f"if (ierror) *ierror = {self.IERROR};"

    def text(self) -> str:
        """From its parameters on."""
        listed = self.parameters + ["int *ierror"] * self.form.has_error + self.lengths
        lines = "".join(f"    {statement}\n" for statement in self.statements())
        return f"({', '.join(listed) or 'void'})\n{{\n{lines}}}"


def link_names(form: Form) -> list[str]:
    """The profiling name is first, and is the only one that is not weak."""
    names = [f"P{form.name}", form.name]
    return [f"{name.lower()}_" for name in names] + names * form.has_label


def aliases(function: str, names: list[str]) -> Iterator[str]:
    for name in names:
        yield f'__typeof__({function}) {name} __attribute__((weak, alias("{function}")));'


def forms_source(forms: list[Form]) -> Iterator[str]:
    """Forms that are alike in C share one function, as most do that have no buffer."""
    yield NOTICE + PREAMBLE
    texts = {form.name: Function(form).text() for form in forms}
    ordered = sorted(forms, key=lambda form: texts[form.name])
    for text, members in groupby(ordered, lambda form: texts[form.name]):
        alike = list(members)
        names = [name for form in alike for name in link_names(form)]
        routine = alike[0].routine
        yield f"{result_type(routine) if routine.result else 'void'} {names[0]}{text}"
        yield from aliases(names[0], names[1:])
    for operator, _, name in comparisons():
        yield f"int {name}_(const MPI_Fint *one, const MPI_Fint *other)"
        yield f"{{ return *one {operator.replace('/', '!')} *other; }}"
