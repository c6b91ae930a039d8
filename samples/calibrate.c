/* Measures a cluster, and prints a machine file for `oshrun --machine`. Build and run it there,
 * with the cluster's own MPI, on two full nodes. It takes a few seconds.
 *
 *     mpicc -O2 calibrate.c -o calibrate
 *     srun --nodes=2 --ntasks-per-node=128 ./calibrate > cluster.txt
 *
 * Rank 0 measures with one rank on its own node and with one on another. It needs MPI 3.0. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL = 8, LARGEST = 8 << 20, MOST_EAGER = 1 << 20, TRIES = 9, BURST = 32 };
enum { TAG_DATA, TAG_SIGNAL, TAG_NEVER };

static MPI_Comm pair;
static int side, other; /* ranks in the pair */
static char *buffer, *second_buffer;

static int ascending(const void *left, const void *right)
{
    double one = *(const double *)left, another = *(const double *)right;
    return (one > another) - (one < another);
}

static double median_of(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2];
}

/* Both sides get side 0's result. */
static double median(double (*measure)(int bytes), int bytes)
{
    double times[TRIES];
    for (int index = 0; index < TRIES; index++) {
        MPI_Barrier(pair);
        times[index] = measure(bytes);
    }
    double result = median_of(times, TRIES);
    MPI_Bcast(&result, 1, MPI_DOUBLE, 0, pair);
    return result;
}

static double within(double value, double least, double most)
{
    return value < least ? least : value > most ? most : value;
}

static int rounds_for(int bytes)
{
    return (int)within(4e6 / bytes, 2, 200);
}

static void busy_for(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
}

/* Each side sends what it has just received, as a program sends what it has just computed. */
static double one_way(int bytes)
{
    int rounds = rounds_for(bytes);
    double start = MPI_Wtime();
    for (int turn = 0; turn < 2 * rounds; turn++)
        if (turn % 2 == side)
            MPI_Send(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair);
        else
            MPI_Recv(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair, MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) / (2 * rounds);
}

static double both_ways(int bytes)
{
    int rounds = 2 * rounds_for(bytes);
    double start = MPI_Wtime();
    for (int round = 0; round < rounds; round++)
        MPI_Sendrecv(round % 2 ? buffer : second_buffer, bytes, MPI_BYTE, other, TAG_DATA,
                     round % 2 ? second_buffer : buffer, bytes, MPI_BYTE, other, TAG_DATA, pair,
                     MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) / rounds;
}

/* The receiver begins once all of a burst is there. */
static double burst(int sender, int bytes)
{
    if (side != sender)
        busy_for(2e-3);
    double start = MPI_Wtime();
    for (int index = 0; index < BURST; index++)
        if (side == sender)
            MPI_Send(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair);
        else
            MPI_Recv(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair, MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) / BURST;
}

static double sending(int bytes)
{
    return burst(0, bytes);
}

static double receiving(int bytes)
{
    return burst(1, bytes);
}

/* 1 if a send ends while its receiver is in MPI and has posted no receive for it. */
static double is_eager(int bytes)
{
    int is_done = 0;
    if (side == 0) {
        MPI_Request request;
        MPI_Isend(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair, &request);
        for (double end = MPI_Wtime() + 3e-4 + bytes / 5e8; !is_done && MPI_Wtime() < end;)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, other, TAG_SIGNAL, pair);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, other, TAG_SIGNAL, pair, MPI_STATUS_IGNORE);
        MPI_Recv(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair, MPI_STATUS_IGNORE);
    }
    return is_done;
}

static int find_eager_limit(void)
{
    int eager = 0, too_large = MOST_EAGER + 1;
    while (too_large - eager > 1) {
        int middle = (eager + too_large) / 2;
        *(median(is_eager, middle) > 0 ? &eager : &too_large) = middle;
    }
    return eager;
}

static double pause_seconds;

/* What is left of a transfer after both sides have been busy for longer than it takes. */
static double left_to_wait(int bytes)
{
    MPI_Request request;
    if (side == 0) {
        MPI_Irecv(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair, &request);
    } else {
        busy_for(pause_seconds / 8);
        MPI_Isend(buffer, bytes, MPI_BYTE, other, TAG_DATA, pair, &request);
    }
    busy_for(side == 0 ? pause_seconds : pause_seconds * 7 / 8);
    double start = MPI_Wtime();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
}

struct link {
    double latency, send_overhead, receive_overhead, bandwidth, two_way_bandwidth;
    int eager_limit, overlaps, size_count;
    int sizes[32];
    double times[32];
};

static void measure_size(struct link *link, int bytes)
{
    if (link->size_count && bytes <= link->sizes[link->size_count - 1])
        return;
    link->sizes[link->size_count] = bytes;
    link->times[link->size_count++] = median(one_way, bytes);
}

