/* MPI's Status tells a receiver what it got: from whom, with which tag, and how much. Every rank
 * sends rank 0 a message whose length rank 0 does not know beforehand. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_TAG = 100, UNUSED_TAG = 7 };

/* A probe fills a status without receiving, so the buffer can be made to fit. */
static int receive_from(int source)
{
    MPI_Status status;
    int count, pairs;
    MPI_Probe(source, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    int *numbers = malloc((size_t)count * sizeof *numbers);
    MPI_Recv(numbers, count, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);

    /* The count depends on the type that is asked about, and may not be a whole number. */
    MPI_Get_count(&status, MPI_2INT, &pairs);
    printf("from rank %d with tag %d: %d ints, %s number of pairs\n", status.MPI_SOURCE,
           status.MPI_TAG, count, pairs == MPI_UNDEFINED ? "no whole" : "a whole");
    int is_wrong = count != source + 1 || numbers[count - 1] != source;
    free(numbers);
    return is_wrong;
}

/* A cancelled request must still be completed, and its status says whether the cancel worked. */
static int cancel_a_receive(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status status;
    int unused, index, is_cancelled;
    MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, UNUSED_TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Waitany(2, requests, &index, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    printf("request %d was %s\n", index, is_cancelled ? "cancelled" : "not cancelled");
    return index != 1 || !is_cancelled;
}

int main(int argc, char **argv)
{
    int rank, size, errors = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* Nonblocking, because rank 0 sends to itself too. */
    MPI_Request request;
    int *numbers = malloc((size_t)(rank + 1) * sizeof *numbers);
    for (int index = 0; index <= rank; index++)
        numbers[index] = index;
    MPI_Isend(numbers, rank + 1, MPI_INT, 0, FIRST_TAG + rank, MPI_COMM_WORLD, &request);

    if (rank == 0) {
        for (int source = 0; source < size; source++)
            errors += receive_from(source);
        errors += cancel_a_receive();
        printf("status: %s\n", errors ? "WRONG" : "ok");
    }

    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(numbers);
    MPI_Finalize();
    return errors != 0;
}
