"""The statements with which a Fortran form finds what the compiler has done to its arguments.

bindings/fortran/kinds.h and copies.h say what that is.
"""

from __future__ import annotations

from collections.abc import Iterator

from fortran_interfaces import Form, keeps_buffers, type_and_shape
from kinds import Sort
from routines import Parameter


def marked_name(parameter: Parameter, form: Form) -> str:
    declared_type, shape = type_and_shape(parameter, form)
    if declared_type not in ("integer", "logical"):
        return parameter.name
    return ("=" if parameter.is_written else "*" * bool(shape)) + parameter.name


def typed_buffer(buffer: Parameter, form: Form, values: dict[str, str]) -> str | None:
    """None unless one datatype describes it."""
    position = form.parameters.index(buffer)
    following = form.parameters[position + 1 :]
    datatype = next((each for each in following if each.kind.name == "datatype"), None)
    is_packed = buffer.kind.name == "data" and "pack" in form.called.lower()
    if not datatype or datatype.is_array or is_packed:
        return None
    between = following[: following.index(datatype)]
    counts = [each for each in between if each.kind.name == "count" and not each.is_array]
    fields = [
        str(position),
        values[counts[0].name] if counts else "1",
        values[datatype.name],
        str(int(buffer.is_written)),
        str(int("op" in values)),
    ]
    if "root" in values and buffer.kind.name == "data":
        is_roots = buffer.is_written != ("scatter" in form.called.lower())
        fields += [values["comm"], values["root"], str(int(is_roots))]
    else:
        fields += ["NULL", "0", "0"]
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
            checks.append(f"judge_buffer_kind({arguments}, {buffer});")
    if checks:
        yield f"if (kinds_may_differ()) {{ {' '.join(checks)} }}"


def kept_buffers(form: Form, request: str) -> list[str]:
    """With a descriptor too, since the copy may have been made for the caller."""
    takes_address = form.routine.name in ("MPI_Get_address", "MPI_Address", "MPI_Free_mem")
    if not keeps_buffers(form.routine) or takes_address or "detach" in form.called:
        return []
    return [
        f"note_kept_buffer((struct kept_buffer){{{each.name}, binding.call, {request}, "
        f"{int(each.is_written)}}});"
        for each in form.parameters
        if each.kind.sort == Sort.CHOICE
    ]
