"""Each PE rolls dice, and counts them in one table on PE 0 with atomic additions.

    oshrun -np 4 python3 histogram.py
"""

import numpy as np
from shmem4py import shmem

ROLLS = 600


def main() -> None:
    counts = shmem.zeros(6, dtype="i8")
    shmem.barrier_all()
    for face in np.random.default_rng(shmem.my_pe()).integers(6, size=ROLLS):
        shmem.atomic_add(counts[face : face + 1], 1, 0)
    shmem.barrier_all()
    if shmem.my_pe() == 0:
        print(f"{counts.sum()} rolls: {counts}")
    shmem.free(counts)


if __name__ == "__main__":
    main()
