"""Fortran's constants, from the definitions in mpi.h. The lines suit fixed and free form."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kinds import KINDS, Sort

HANDLE_TYPES = [kind.c_type for kind in KINDS.values() if kind.sort == Sort.HANDLE]

DEFINITION = re.compile(r"^#define (MPI_\w+) (.+)", re.MULTILINE)
VALUE = re.compile(r"\(?(?:\((?P<type>\w+)(?P<star> \*+)?\))?\(?(?P<number>-?\d\w*)\)*")

OWN_INTEGERS = {
    "MPI_ADDRESS_KIND": 8,
    "MPI_COUNT_KIND": 8,
    "MPI_OFFSET_KIND": 8,
    "MPI_INTEGER_KIND": 4,
    "MPI_STATUS_SIZE": 8,
    "MPI_SOURCE": 1,
    "MPI_TAG": 2,
    "MPI_ERROR": 3,
    # Removed in MPI 3.0. Older programs compare with them, and no datatype has them.
    "MPI_COMBINER_HVECTOR_INTEGER": 181,
    "MPI_COMBINER_HINDEXED_INTEGER": 182,
    "MPI_COMBINER_STRUCT_INTEGER": 183,
}

# One common block, in the order of bindings/fortran/sentinels.h: each name, its type and its shape.
SENTINELS = [
    ("MPI_BOTTOM", "INTEGER(4)", ""),
    ("MPI_IN_PLACE", "INTEGER(4)", ""),
    ("MPI_BUFFER_AUTOMATIC", "INTEGER(4)", ""),
    ("MPI_UNWEIGHTED", "INTEGER(4)", "(1)"),
    ("MPI_WEIGHTS_EMPTY", "INTEGER(4)", "(1)"),
    ("MPI_ERRCODES_IGNORE", "INTEGER(4)", "(1)"),
    ("MPI_STATUS_IGNORE", "INTEGER(4)", "(8)"),
    ("MPI_STATUSES_IGNORE", "INTEGER(4)", "(8,1)"),
    ("MPI_ARGV_NULL", "CHARACTER(4)", "(1)"),
    ("MPI_ARGVS_NULL", "CHARACTER(4)", "(1,1)"),
]
F08_SENTINELS = {
    "MPI_STATUS_IGNORE": ("type(MPI_Status)", ""),
    "MPI_STATUSES_IGNORE": ("type(MPI_Status)", "(1)"),
}

# The predefined callbacks of MPI-1, which mpi_f08 does not have.
MPI1_CALLBACKS = {"MPI_Copy_function", "MPI_Delete_function"}


class Constant(NamedTuple):
    name: str
    c_type: str  # of a callback, without its star
    value: int

    @property
    def is_handle(self) -> bool:
        return self.c_type in HANDLE_TYPES

    @property
    def is_callback(self) -> bool:
        return "_function" in self.c_type


def read_constants(header: str) -> list[Constant]:
    """Without the addresses, which are sentinels, and without what is no number."""
    constants: dict[str, Constant] = {}
    for name, text in DEFINITION.findall(header):
        text = text.partition("/*")[0].strip()
        match = VALUE.fullmatch(text)
        if text in constants:
            constants[name] = constants[text]._replace(name=name)
        elif match and not name.startswith("MPI_T_"):
            constant = Constant(name, match["type"] or "int", int(match["number"], 0))
            # Fortran's strings have no final null.
            constant = constant._replace(value=constant.value - name.startswith("MPI_MAX_"))
            if constant.is_callback or not match["star"]:
                constants[name] = constant
    return list(constants.values())


def statement(text: str) -> str:
    assert len(text) <= 72 - 6, f"too long for fixed form: {text}"
    return " " * 6 + text


def parameter(declared_type: str, name: str, value: object) -> Iterator[str]:
    yield statement(f"{declared_type} {name}")
    yield statement(f"PARAMETER ({name}={value})")


def shared_constants(constants: list[Constant]) -> Iterator[str]:
    for name, value in OWN_INTEGERS.items():
        yield from parameter("INTEGER(4)", name, value)
    for constant in constants:
        if not constant.is_handle and not constant.is_callback:
            declared_type = "INTEGER(4)" if constant.c_type == "int" else "INTEGER(8)"
            yield from parameter(declared_type, constant.name, constant.value)


def features(takes_sections: bool) -> Iterator[str]:
    for name in "MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING":
        yield from parameter("LOGICAL(4)", name, ".TRUE." if takes_sections else ".FALSE.")


def sentinels(own_types: dict[str, tuple[str, str]]) -> Iterator[str]:
    for name, *usual in SENTINELS:
        declared_type, shape = own_types.get(name, usual)
        yield statement(f"{declared_type} {name}{shape}")
        yield statement(f"COMMON /SHMEMU_SENTINELS/ {name}")


def integer_constants(constants: list[Constant], takes_sections: bool) -> Iterator[str]:
    """For mpif.h and the mpi module, where a handle is an integer."""
    for constant in constants:
        if constant.is_handle:
            yield from parameter("INTEGER(4)", constant.name, constant.value)
        elif constant.is_callback and not constant.c_type.endswith("_c"):
            yield statement(f"EXTERNAL {constant.name}")
    yield from features(takes_sections)
    yield from sentinels({})


def f08_constants(constants: list[Constant]) -> Iterator[str]:
    for constant in constants:
        name, c_type, value = constant
        if constant.is_handle:
            yield f"type({c_type}), parameter :: {name} = {c_type}({value})"
        elif constant.is_callback and c_type not in MPI1_CALLBACKS:
            yield f"procedure({c_type}) :: {name}"
    yield from features(True)
    yield from sentinels(F08_SENTINELS)
