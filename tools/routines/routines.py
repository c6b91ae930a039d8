"""Reads the list of MPI's routines. mpi/routines/README.md describes its format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kinds import Kind, Sort, kind_named

MARKS = {"c_only", "mpi1", "variadic"}

ROUTINE = re.compile(r"(MPI_\w+)\((.*)\)(?: -> (\S+))?((?: \w+)*)")
PARAMETER = re.compile(r'(?:(out|inout) )?(\w+|"[^"]+")(?: (\w+))?(?:\[(\w*)\])?')

# The lengths that a communicator gives: its (remote) size, and its topology's two degrees.
COMM_LENGTHS = {"peers", "indegree", "outdegree"}


class ListError(Exception):
    pass


class Parameter(NamedTuple):
    direction: str  # in, out or inout
    kind: Kind
    name: str
    length: str | None  # of an array or a string's buffer; empty if no binding needs it

    @property
    def is_array(self) -> bool:
        return self.length is not None and self.kind.name != "string"

    @property
    def is_read(self) -> bool:
        return self.direction != "out"

    @property
    def is_written(self) -> bool:
        return self.direction != "in"


class Routine(NamedTuple):
    name: str
    parameters: list[Parameter]
    result: Kind | None  # if it is not an error code
    marks: frozenset[str]
    topic: str

    @property
    def has_large_form(self) -> bool:
        return "mpi1" not in self.marks and any(each.kind.large_type for each in self.parameters)


def parse_kind(name: str) -> Kind:
    kind = kind_named(name)
    if not kind:
        raise ListError(f"tools/routines/kinds.py has no kind '{name}'")
    return kind


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match:
        raise ListError(f"'{text}' is not of the form '[out|inout] KIND [NAME][[LENGTH]]'")
    direction, kind, name, length = match.groups()
    return Parameter(direction or "in", parse_kind(kind), name or kind, length)


def needs_length(parameter: Parameter) -> bool:
    if parameter.kind.name == "string":
        return parameter.is_written
    return parameter.is_array and parameter.kind.sort in (Sort.HANDLE, Sort.STATUS)


def check_parameters(parameters: list[Parameter]) -> None:
    names = {each.name for each in parameters}
    for place, each in enumerate(parameters):
        following = [other.kind.name for other in parameters[place + 1 : place + 3]]
        if each.kind.name == "buffer" and following != ["count", "datatype"]:
            raise ListError(f"no count and datatype follow {each.name}, so it is data or memory")
        if each.kind.large_type and each.is_array and each.is_written:
            raise ListError(f"{each.name} is an array of results: list the two forms separately")
        if not each.length and needs_length(each):
            raise ListError(f"{each.name} needs a length")
        if each.length and each.length not in names | COMM_LENGTHS and not each.length.isupper():
            raise ListError(f"the length of {each.name} is neither a parameter nor a constant")


def parse_routine(text: str, topic: str) -> Routine:
    match = ROUTINE.fullmatch(text)
    if not match:
        raise ListError("this is not of the form 'MPI_Name(PARAMETERS) [-> KIND] [MARKS]'")
    name, listed, result, marked = match.groups()
    parameters = [parse_parameter(each.strip()) for each in listed.split(",") if listed]
    check_parameters(parameters)
    marks = frozenset(marked.split())
    if marks - MARKS:
        raise ListError(f"the only marks are {', '.join(sorted(MARKS))}")
    return Routine(name, parameters, parse_kind(result) if result else None, marks, topic)


def read_chapter(path: Path) -> Iterator[Routine]:
    topic = path.stem
    text = path.read_text(encoding="utf-8")
    for entry in re.finditer(r"^\S.*(?:\n +\S.*)*", text, re.MULTILINE):
        line = " ".join(entry[0].split())
        try:
            if line.startswith("== "):
                topic = line[3:]
            elif not line.startswith("#"):
                yield parse_routine(line, topic)
        except ListError as error:
            number = text.count("\n", 0, entry.start()) + 1
            raise ListError(f"{path}:{number}: {error}") from None


def read_routines(folder: Path) -> list[Routine]:
    routines: dict[str, Routine] = {}
    for path in sorted(folder.glob("*.list")):
        for routine in read_chapter(path):
            if routines.setdefault(routine.name, routine) is not routine:
                raise ListError(f"{path}: {routine.name} is listed twice")
    return list(routines.values())
