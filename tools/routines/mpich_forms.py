"""The C forms of MPICH's binary interface. Each translates the arguments and calls the body.

An argument `x` arrives as `m_x`. bindings/mpich holds the functions that the translations call, and
its interface.h says how a program reaches these forms.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from c_forms import NOTICE, call_of_body, declaration, form_name, result_type
from kinds import Sort
from routines import Parameter, Routine

PREFIX = "shmemu_mpich_"

PREAMBLE = """#include "bindings/mpich/arguments.h"
#include "bindings/mpich/extensions.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC visibility push(default)
"""

# The kinds of int whose constants differ. Each is an enum constant_set in mpi/abi.h.
NAMED = set(
    """rank tag error keyval thread_level comparison topology split_type lock_type assertion amode
    whence combiner typeclass order distribution""".split()
)

# These get a shortcut for their usual arguments. A translation that may call out for any argument
# must save all the others first, which is a tenth of a small message.
WITH_SHORTCUT = set("MPI_Send MPI_Recv MPI_Bcast MPI_Reduce MPI_Allreduce".split())

# By kind, what the shortcut requires of an argument, and then how it translates it.
USUAL = {
    "comm": ("{} == MPICH_COMM_WORLD", "MPI_COMM_WORLD"),
    "datatype": ("is_in_table(mpich_datatypes, {})", "handle_in_table(mpich_datatypes, {})"),
    "op": ("is_in_table(mpich_ops, {})", "handle_in_table(mpich_ops, {})"),
    "rank": ("{} >= 0", "{}"),
    "tag": ("{} >= 0", "{}"),
}

# MPICH's handles and statuses are the same in C and in Fortran.
HANDLE_CONVERSION = re.compile(r"MPI_(?!Status)\w+_(c2f|f2c|toint|fromint)")
STATUS_CONVERSION = re.compile(r"MPI_Status_(c|f|f08)2(c|f|f08)")

# What MPICH has besides the standard's routines: those of extensions.c, and those that fail.
DEFINED_EXTENSIONS = """MPIR_Dup_fn MPIX_GPU_query_support MPIX_Query_cuda_support
    MPIX_Query_hip_support MPIX_Query_ze_support MPII_Errhandler_set_cxx MPII_Keyval_set_proxy
    MPII_Op_set_cxx MPII_Comm_get_attr MPII_Comm_set_attr MPII_Grequest_set_lang_f77
    MPII_Type_get_attr MPII_Type_set_attr MPII_Win_get_attr MPII_Win_set_attr""".split()
RENAMED_EXTENSIONS = {
    f"MPIX_Delete_error_{what}": f"MPI_Remove_error_{what}" for what in ("class", "code", "string")
}
MISSING_EXTENSIONS = """Allreduce_enqueue Allreduce_enqueue_c Async_get_state Async_spawn
    Async_start Comm_agree Comm_create_errhandler_x Comm_failure_ack Comm_failure_get_acked
    Comm_get_failed Comm_get_stream Comm_revoke Comm_shrink Comm_test_threadcomm
    File_create_errhandler_x Grequest_class_allocate Grequest_class_create Grequest_start
    Info_set_hex Irecv_enqueue Irecv_enqueue_c Isend_enqueue Isend_enqueue_c Op_create_x
    Recv_enqueue Recv_enqueue_c Request_is_complete Send_enqueue Send_enqueue_c
    Session_create_errhandler_x Start_progress_thread Stop_progress_thread Stream_comm_create
    Stream_comm_create_multiplex Stream_create Stream_free Stream_irecv Stream_irecv_c Stream_isend
    Stream_isend_c Stream_progress Stream_recv Stream_recv_c Stream_send Stream_send_c
    Threadcomm_finish Threadcomm_free Threadcomm_init Threadcomm_start Type_iov Type_iov_len
    Wait_enqueue Waitall_enqueue Win_create_errhandler_x""".split()


def is_translated(parameter: Parameter) -> bool:
    kind = parameter.kind
    is_named = kind.name in NAMED or kind.name == "view_displacement"
    return is_named or kind.sort in (Sort.HANDLE, Sort.STATUS)


def from_mpich(parameter: Parameter, value: str) -> str:
    kind = parameter.kind.name
    if kind in NAMED - {"rank", "tag"}:
        return f"constant_from_mpich(CONSTANT_{kind.upper()}, {value})"
    return f"{kind}_from_mpich({'(int)' * (kind == 'file')}{value})"


def to_mpich(parameter: Parameter, value: str) -> str:
    kind = parameter.kind.name
    if kind in NAMED - {"rank", "tag"}:
        return f"constant_to_mpich(CONSTANT_{kind.upper()}, {value})"
    return f"{kind if kind in NAMED else 'handle'}_to_mpich({value})"


class Translation:
    """The statements around a call of the body, for C's forms and Fortran's."""

    routine: Routine
    before: list[str]
    buffers: list[str]  # after those; with the arrays, whose lengths depend on them
    after: list[str]
    on_success: list[str]

    def value_of(self, name: str) -> str:
        """Of a number or a handle, as the program gave it."""
        raise NotImplementedError

    def elements_in(self, array: Parameter) -> str:
        by_name = {each.name: each for each in self.routine.parameters}
        length = by_name.get(array.length or "")
        if length and length.is_array:
            return f"sum_of({self.value_of(length.name).lstrip('*')}, {self.elements_in(length)})"
        if length:
            return self.value_of(length.name)
        from_comm = f"length_{array.length}(comm_from_mpich({self.value_of('comm')}))"
        if f"max{array.length}" in by_name:
            return f"MIN({from_comm}, {self.value_of(f'max{array.length}')})"
        # In place, the arrays that describe the send buffer may be of any length.
        return f"sendbuf == MPI_IN_PLACE ? 0 : {from_comm}" if "send" in array.name else from_comm

    def translate(self, parameter: Parameter, given: str) -> str:
        """`given` is a pointer, bar a single value that is only read. Returns our argument."""
        if parameter.is_array:
            return self.translate_array(parameter, given)
        name, c_type = parameter.name, parameter.kind.c_type
        if parameter.kind.sort == Sort.STATUS:
            how = "from" if parameter.is_read else "for"
            made = f"status_{how}_mpich({given}, &room_for_{name})"
            self.before.append(f"MPI_Status room_for_{name}, *{name} = {made};")
            if self.routine.name == "MPI_Status_get_error":
                error = f"constant_from_mpich(CONSTANT_ERROR, {given}->error)"
                self.before.append(f"if ({name}) {name}->MPI_ERROR = {error};")
            if parameter.is_written:
                self.after.append(f"if ({name}) status_to_mpich({given}, {name});")
            return name
        if not parameter.is_written:
            self.before.append(f"{c_type} {name} = {from_mpich(parameter, given)};")
            return name
        first = "NULL" if parameter.kind.sort == Sort.HANDLE else "UNWRITTEN"
        if parameter.is_read:
            first = f"{given} ? {from_mpich(parameter, f'*{given}')} : {first}"
        self.before.append(f"{c_type} old_{name} = {first}, {name} = old_{name};")
        stored = to_mpich(parameter, name)
        self.after.append(f"if ({name} != old_{name}) *{given} = {stored};")
        return f"{given} ? &{name} : NULL"

    def translate_array(self, array: Parameter, given: str) -> str:
        name, kind, length = array.name, array.kind.name, f"length_of_{array.name}"
        constants, own = f"CONSTANT_{kind.upper()}", f"own_{name}"
        self.buffers.append(f"__auto_type {length} = {self.elements_in(array)};")
        if kind in NAMED and array.is_written:
            self.on_success.append(f"constants_to_mpich({constants}, {given}, {length});")
            return given
        if kind in NAMED:
            element, maker = "int ", f"constants_from_mpich(&binding, {constants}"
        else:
            plural = "statuses" if kind == "status" else f"{kind}s"
            element = "MPI_Status " if kind == "status" else "void *"
            maker = f"{plural}_{'from' if array.is_read else 'for'}_mpich(&binding"
            if array.is_written:
                self.after.append(f"if ({own}) {plural}_to_mpich({given}, {own}, {length});")
        self.buffers.append(f"{element}room_for_{name}[SHORT_ARRAY];")
        self.buffers.append(f"void *{own} = {maker}, {given}, {length}, room_for_{name});")
        return own

    def translate_results(self, prefix: str, attribute: str) -> None:
        """Those that only sometimes are constants. `attribute` is where such a value is put."""
        routine = self.routine
        for each in routine.parameters:
            if "attribute" in each.kind.name and each.is_written:
                translated = f"attribute_to_mpich({routine.parameters[1].name}, {attribute})"
                self.on_success.insert(0, f"if (*{prefix}flag) {translated};")
        if routine.name.startswith("MPI_Type_get_contents"):
            self.on_success.append(f"contents_to_mpich(datatype, {prefix}array_of_integers);")


def mpich_declaration(parameter: Parameter, is_large: bool) -> str:
    kind = parameter.kind
    if kind.sort == Sort.HANDLE:
        kind = kind._replace(c_type="intptr_t" if kind.name == "file" else "int")
    elif kind.sort == Sort.STATUS:
        kind = kind._replace(c_type="struct mpich_status")
    return declaration(parameter._replace(kind=kind, name=f"m_{parameter.name}"), is_large)


def definition(opening: str, statements: Iterable[str]) -> list[str]:
    return [opening, "{", *(f"    {statement}" for statement in statements), "}"]


class Function(Translation):
    def __init__(self, routine: Routine, is_large: bool, is_shortcut: bool = False) -> None:
        self.is_shortcut = is_shortcut
        self.before, self.buffers, self.after, self.on_success = [], [], [], []
        self.routine, self.is_large = routine, is_large
        self.name = form_name(routine, is_large)

    def value_of(self, name: str) -> str:
        return f"m_{name}"

    def argument(self, parameter: Parameter) -> str:
        name, given = parameter.name, f"m_{parameter.name}"
        if self.is_shortcut and parameter.kind.name in USUAL:
            return USUAL[parameter.kind.name][1].format(given)
        if is_translated(parameter):
            return self.translate(parameter, given)
        if parameter.kind.name == "data" or parameter.kind.sort == Sort.CHOICE and name == "buffer":
            self.before.append(f"void *{name} = address_from_mpich({given});")
            return name
        if parameter.kind.name == "detached":
            self.on_success.append(f"detached_to_mpich({given});")
        return given

    def statements(self, call: str) -> Iterator[str]:
        routine = self.routine
        if HANDLE_CONVERSION.fullmatch(routine.name):
            yield f"return ({self.result_type()})m_{routine.parameters[0].name};"
            return
        if STATUS_CONVERSION.fullmatch(routine.name):
            source, target = (f"m_{each.name}" for each in routine.parameters)
            yield f"return copy_mpich_status({call}, {source}, {target});"
            return
        renamed = [each._replace(name=self.argument(each)) for each in routine.parameters]
        self.translate_results("m_", "m_attribute_val")
        has_temporaries = any("&binding" in statement for statement in self.buffers)
        yield from ["struct binding binding = {0};"] * has_temporaries + self.before + self.buffers
        yield from call_of_body(routine._replace(parameters=renamed), self.is_large, call)
        yield from self.after
        if self.on_success:
            yield f"if (!returned) {{ {' '.join(self.on_success)} }}"
        if has_temporaries:
            yield "if (binding.temporaries) binding_finish(&binding, returned, NULL);"
        yield f"return {'returned' if routine.result else 'error_to_mpich(returned)'};"

    def result_type(self) -> str:
        result = self.routine.result
        if result and result.sort == Sort.HANDLE:
            return "intptr_t" if result.name == "file" else "int"
        return result_type(self.routine)

    def lines(self) -> Iterator[str]:
        listed = [mpich_declaration(each, self.is_large) for each in self.routine.parameters]
        opening = f"{self.result_type()} {PREFIX}{self.name}({', '.join(listed) or 'void'})"
        call = f'CALL_OF("{self.name}")'
        if self.routine.name not in WITH_SHORTCUT:
            yield from definition(opening, self.statements(call))
            return
        general = f"translate_{self.name}"
        yield from definition(
            f"static NOINLINE int {general}({', '.join(listed)}, const void *caller)",
            self.statements(f'(struct call){{"{self.name}", caller}}'),
        )
        parameters = self.routine.parameters
        conditions = " && ".join(
            condition.format(f"m_{each.name}")
            for kind, (condition, _) in USUAL.items()
            for each in parameters
            if each.kind.name == kind
        )
        given = ", ".join([*(f"m_{each.name}" for each in parameters), f"{call}.return_address"])
        otherwise = f"if (UNLIKELY(!({conditions}))) return {general}({given});"
        shortcut = Function(self.routine, self.is_large, is_shortcut=True)
        yield from definition(opening, [otherwise, *shortcut.statements(call)])


def functions(routines: list[Routine]) -> Iterator[Function]:
    for routine in routines:
        yield Function(routine, False)
        if routine.has_large_form:
            yield Function(routine, True)


def forms_source(routines: list[Routine]) -> Iterator[str]:
    yield NOTICE + PREAMBLE
    for function in functions(routines):
        yield from function.lines()
    for name in MISSING_EXTENSIONS:
        yield f"int {PREFIX}MPIX_{name}(int first)"
        yield f'{{ return reject_extension(CALL_OF("MPIX_{name}"), first); }}'


def link_names(routines: list[Routine]) -> Iterator[tuple[str, list[str]]]:
    """Each form, with the names that MPICH has for it."""
    names = [function.name for function in functions(routines)] + DEFINED_EXTENSIONS
    for name in names + [f"MPIX_{name}" for name in MISSING_EXTENSIONS]:
        yield PREFIX + name, [name, f"P{name}"]
    for name, standard in RENAMED_EXTENSIONS.items():
        yield PREFIX + standard, [name, f"P{name}"]


def jumps_source(forms: Iterable[tuple[str, list[str]]]) -> Iterator[str]:
    yield NOTICE + '#include "bindings/mpich/libraries/jump.inc"'
    for form, names in forms:
        yield from (f"NAME({name})" for name in names)
        yield f"JUMP({form})"
        yield from (f"END({name})" for name in names)
