/* What ops say of their accesses. A strategy looks at each as it becomes pending. */
#include "core/job/job.h"
#include "schedule/scheduler.h"
#include "schedule/transitions.h"
#include "tests/support/ranks.h"

#include <shmem.h>
#include <string.h>

enum { CELLS = 64, MOST_BLOCKS = 5, TYPES = 200 };

/* Of the latest op that PE 0 issued. */
static struct op issued;
static struct op_access accesses[MOST_ACCESSES];
static size_t access_count;

static struct transition look_and_take_the_first(const struct decision *decision)
{
    const struct pending_op *pending =
        decision->occasion == AT_ISSUE && decision->pe == 0 && !decision->taken
            ? network_find(decision->awaited, 0)
            : NULL;
    if (pending) {
        issued = pending->op;
        access_count = op_list_accesses(&issued, accesses);
    }
    return transition_first_enabled(decision, 0);
}

static size_t choose_the_first(enum choice_topic topic, size_t count)
{
    (void)topic;
    (void)count;
    return 0;
}

static void do_nothing(void)
{
}

static void assert_described(int npes, void (*body)(void))
{
    static const struct strategy looking = {do_nothing, look_and_take_the_first, choose_the_first,
                                            do_nothing};
    scheduler_use(&looking);
    struct result result = run_ranks_with("SHMEMU_CHAOS", "1", npes, body);
    scheduler_use(NULL);
    assert_clean(result);
}

#define DESCRIPTION_TEST(name, npes) TEST_ON_RANKS(name, assert_described(npes, name##_body))

struct marks {
    const void *base;
    char bytes[CELLS * sizeof(int)];
};

static void mark(struct region region, void *context)
{
    struct marks *marks = context;
    for (size_t block = 0; block < region.blocks; block++)
        memset(&marks->bytes[region.start - (const char *)marks->base +
                             (ptrdiff_t)block * region.stride],
               -1, region.block_size);
}

static MPI_Datatype random_type(uint64_t *seed)
{
    int count = random_between(seed, 1, MOST_BLOCKS), lengths[MOST_BLOCKS], starts[MOST_BLOCKS];
    for (int index = 0; index < count; index++) {
        lengths[index] = random_between(seed, 1, 3);
        starts[index] = 4 * (count - 1 - index) + random_between(seed, 0, 1);
    }
    MPI_Datatype type;
    if (random_between(seed, 0, 1))
        MPI_Type_indexed(count, lengths, starts, MPI_INT, &type);
    else
        MPI_Type_vector(count, lengths[0], random_between(seed, 3, 5), MPI_INT, &type);
    return committed(type);
}

DESCRIPTION_TEST(a_map_has_exactly_the_bytes_that_a_receive_writes, 1)
{
    uint64_t seed = 1;
    int ones[CELLS], mapped_types = 0;
    memset(ones, -1, sizeof ones);
    for (int round = 0; round < TYPES; round++) {
        int cells[CELLS] = {0}, count = random_between(&seed, 1, 2), bytes;
        MPI_Datatype type = random_type(&seed);
        MPI_Request request;
        MPI_Type_size(type, &bytes);
        MPI_Irecv(cells, count, type, 0, 7, WORLD, &request);
        EXPECT(issued.kind == OP_RECEIVE && issued.message.tag == 7 && issued.request);
        EXPECT(access_count == 1 && accesses->writes && accesses->end == ENDS_ON_LOCAL_COMPLETION);
        struct marks exact = {.base = cells}, span = {.base = cells};
        buffer_walk(&accesses->buffer, mark, &exact);
        mark(region_span(accesses->buffer.region), &span);
        mapped_types += accesses->buffer.map != NULL;

        MPI_Send(ones, count * bytes / (int)sizeof(int), MPI_INT, 0, 7, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT(memcmp(exact.bytes, cells, sizeof cells) == 0);
        for (size_t byte = 0; byte < sizeof cells; byte++)
            EXPECT(span.bytes[byte] || !exact.bytes[byte]);
        MPI_Type_free(&type);
    }
    EXPECT(mapped_types > TYPES / 4 && mapped_types < TYPES);
}

DESCRIPTION_TEST(a_collective_has_the_blocks_of_its_v_form, 2)
{
    int cells[CELLS] = {0}, ones[2] = {-1, -1};
    struct marks exact = {.base = cells};
    MPI_Request request;
    MPI_Iallgatherv(ones, rank + 1, MPI_INT, cells, (int[]){1, 2}, (int[]){9, 3}, MPI_INT, WORLD,
                    &request);
    if (rank == 0) {
        EXPECT(access_count == 2 && accesses[0].writes && !accesses[1].writes);
        EXPECT(accesses[1].buffer.region.start == (char *)ones);
        buffer_walk(&accesses[0].buffer, mark, &exact);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(rank || memcmp(exact.bytes, cells, sizeof cells) == 0);
}

static bool is_update_of_pe_1(enum atomic_action action, enum access_end end)
{
    return issued.kind == OP_ATOMIC && issued.amo.atomic.action == action &&
           issued.amo.atomic.scalar == SCALAR_INT32 && accesses->pe == 1 &&
           accesses->place == IN_PEER_MEMORY && accesses->writes && accesses->is_atomic &&
           accesses->end == end;
}

DESCRIPTION_TEST(an_accumulate_is_an_atomic_like_any_other, 2)
{
    int *cells, operands[3] = {1, 2, 3}, results[3];
    MPI_Win window;
    shmem_init();
    int *counter = shmem_calloc(1, sizeof *counter);
    MPI_Win_allocate(sizeof operands, sizeof(int), MPI_INFO_NULL, WORLD, &cells, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        shmem_int_atomic_add(counter, 1, 1);
        EXPECT(is_update_of_pe_1(ATOMIC_ADD, ENDS_ON_COMPLETION) && access_count == 1);
        MPI_Accumulate(operands, 3, MPI_INT, 1, 0, 3, MPI_INT, MPI_SUM, window);
        EXPECT(is_update_of_pe_1(ATOMIC_ADD, ENDS_ON_COMPLETION) && access_count == 2);
        EXPECT(accesses[0].buffer.region.block_size == sizeof operands);
        EXPECT(accesses[1].buffer.region.start == (char *)operands && !accesses[1].writes &&
               accesses[1].pe == 0 && accesses[1].end == ENDS_ON_LOCAL_COMPLETION);
    }
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Get_accumulate(operands, 3, MPI_INT, results, 3, MPI_INT, 1, 0, 3, MPI_INT, MPI_MAX,
                           window);
        EXPECT(is_update_of_pe_1(ATOMIC_MAX, ENDS_ON_LOCAL_COMPLETION) && access_count == 3);
        EXPECT(accesses[1].buffer.region.start == (char *)results && accesses[1].writes);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    shmem_finalize();
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_map_has_exactly_the_bytes_that_a_receive_writes),
        CASE(a_collective_has_the_blocks_of_its_v_form),
        CASE(an_accumulate_is_an_atomic_like_any_other),
    };
    return RUN_CASES(cases);
}
