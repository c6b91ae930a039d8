#!/usr/bin/env python3
"""Times shmemu beside a peer and beside the machine's limit, and holds both against targets.tsv.

usage: compare.py BIN-DIR [--runs N] [SUITE ...]

Each time and each ratio is the median of N runs, 3 unless told. What is compared runs in turn, so
that a slow spell of the machine falls on both. The status is 1 if a target is missed.
"""
import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from predict import accuracy

HERE = Path(__file__).resolve().parent
# Shared memory and loopback only. Without "^patcher", Open MPI 4.1.4 crashes as it exits.
PEER_ENV = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_memory": "^patcher",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "sm,self",
}
PEER_TIMEOUT = ["timeout", "-k", "5", "300"]
LAUNCHES = 51
SCHEDULES = 2520  # of explore.c, when each of 4 PEs draws 2 tickets

PYTHON_START = "from mpi4py import MPI; world = MPI.COMM_WORLD; world.Barrier()"
PYTHON_JOBS = {
    "start": PYTHON_START,
    "start_numpy": f"import numpy; {PYTHON_START}",
    # It holds the interpreter's lock throughout, so ranks that shared one would take turns.
    "compute": f"{PYTHON_START}; sum(n * n % 7 for n in range(10_000_000))",
}

Command = list[str | Path]


@dataclass
class Sample:
    """Nanoseconds, and shmemu's time over the limit's."""
    own: float
    peer: float | None = None
    limit: float | None = None
    over_limit: float | None = None


Samples = dict[str, Sample]


def run(command: Command) -> str:
    return subprocess.run(command, env=os.environ | PEER_ENV, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, text=True, check=True).stdout


def nanoseconds(command: Command, environment: dict[str, str] | None = None) -> float:
    """Spawns it directly, since what `subprocess` adds would flatter a ratio of short times."""
    variables = os.environb | {name.encode(): value.encode()
                               for name, value in (environment or {}).items()}
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    words = [str(word) for word in command]
    start = time.perf_counter_ns()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, variables, file_actions=quiet), 0)
    taken = time.perf_counter_ns() - start
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return taken


class Library:
    """One implementation: its compiler wrapper and its launcher."""

    def __init__(self, compiler: str | Path, launcher: Command):
        self.compiler, self.launcher = compiler, launcher
        self.folder = tempfile.TemporaryDirectory()

    def build(self, source: str) -> Path:
        program = Path(self.folder.name, source)
        if not program.exists():
            run([self.compiler, "-O2", HERE / f"{source}.c", "-o", program])
        return program

    def command(self, source: str, pes: int, *flags: str) -> Command:
        return [*self.launcher, *flags, "-np", str(pes), self.build(source)]

    def figures(self, source: str, pes: int, *arguments: str) -> dict[str, list[float]]:
        lines = run([*self.command(source, pes), *arguments]).splitlines()
        return {row: list(map(float, numbers)) for row, *numbers in map(str.split, lines)}


