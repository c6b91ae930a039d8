"""Each rank passes its number to the right. But all receive first, so none ever sends.

    mpiexec -n 2 python3 ring.py

The cure is one call that does both: world.sendrecv(value, dest=right, source=left).
"""

from mpi4py import MPI


def shift(world: MPI.Comm, value: int) -> int:
    left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    received: int = world.recv(source=left)
    world.send(value, dest=right)
    return received


if __name__ == "__main__":
    rank = MPI.COMM_WORLD.rank
    print(f"rank {rank} got {shift(MPI.COMM_WORLD, rank)}")
