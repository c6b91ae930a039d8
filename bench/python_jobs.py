"""Python jobs under shmemu and under MPICH, with the same Python and the same mpi4py.

The two take turns, and each figure is a median. Fails if a ratio is above its limit.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

START = "from mpi4py import MPI; MPI.COMM_WORLD.Barrier()"
START_WITH_NUMPY = "import numpy; " + START

# It holds the interpreter's lock throughout, so ranks that shared one would take turns.
COMPUTE = """
from mpi4py import MPI
world = MPI.COMM_WORLD
world.Barrier()
start = MPI.Wtime()
sum(n * n % 7 for n in range(5_000_000))
world.Barrier()
if world.rank == 0:
    print(MPI.Wtime() - start)
"""


def seconds(launcher: Path, ranks: int, python: Path, code: str) -> float:
    """What the job prints, or else how long it takes."""
    command = [str(launcher), "-n", str(ranks), str(python), "-c", code]
    start = time.perf_counter()
    # MPICH's ranks get sessions of their own, and Linux shares a busy machine out by session.
    printed = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, timeout=120, start_new_session=True
    ).stdout
    return float(printed) if printed else time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path, help="the folder of shmemu's mpiexec")
    parser.add_argument("conda", type=Path, help="the folder of MPICH's mpiexec and of Python")
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(UCX_TLS="self,sm", FI_PROVIDER="shm")  # MPICH needs no network here
    launchers = [arguments.ours / "mpiexec", arguments.conda / "mpiexec"]
    python = arguments.conda / "python"
    cores = min(4, len(os.sched_getaffinity(0)))
    rows = [
        ("start", 4, START, 1.0),
        ("start with NumPy", 4, START_WITH_NUMPY, 1.0),
        ("compute", 1, COMPUTE, 1.1),
        ("compute", cores, COMPUTE, 1.1),
    ]
    print(f"{'':18}{'ranks':>6}{'shmemu ms':>11}{'MPICH ms':>11}{'ratio':>7}{'limit':>7}")
    has_missed = False
    for name, ranks, code, limit in rows:
        turns = [
            [seconds(launcher, ranks, python, code) for launcher in launchers]
            for _ in range(arguments.runs + 1)
        ]
        ours, theirs = (1000 * statistics.median(times) for times in zip(*turns[1:]))
        mark = "!" if ours > limit * theirs else ""
        has_missed |= bool(mark)
        print(f"{name:18}{ranks:6}{ours:11.1f}{theirs:11.1f}{ours / theirs:7.2f}{limit:7.2f}{mark}")
    return has_missed


if __name__ == "__main__":
    sys.exit(main())