static struct link measure_link(void)
{
    struct link link = {0};
    median(one_way, LARGEST); /* connects the two, and touches the buffer */
    link.latency = median(one_way, SMALL);
    link.send_overhead = within(median(sending, SMALL), 0, 0.99 * link.latency);
    link.receive_overhead =
        within(median(receiving, SMALL), 0, 0.99 * link.latency - link.send_overhead);
    link.eager_limit = find_eager_limit();
    for (int bytes = 4 * SMALL; bytes <= LARGEST; bytes *= 2) {
        if (link.eager_limit > SMALL && link.eager_limit < bytes) {
            measure_size(&link, link.eager_limit);
            measure_size(&link, link.eager_limit + 1);
        }
        measure_size(&link, bytes);
    }
    double longest = link.times[link.size_count - 1], slowdowns[5];
    link.bandwidth = LARGEST / longest;
    for (int index = 0, bytes = LARGEST / 64; index < 5; index++, bytes *= 2)
        slowdowns[index] = median(both_ways, bytes) / median(one_way, bytes);
    link.two_way_bandwidth = 2 * link.bandwidth / within(median_of(slowdowns, 5), 1.001, 1.999);
    double transfer = median(one_way, 2 * MOST_EAGER);
    pause_seconds = 2 * transfer;
    link.overlaps = median(left_to_wait, 2 * MOST_EAGER) < transfer / 4;
    return link;
}

/* Between rank 0 and the partner. Only rank 0's result counts. */
static struct link measure_with(int partner, int rank)
{
    struct link link = {0};
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 || rank == partner ? 0 : MPI_UNDEFINED, rank, &pair);
    if (pair != MPI_COMM_NULL) {
        MPI_Comm_rank(pair, &side);
        other = 1 - side;
        link = measure_link();
        MPI_Comm_free(&pair);
    }
    return link;
}

static void print_link(const char *section, const struct link *link)
{
    printf("\n[%s]\n", section);
    printf("latency = %.4g us\n", link->latency * 1e6);
    printf("send overhead = %.4g us\n", link->send_overhead * 1e6);
    printf("receive overhead = %.4g us\n", link->receive_overhead * 1e6);
    printf("bandwidth = %.6g GB/s\n", link->bandwidth / 1e9);
    printf("two way bandwidth = %.6g GB/s\n", link->two_way_bandwidth / 1e9);
    printf("eager limit = %d bytes\n", link->eager_limit);
    printf("overlap = %s\n", link->overlaps ? "yes" : "no");
    for (int index = 0; index < link->size_count; index++)
        printf("time for %d bytes = %.4g us\n", link->sizes[index], link->times[index] * 1e6);
}

static double testing(int count)
{
    int is_there;
    double start = MPI_Wtime();
    for (int index = 0; index < count; index++)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_NEVER, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) / count;
}

static double packing(int blocks)
{
    MPI_Datatype column;
    int position = 0;
    MPI_Type_vector(blocks, 1, 8, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    double start = MPI_Wtime();
    MPI_Pack(buffer, 1, column, second_buffer, LARGEST, &position, pair);
    double seconds = MPI_Wtime() - start;
    MPI_Type_free(&column);
    return seconds / blocks;
}

static double summing(int bytes)
{
    double start = MPI_Wtime();
    MPI_Reduce_local(buffer, second_buffer, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM);
    return MPI_Wtime() - start;
}

static void print_processor(int cores)
{
    enum { SUMMED = 1 << 18 };
    pair = MPI_COMM_SELF;
    printf("cores per node = %d\n", cores);
    printf("cpu speed = 1   # of a core there, against one of the computer that runs shmemu\n");
    printf("test time = %.4g ns\n", median(testing, 1000) * 1e9);
    printf("block time = %.4g ns\n", median(packing, 4096) * 1e9);
    printf("reduction rate = %.4g GB/s\n", SUMMED / within(median(summing, SUMMED), 1e-7, 1) / 1e9);
}

/* The lowest rank other than 0 for which the condition holds, or the number of ranks. */
static int first_rank_with(int condition, int rank, int ranks)
{
    int first = condition && rank ? rank : ranks;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return first;
}

int main(int argc, char **argv)
{
    int rank, ranks, cores;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    buffer = calloc(2, LARGEST);
    if (ranks < 2 || !buffer) {
        fprintf(stderr, "calibrate: it needs at least 2 ranks, and 16 MiB for each\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    second_buffer = buffer + LARGEST;

    MPI_Comm node;
    int leader = rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &cores);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    int near = first_rank_with(leader == 0, rank, ranks);
    int far = first_rank_with(leader != 0, rank, ranks);

    struct link within_node = {0};
    if (near < ranks)
        within_node = measure_with(near, rank);
    struct link between_nodes = far < ranks ? measure_with(far, rank) : within_node;
    if (rank == 0) {
        printf("# Measured by calibrate.c, on %d ranks.\n", ranks);
        if (far == ranks)
            printf("# All were on one node, so the figures between nodes are those within it.\n");
        print_processor(cores);
        print_link("between nodes", &between_nodes);
        if (near < ranks)
            print_link("within a node", &within_node);
    }
    free(buffer);
    return MPI_Finalize();
}
