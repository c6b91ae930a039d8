"""Integrates 4 / (1 + x * x) from 0 to 1, with every size-th strip on each rank.

    mpiexec -n 4 python3 pi.py
"""

from mpi4py import MPI

STRIPS = 100_000


def area_of(strips: range) -> float:
    return sum(4 / (1 + ((strip + 0.5) / STRIPS) ** 2) for strip in strips) / STRIPS


def main() -> None:
    world = MPI.COMM_WORLD
    pi = world.reduce(area_of(range(world.rank, STRIPS, world.size)), root=0)
    if world.rank == 0:
        print(f"pi is {pi:.8f}, from {world.size} ranks")


if __name__ == "__main__":
    main()
