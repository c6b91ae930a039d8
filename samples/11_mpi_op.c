/* A reduction of your own. Each rank has a function x -> scale * x + shift, and the operation runs
 * one function after another. The order matters, so the operation is created as not commutative,
 * and MPI applies it in rank order. */
#include <mpi.h>
#include <stdio.h>

enum { MODULUS = 1009 };

struct step {
    int scale, shift;
};

static struct step step_of(int rank)
{
    return (struct step){rank % 7 + 2, rank % MODULUS};
}

static struct step then(struct step first, struct step second)
{
    return (struct step){first.scale * second.scale % MODULUS,
                         (first.shift * second.scale + second.shift) % MODULUS};
}

/* The first array comes from the lower ranks. The results replace the second. */
static void compose(void *lower, void *higher, int *count, MPI_Datatype *datatype)
{
    (void)datatype;
    struct step *first = lower, *second = higher;
    for (int index = 0; index < *count; index++)
        second[index] = then(first[index], second[index]);
}

int main(int argc, char **argv)
{
    int rank, size, commutes;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    MPI_Datatype step_type;
    MPI_Type_contiguous(2, MPI_INT, &step_type);
    MPI_Type_commit(&step_type);
    MPI_Op op;
    MPI_Op_create(compose, 0, &op);
    MPI_Op_commutative(op, &commutes);

    /* A scan gives each rank the result up to and including its own step. */
    struct step own = step_of(rank), so_far, all;
    MPI_Scan(&own, &so_far, 1, step_type, op, MPI_COMM_WORLD);
    MPI_Reduce(&own, &all, 1, step_type, op, 0, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    MPI_Type_free(&step_type);

    struct step expected = step_of(0);
    for (int lower = 1; lower <= rank; lower++)
        expected = then(expected, step_of(lower));
    int errors = so_far.scale != expected.scale || so_far.shift != expected.shift, all_errors;
    MPI_Allreduce(&errors, &all_errors, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    if (rank == 0) {
        for (int higher = 1; higher < size; higher++)
            expected = then(expected, step_of(higher));
        all_errors += all.scale != expected.scale || all.shift != expected.shift;
        printf("the operation %s\n", commutes ? "commutes" : "does not commute");
        printf("%d steps make x -> %d x + %d (mod %d)\n", size, all.scale, all.shift, MODULUS);
        printf("op: %s\n", all_errors ? "WRONG" : "ok");
    }
    MPI_Finalize();
    return all_errors != 0;
}
