"""Each rank does what a Python process may."""
import asyncio
import multiprocessing
import os
import signal
import subprocess
import sys
import threading


def square(number):
    return number * number


async def run_true():
    return await (await asyncio.create_subprocess_exec("true")).wait()


def main():
    import numpy as np
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    rank, size = world.rank, world.size
    right, left = (rank + 1) % size, (rank - 1) % size

    heard = []
    threads = [
        threading.Thread(
            target=lambda tag=tag: heard.append(world.sendrecv(rank, right, tag, None, left, tag))
        )
        for tag in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert heard == [left] * 3

    assert subprocess.check_output("echo $PMI_RANK $LD_PRELOAD", shell=True) == b"%d\n" % rank
    assert subprocess.run([sys.executable, "-c", "exit(3)"]).returncode == 3
    assert asyncio.run(run_true()) == 0
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(square, [rank, 2]) == [rank * rank, 4]

    if not (child := os.fork()):
        sys.exit(3)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3

    caught = []
    signal.signal(signal.SIGUSR1, lambda *_: caught.append(rank))
    os.kill(os.getpid(), signal.SIGUSR1)
    world.barrier()
    assert caught == [rank]

    matrix = np.eye(50) * (rank + 2)
    assert np.allclose(matrix @ np.linalg.inv(matrix), np.eye(50))
    assert len(set(world.allgather(id(sys)))) == size
    print("done")


if __name__ == "__main__":
    main()
