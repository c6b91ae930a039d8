"""A valid program with most kinds of call, whose wildcards match in any order."""
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
right, left = (rank + 1) % size, (rank - 1) % size

assert world.bcast({"a": 1} if rank == 0 else None) == {"a": 1}
own, other = np.full(1000, rank, "d"), np.empty(1000)
MPI.Request.Waitall([world.Isend(own, right, 1), world.Irecv(other, left, 1)])
world.Allreduce(MPI.IN_PLACE, other)

window = MPI.Win.Allocate(8, 8, comm=world)
counter = np.frombuffer(window, "d")
counter[:] = 0
one = np.ones(1)
window.Fence()
window.Accumulate(one, 0)
window.Fence()
count = int(counter[0])
window.Free()

if rank:
    world.send(rank, 0)
else:
    print(int(other[0]), count, sum(world.recv() for _ in range(size - 1)))