class Suites:
    """Each suite makes one run of some rows on so many PEs."""

    def __init__(self, bin_dir: Path):
        self.bin_dir = bin_dir
        self.own_shmem = Library(bin_dir / "oshcc", [bin_dir / "oshrun"])
        self.own_mpi = Library(bin_dir / "mpicc", [bin_dir / "mpiexec"])
        self.open_shmem = Library("shmemcc", [*PEER_TIMEOUT, "shmemrun"])
        self.open_mpi = Library("mpicc.openmpi", [*PEER_TIMEOUT, "mpirun.openmpi"])
        self.mpich = Library("mpicc.mpich", [*PEER_TIMEOUT, "mpiexec.mpich", "-hosts", "127.0.0.1"])
        self.plain_c = Library("cc", [])

    @staticmethod
    def calls(own: Library, peer: Library, source: str, pes: int, rows: list[str]) -> Samples:
        ours, theirs = own.figures(source, pes, "--limits", *rows), peer.figures(source, pes, *rows)
        return {row: Sample(ours[row][0], theirs[row][0], *ours[row][1:]) for row in rows}

    def shmem(self, pes: int, rows: list[str]) -> Samples:
        return self.calls(self.own_shmem, self.open_shmem, "shmem_bench", pes, rows)

    def mpi(self, pes: int, rows: list[str]) -> Samples:
        return self.calls(self.own_mpi, self.open_mpi, "mpi_bench", pes, rows)

    def files(self, pes: int, rows: list[str]) -> Samples:
        ours, theirs = (library.figures("files_bench", pes, *rows)
                        for library in (self.own_mpi, self.mpich))
        return {row: Sample(ours[row][0], theirs[row][0]) for row in rows}

    def programs(self, pes: int, rows: list[str]) -> Samples:
        return {row: Sample(self.own_shmem.figures(row, pes)[row][0],
                            self.open_shmem.figures(row, pes)[row][0]) for row in rows}

    def bare_launch(self, pes: int) -> float:
        return nanoseconds([self.plain_c.build("bare_launch"), str(pes)])

    def launch(self, pes: int, rows: list[str]) -> Samples:
        peer = nanoseconds(self.open_shmem.command("launch", pes), PEER_ENV)
        samples = {}
        for row in rows:
            command = self.own_shmem.command("launch", pes, *["--check"] * (row == "checked_job"))
            pairs = [(nanoseconds(command), self.bare_launch(pes)) for _ in range(LAUNCHES)]
            own, limit = (statistics.median(times) for times in zip(*pairs))
            samples[row] = Sample(own, peer, limit, statistics.median(a / b for a, b in pairs))
        return samples

    def explore(self, pes: int, rows: list[str]) -> Samples:
        """The limit is one bare launch for each schedule."""
        command = [*self.own_shmem.command("explore", pes, "--explore"), "2"]
        own = nanoseconds(command) / SCHEDULES
        limit = statistics.median(self.bare_launch(pes) for _ in range(LAUNCHES))
        return {rows[0]: Sample(own, None, limit, own / limit)}

    def python(self, pes: int, rows: list[str]) -> Samples:
        """Whole jobs, with conda-forge's Python, mpi4py and MPICH."""
        conda = self.bin_dir.parent / "conda/bin"
        variables = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm", "PYTHONDONTWRITEBYTECODE": ""}
        samples = {}
        for row in rows:
            job: Command = [conda / "python", "-c", PYTHON_JOBS[row]]
            own, peer = (nanoseconds([*PEER_TIMEOUT, folder / "mpiexec", "-n", str(pes), *job],
                                     variables) for folder in (self.bin_dir, conda))
            samples[row] = Sample(own, peer)
        return samples

    def predict(self, pes: int, rows: list[str]) -> Samples:
        """In CPU time."""
        with tempfile.TemporaryDirectory() as folder:
            peer, *own = accuracy.Benchmark(self.bin_dir, 1, Path(folder)).costs(pes)
        return {row: Sample(1e9 * seconds, 1e9 * peer) for row, seconds in zip(rows, own)}


def duration(time_taken: float | None) -> str:
    if time_taken is None:
        return ""
    for unit in "ns", "µs", "ms":
        if time_taken < 999.5:
            return f"{time_taken:.3g} {unit}"
        time_taken /= 1000
    return f"{time_taken:.3g} s"


def median(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def print_row(*cells: object) -> None:
    print("{:<9}{:<15}{:>4}{:>10}{:>10}{:>12}{:>10}{:>12}".format(*cells), flush=True)


def judge(target: dict[str, str], samples: list[Sample]) -> bool:
    """Prints the row, and tells whether it meets its targets."""
    ahead = median([sample.peer and sample.peer / sample.own for sample in samples])
    over = median([sample.over_limit for sample in samples])
    is_ahead = ahead is None or ahead >= float(target["least_ahead_of_peer"])
    is_near = over is None or over <= float(target["most_over_limit"])
    print_row(target["suite"], target["row"], target["pes"],
              duration(median([sample.own for sample in samples])),
              duration(median([sample.peer for sample in samples])),
              f"{ahead:.3g}{'' if is_ahead else ' MISS'}" if ahead else "",
              duration(median([sample.limit for sample in samples])),
              f"{over:.2f}{'' if is_near else ' MISS'}" if over else "")
    return is_ahead and is_near


def main() -> int:
    with open(HERE / "targets.tsv") as table:
        targets = list(csv.DictReader(table, delimiter="\t"))
    names = list(dict.fromkeys(target["suite"] for target in targets))
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("suites", nargs="*")
    arguments = parser.parse_intermixed_args()
    if not set(arguments.suites) <= set(names):
        parser.error(f"the suites are {', '.join(names)}")

    suites = Suites(arguments.bin_dir.resolve())
    verdicts = []
    print_row("suite", "row", "PEs", "shmemu", "peer", "ahead", "limit", "over")
    for name, pes in dict.fromkeys((target["suite"], target["pes"]) for target in targets):
        if arguments.suites and name not in arguments.suites:
            continue
        here = [target for target in targets if (target["suite"], target["pes"]) == (name, pes)]
        suite: Callable[[int, list[str]], Samples] = getattr(suites, name)
        runs = [suite(int(pes), [target["row"] for target in here]) for _ in range(arguments.runs)]
        verdicts += [judge(target, [each[target["row"]] for each in runs]) for target in here]
    print(f"{sum(verdicts)} of {len(verdicts)} rows meet their targets")
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
