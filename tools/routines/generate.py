"""Writes what follows from the list of MPI's routines. Run it from the root of the tree.

    generate.py header            rewrites the prototypes in include/mpi.h
    generate.py c FOLDER          writes the C forms, unless mpi.h disagrees with the list
    generate.py fortran FOLDER    writes Fortran's forms, mpif.h and what the modules include
    generate.py mpich FOLDER      writes the forms of MPICH's binary interface, and their names
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

import c_forms
import fortran_constants
import fortran_forms
import fortran_interfaces
import mpich_forms
import mpich_fortran
from routines import ListError, Routine, read_routines

HEADER = Path("include/mpi.h")
FIRST_LINE = "/* clang-format off */\n"
LAST_LINE = "/* clang-format on */\n"


def text_of(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def current_header(routines: list[Routine]) -> str:
    before, _, rest = HEADER.read_text(encoding="utf-8").partition(FIRST_LINE)
    after = rest.partition(LAST_LINE)[2]
    return before + FIRST_LINE + text_of(c_forms.public_prototypes(routines)) + LAST_LINE + after


def write_files(folder: Path, files: dict[str, Iterable[str]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / name).write_text(text_of(lines), encoding="utf-8")


def write_c(routines: list[Routine], folder: Path) -> None:
    if HEADER.read_text(encoding="utf-8") != current_header(routines):
        raise ListError(f"{HEADER} disagrees with mpi/routines: run make headers")
    files: dict[str, Iterable[str]] = {
        "mpi_bodies.h": c_forms.bodies_header(routines),
        "mpi_large_forms.c": c_forms.large_forms_source(routines),
    }
    write_files(folder, files)


def write_fortran(routines: list[Routine], folder: Path) -> None:
    constants = fortran_constants.read_constants(HEADER.read_text(encoding="utf-8"))
    forms = [form for routine in routines for form in fortran_interfaces.forms_of(routine)]
    shared = list(fortran_constants.shared_constants(constants))
    files: dict[str, Iterable[str]] = {
        "fortran_forms.c": fortran_forms.forms_source(forms),
        "mpif.h": [
            "! MPI for Fortran, as shmemu provides it. Generated from mpi.h.",
            *shared,
            *fortran_constants.integer_constants(constants, takes_sections=False),
            *fortran_interfaces.function_types(forms),
        ],
        "shared_constants.inc": shared,
        "handle_types.inc": fortran_interfaces.handle_types(),
        "mpi_constants.inc": fortran_constants.integer_constants(constants, takes_sections=True),
        "mpi_routines.inc": fortran_interfaces.mpi_routines(forms),
        "fts_routines.inc": fortran_interfaces.fts_routines(forms),
        "fts_names.inc": fortran_interfaces.fts_names(forms),
        "f08_constants.inc": fortran_constants.f08_constants(constants),
        "f08_routines.inc": fortran_interfaces.f08_routines(forms),
    }
    write_files(folder, files)


def write_mpich(routines: list[Routine], folder: Path) -> None:
    forms = list(mpich_fortran.forms_of(routines))
    names = [*mpich_forms.link_names(routines), *mpich_fortran.link_names(forms)]
    files: dict[str, Iterable[str]] = {
        "mpich_fortran.c": mpich_fortran.forms_source(forms),
        "mpich_forms.c": mpich_forms.forms_source(routines),
        "mpich_jumps.S": mpich_forms.jumps_source(names),
    }
    write_files(folder, files)


def main() -> int:
    parser = argparse.ArgumentParser(description="Writes what follows from MPI's routines.")
    parser.add_argument("what", choices=["header", "c", "fortran", "mpich"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    arguments = parser.parse_args()
    try:
        routines = read_routines(Path("mpi/routines"))
        if arguments.what == "header":
            HEADER.write_text(current_header(routines), encoding="utf-8")
        elif arguments.what == "c":
            write_c(routines, arguments.folder)
        elif arguments.what == "mpich":
            write_mpich(routines, arguments.folder)
        else:
            write_fortran(routines, arguments.folder)
    except ListError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
