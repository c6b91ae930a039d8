"""Runs the scenario that its argument names. The tests find lines by the comments that end them."""

import ctypes
import itertools
import sys
import time

library = ctypes.CDLL(None)
library.shmem_malloc.restype = ctypes.c_void_p
WORLD, INT, ERRORS_RETURN = map(ctypes.c_void_p, (0x101, 0x209, 0x143))
word = ctypes.byref(ctypes.c_int())

# As mpi4py does.
library.MPI_Init(None, None)
ctypes.pythonapi.Py_AtExit(library.MPI_Finalize)
library.MPI_Comm_rank(WORLD, word)
rank = word._obj.value


def send(peer):
    return library.MPI_Send(word, 1, INT, peer, 0, WORLD)  # send


def receive(peer):
    library.MPI_Recv(word, 1, INT, peer, 0, WORLD, None)  # receive


def has_message():
    flag = ctypes.c_int()
    library.MPI_Iprobe(-1, 0, WORLD, ctypes.byref(flag), None)  # probe
    return flag.value


def deadlock():
    if rank:
        receive(0)


def deadlock_in_thread():
    import threading

    thread = threading.Thread(target=receive, args=[1 - rank])
    thread.start()
    thread.join()  # join


def mismatch():
    if rank:
        library.MPI_Barrier(WORLD)  # barrier
    else:
        library.MPI_Bcast(word, 1, INT, 0, WORLD)  # broadcast


def race():
    request = ctypes.byref(ctypes.c_void_p())
    library.MPI_Irecv(word, 1, INT, 1 - rank, 0, WORLD, request)  # post
    send(1 - rank)
    library.MPI_Wait(request, None)


def busy():
    while rank == 0:
        has_message()
    any(False for _ in itertools.repeat(None))  # compute


def crash():
    if rank:
        ctypes.string_at(0)  # crash


def arguments():
    """Some travel on the stack, and some in floating-point registers."""
    received = ctypes.c_int(-1)
    library.MPI_Sendrecv(
        word, 1, INT, 1 - rank, 5, ctypes.byref(received), 1, INT, 1 - rank, 5, WORLD, None
    )
    assert received.value == 1 - rank
    library.shmem_init()
    cell = ctypes.c_void_p(library.shmem_malloc(16))
    for name, kind in ("double", ctypes.c_double), ("longdouble", ctypes.c_longdouble):
        getattr(library, f"shmem_{name}_p")(cell, kind(2.5), rank)
        get = getattr(library, f"shmem_{name}_g")
        get.restype = kind
        assert get(cell, rank) == 2.5
    library.shmem_finalize()


def through_libraries():
    import contextlib

    with contextlib.ExitStack() as stack:  # leave
        stack.callback(library.MPI_Barrier, WORLD)
    from mpi4py import wrapper

    wrapper.call(library.MPI_Barrier, WORLD)  # wrapped


def reused_code():
    """Each is freed before the next, which is likely to get its address."""
    for number in range(5):
        exec(compile("library.MPI_Barrier(WORLD)", f"é{number}.py", "exec"))


def own_library():
    ctypes.CDLL(sys.argv[2]).wait_for_nobody()  # kernel


def explained():
    library.MPI_Comm_set_errhandler(WORLD, ERRORS_RETURN)
    text = ctypes.create_string_buffer(512)
    library.MPI_Error_string(send(7), text, word)
    print(text.value.decode())


def exception():
    if rank:
        raise ValueError("on purpose")
    time.sleep(1000)


def failure():
    if rank:
        sys.exit(3)
    if sys.argv[2] == "receive":
        receive(1)
    if sys.argv[2] == "barrier":
        library.MPI_Barrier(WORLD)
    while sys.argv[2] == "poll":
        has_message()
        time.sleep(0.01)
    time.sleep(0.5)
    library.MPI_Finalize()
    print("finished", flush=True)
    ctypes.CDLL(None).exit(0)


def wildcard():
    if rank:
        send(0)
    else:
        receive(-1)
        first = word._obj.value
        receive(-1)
        assert first == 1


def counted_polls():
    """Its only state is in the interpreter's arenas."""
    if rank:
        receive(0)
    else:
        for _ in itertools.repeat(None, 100):
            library.MPI_Iprobe(-1, 0, WORLD, word, None)
        send(1)


def hashes():
    print(rank, hash("text"))


globals()[sys.argv[1]]()  # main
