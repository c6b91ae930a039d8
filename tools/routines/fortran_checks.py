"""The statements with which a Fortran form finds what the compiler has done to its arguments.

bindings/fortran/kinds.h and copies.h say what that is.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from fortran_interfaces import Form, keeps_buffers, type_and_shape
from kinds import Sort
from routines import Parameter


def marked_name(parameter: Parameter, form: Form) -> str:
    declared_type, shape = type_and_shape(parameter, form)
    if declared_type not in ("integer", "logical"):
        return parameter.name
    return ("=" if parameter.is_written else "*" * bool(shape)) + parameter.name


def following(buffer: Parameter, form: Form, kind: str) -> list[Parameter]:
    later = form.parameters[form.parameters.index(buffer) + 1 :]
    return [each for each in later if each.kind.name == kind]


def count_of(buffer: Parameter, form: Form) -> Parameter | None:
    """None unless a single count comes before its datatype."""
    later = form.parameters[form.parameters.index(buffer) + 1 :]
    between = takewhile(lambda each: each.kind.name != "datatype", later)
    return next((each for each in between if each.kind.name == "count" and not each.is_array), None)


def if_used(buffer: Parameter, form: Form, values: dict[str, str], statement: str) -> str:
    """Anything may be passed for a buffer that the call does not touch."""
    count, peers = count_of(buffer, form), following(buffer, form, "rank")
    conditions = [f"{values[count.name]} > 0"] if count else []
    if "root" in values and buffer.kind.name == "data":
        is_roots = buffer.is_written != ("scatter" in form.called.lower())
        conditions.append(f"uses_buffer({values['comm']}, {values['root']}, {int(is_roots)})")
    elif peers:
        has_both = "sendrecv_replace" in form.called.lower()
        tests = [f"{values[each.name]} != MPI_PROC_NULL" for each in peers[: 1 + has_both]]
        conditions.append(f"({' || '.join(tests)})")
    return f"if ({' && '.join(conditions)}) {{ {statement} }}" if conditions else statement


def typed_buffer(buffer: Parameter, form: Form, values: dict[str, str]) -> str | None:
    """None unless one datatype describes it."""
    datatypes, count = following(buffer, form, "datatype"), count_of(buffer, form)
    is_packed = buffer.kind.name == "data" and "pack" in form.called.lower()
    if not datatypes or datatypes[0].is_array or is_packed:
        return None
    fields = [
        str(form.parameters.index(buffer)),
        str(form.parameters.index(datatypes[0])),
        values[count.name] if count else "1",
        values[datatypes[0].name],
        str(int(buffer.is_written)),
        str(int("op" in values)),
    ]
    return f"(struct typed_buffer){{{', '.join(fields)}}}"


def kind_checks(form: Form, values: dict[str, str]) -> Iterator[str]:
    """`values` has the body's arguments. Forms without a buffer stay alike, to share a function."""
    plain = form._replace(is_f08=False)
    names = [marked_name(each, plain) for each in form.parameters] + ["=ierror"] * form.has_error
    arguments = f'binding.call, "{" ".join(names)}"'
    checks = []
    if not form.has_descriptors:
        checks.append(f"judge_integer_kinds({arguments});")
    if form.routine.result and form.routine.result.name == "double":
        checks.append("judge_result_kind(binding.call);")
    for each in form.parameters:
        buffer = typed_buffer(each, form, values) if each.kind.sort == Sort.CHOICE else None
        if buffer:
            checks.append(if_used(each, form, values, f"judge_buffer_kind({arguments}, {buffer});"))
    if checks:
        yield f"if (kinds_may_differ()) {{ {' '.join(checks)} }}"


def kept_buffers(form: Form, values: dict[str, str], request: str) -> list[str]:
    """With a descriptor too, since the copy may have been made for the caller."""
    takes_address = form.routine.name in ("MPI_Get_address", "MPI_Address", "MPI_Free_mem")
    if not keeps_buffers(form.routine) or takes_address or "detach" in form.called:
        return []
    note = "note_kept_buffer((struct kept_buffer){{{}, binding.call, {}, {:d}}});"
    return [
        if_used(each, form, values, note.format(each.name, request, each.is_written))
        for each in form.parameters
        if each.kind.sort == Sort.CHOICE
    ]
