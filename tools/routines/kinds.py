"""The kinds of parameter that mpi/routines/*.list may name, and what each is in C.

A kind says what a value means, and not only its type: a binding must turn a rank or a lock type
into its own constants, and leave any other int alone.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Sort(Enum):
    """Kinds of one sort are passed in the same way."""

    NUMBER = auto()
    FLAG = auto()
    HANDLE = auto()
    STATUS = auto()
    CHOICE = auto()  # a buffer of any type
    STRING = auto()
    POINTER = auto()  # void * in C, even as a result
    CALLBACK = auto()
    C_ONLY = auto()


class Kind(NamedTuple):
    name: str
    sort: Sort
    c_type: str
    large_type: str | None = None  # in the large-count form, if that differs


def ints(*names: str) -> list[Kind]:
    return [Kind(name, Sort.NUMBER, "int") for name in names]


HANDLES = "comm datatype errhandler file group info message op request session win".split()

KINDS = {
    kind.name: kind
    for kind in [
        # A routine with one of these three has a large-count form.
        Kind("count", Sort.NUMBER, "int", "MPI_Count"),
        Kind("displacement", Sort.NUMBER, "int", "MPI_Aint"),
        Kind("bytes", Sort.NUMBER, "MPI_Aint", "MPI_Count"),
        # These have one width in every form. MPI-1's addresses are default integers in Fortran.
        Kind("large_count", Sort.NUMBER, "MPI_Count"),
        Kind("address", Sort.NUMBER, "MPI_Aint"),
        Kind("mpi1_address", Sort.NUMBER, "MPI_Aint"),
        Kind("offset", Sort.NUMBER, "MPI_Offset"),
        Kind("view_displacement", Sort.NUMBER, "MPI_Offset"),  # or MPI_DISPLACEMENT_CURRENT
        Kind("double", Sort.NUMBER, "double"),
        *ints("int"),
        # Ints that may be one of the standard's named constants.
        *ints("rank", "tag", "color", "error", "keyval", "thread_level", "comparison", "topology"),
        *ints("split_type", "lock_type", "assertion", "amode", "whence", "combiner", "typeclass"),
        *ints("order", "distribution", "darg"),
        *ints("index"),  # into an array of requests, so from 1 in Fortran
        *ints("range"),  # three ints: first, last and stride
        *ints("weight"),  # an array, or MPI_UNWEIGHTED or MPI_WEIGHTS_EMPTY
        *ints("errcode"),  # an array, or MPI_ERRCODES_IGNORE
        *ints("string_size"),  # of a string's buffer, which in C counts the final null
        Kind("flag", Sort.FLAG, "int"),
        *[Kind(name, Sort.HANDLE, f"MPI_{name.capitalize()}") for name in HANDLES],
        Kind("status", Sort.STATUS, "MPI_Status"),
        Kind("buffer", Sort.CHOICE, "void"),  # just what the next two say: a count and a datatype
        Kind("data", Sort.CHOICE, "void"),  # any other that the operation reads or writes
        Kind("memory", Sort.CHOICE, "void"),  # its address matters, so a copy will not do
        Kind("string", Sort.STRING, "char"),
        Kind("strings", Sort.STRING, "char *"),  # with a length, or else ended by a null
        Kind("string_lists", Sort.STRING, "char **"),
        Kind("pointer", Sort.POINTER, "void"),  # to memory that the routine gives
        Kind("detached", Sort.POINTER, "void"),  # the same, which only C and mpi_f08 can take
        Kind("attribute", Sort.POINTER, "void"),  # or a callback's extra state
        Kind("mpi1_attribute", Sort.POINTER, "void"),
    ]
}


def kind_named(name: str) -> Kind | None:
    """A callback's kind is its C type. So is any in quotes, which other bindings leave out."""
    if name.startswith('"'):
        return Kind(name, Sort.C_ONLY, name.strip('"'))
    if name.startswith("MPI_") and name.endswith(("_function", "_function_c")):
        return Kind(name, Sort.CALLBACK, name)
    return KINDS.get(name)
