"""The Fortran forms of MPICH's binary interface: ours, with MPICH's handles and constants."""

from __future__ import annotations

from collections.abc import Iterator

import fortran_forms
import fortran_interfaces
from c_forms import NOTICE, result_type
from fortran_interfaces import Form
from kinds import HANDLES, Sort
from mpich_forms import PREFIX, Translation, is_translated
from routines import Parameter, Routine

Names = Iterator[tuple[str, list[str]]]

# The procedures of MPI_SIZEOF in the mpi module, by the size that they give. Each has a twin for
# arrays. In mpi_f08 they take a descriptor.
SIZEOF = {1: "ch ch1 i1", 2: "i2", 4: "i i4 l l4 r r4", 8: "cx cx8 d i8 r8", 16: "cx16"}
F08_SIZEOF = """character logical xcomplex32 xcomplex64 xcomplex128 xint8 xint16 xint32 xint64
    xreal32 xreal64 xreal128"""


class Function(fortran_forms.Function, Translation):
    IERROR = "error_to_mpich(returned)"
    SEES_COPIES = False

    def __init__(self, form: Form) -> None:
        self.sentinels = f"&own_mpich_sentinels()[{int(form.is_f08)}]"
        self.routine = form.routine
        super().__init__(form)
        self.translate_results("f_", "&value")

    def value_of(self, name: str) -> str:
        return f"*f_{name}"

    def address(self, given: str) -> str:
        return f"sentinel_from_mpich({self.sentinels}, {given})"

    def procedure(self, given: str) -> str:
        return f"procedure_from_mpich({self.sentinels}, {given})"

    def section(self, parameter: Parameter, given: str) -> str:
        return self.address(super().section(parameter, given))

    def convert(self, parameter: Parameter) -> str:
        if parameter.kind.name == "detached" and self.form.is_f08:
            self.on_success.append(f"detached_to_fortran({self.sentinels}, f_{parameter.name});")
        if not is_translated(parameter):
            return super().convert(parameter)
        if parameter.kind.sort == Sort.STATUS:
            given = self.take("struct mpich_status", parameter)
            self.before.append(f"{given} = status_or_null({self.sentinels}, {given});")
            return self.translate(parameter, given)
        is_handle = parameter.kind.sort == Sort.HANDLE
        given = self.take("int" if is_handle else parameter.kind.c_type, parameter)
        is_value = not parameter.is_array and not parameter.is_written
        if is_value and parameter.kind.name == "keyval":
            return self.translate(parameter, f"keyval_in_mpich_c(*{given})")
        return self.translate(parameter, "*" * is_value + given)


def forms_of(routines: list[Routine]) -> Iterator[Form]:
    """Its mpi module takes no descriptors."""
    for routine in routines:
        forms = list(fortran_interfaces.forms_of(routine))
        yield from (form for form in forms if form.is_f08 or not form.has_descriptors)


def forms_source(forms: list[Form]) -> Iterator[str]:
    yield NOTICE + '#include "bindings/mpich/fortran.h"\n' + fortran_forms.PREAMBLE
    first_with: dict[str, str] = {}
    for form in forms:
        name, text = f"{PREFIX}{form.name.lower()}_", Function(form).text()
        if first_with.setdefault(text, name) != name:
            yield from fortran_forms.aliases(first_with[text], [name])
        else:
            yield f"{result_type(form.routine) if form.routine.result else 'void'} {name}{text}"
    for size in SIZEOF:
        yield f"void {PREFIX}sizeof_{size}(const void *variable, int *size, int *ierror)"
        yield f"{{ *size = {size}; *ierror = MPI_SUCCESS; }}"


def form_names(form: Form) -> list[str]:
    names = [form.name]
    if form.called.endswith("_c"):  # as MPICH 4.0 spells it
        names.append(f"{form.called[:-2]}{form.name[len(form.called):]}_large")
    if not form.is_f08 and any(each.kind.name == "pointer" for each in form.parameters):
        names.append(f"{form.name}_cptr")
    profiled = [f"p{name}" for name in names]
    if form.is_f08:
        profiled += [f"pmpir{name[3:]}" for name in names]
    return [f"{name.lower()}_" for name in names + profiled]


def in_module(module: str, names: list[str]) -> list[str]:
    return [f"__{module}_MOD_{name}" for name in names]


def module_procedures() -> Names:
    for operator in "eq", "neq":
        pairings = operator, f"f08_{operator}_f", f"f_{operator}_f08"
        f08 = [f"mpi_{handle}_{pairing}" for handle in HANDLES for pairing in pairings]
        names = in_module("mpi_constants", [handle + operator for handle in HANDLES])
        yield f"{PREFIX}handles_{operator}", names + in_module("mpi_f08_types", f08)
    for size, types in SIZEOF.items():
        names = [f"mpi_sizeof_{each}{twin}" for each in types.split() for twin in ("", "v")]
        yield f"{PREFIX}sizeof_{size}", in_module("mpi_sizeofs", names)
    names = [f"mpi_sizeof_{each}" for each in F08_SIZEOF.split()]
    yield "mpi_sizeof_", in_module("mpi_f08_types", names)
    names = [f"{p}mpi_status_{way}" for p in ("", "p") for way in ("f2f08", "f082f")]
    linked = [f"{name}_" for name in names]
    yield f"{PREFIX}copy_fortran_status", in_module("mpi_f08_types", names) + linked
    for holder in "comm", "type", "win":
        for what in "dup", "null_copy", "null_delete":
            name = f"mpi_{holder}_{what}_fn"
            yield f"{name}_", in_module("mpi_f08_callbacks", [name])
    yield "mpi_f_sync_reg_", ["mpi_f_sync_reg_f08ts_"]


def link_names(forms: list[Form]) -> Names:
    for form in forms:
        yield f"{PREFIX}{form.name.lower()}_", form_names(form)
    yield from module_procedures()
