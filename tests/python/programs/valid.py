"""Correct uses of mpi4py, which leave their objects to the garbage collector."""

import sys
import threading

import numpy as np
from mpi4py import MPI
from mpi4py.util.sync import Mutex

world = MPI.COMM_WORLD
left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size


def exchange(tag):
    for size in range(0, 2000, 200):
        assert world.sendrecv([tag] * size, right, tag, None, left, tag) == [tag] * size
        sent, received = np.full(size, world.rank), np.full(size, -1)
        MPI.Request.Waitall([world.Irecv(received, left, tag), world.Isend(sent, right, tag)])
        assert (received == left).all()


threads = [threading.Thread(target=exchange, args=[tag]) for tag in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

world.Sendrecv(np.zeros(2, "i8"), right, 0, [np.zeros(2, "i8"), MPI.INT64_T], left)
world.Sendrecv(b"text", right, 0, [bytearray(4), MPI.BYTE], left)
assert world.Dup().allgather(world.rank) == list(range(world.size))
assert world.Split(0).allreduce(1) == world.size
pair = MPI.DOUBLE.Create_contiguous(2).Commit()
world.Bcast([np.zeros(2), pair])

window = MPI.Win.Allocate(8, comm=world)
window.Fence()
window.Put(np.ones(1), right)
window.Fence()
assert np.frombuffer(window.tomemory())[0] == 1

mutex = Mutex(comm=world, recursive=True)
for _ in range(30):
    with mutex, mutex:
        assert mutex.count() == 2

file = MPI.File.Open(world, sys.argv[1], MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(8 * world.rank, np.ones(1))
file.Close()
try:
    MPI.File.Delete(sys.argv[1] + "/within")
except MPI.Exception:
    pass
