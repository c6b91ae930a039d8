#include "tests/support/ranks.h"

RANKS_TEST(each_refusal_has_its_class, 2)
{
    MPI_Comm made = WORLD;
    char port[MPI_MAX_PORT_NAME] = "x";
    int codes[4] = {0};
    return_errors();
    EXPECT(MPI_Comm_get_parent(&made) == MPI_SUCCESS && made == MPI_COMM_NULL);
    made = WORLD;
    EXPECT(MPI_Comm_spawn("a", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &made,
                          MPI_ERRCODES_IGNORE) == MPI_ERR_SPAWN &&
           made == MPI_COMM_NULL);
    EXPECT(MPI_Comm_spawn_multiple(2, (char *[]){"a", "b"}, MPI_ARGVS_NULL, (int[]){1, 2},
                                   (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &made,
                                   codes) == MPI_ERR_SPAWN);
    EXPECT(rank || (codes[0] == MPI_ERR_SPAWN && codes[2] == MPI_ERR_SPAWN && !codes[3]));
    EXPECT(MPI_Open_port(MPI_INFO_NULL, port) == MPI_ERR_UNSUPPORTED_OPERATION && !*port);
    EXPECT(MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &made) == MPI_ERR_PORT);
    EXPECT(MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &made) == MPI_ERR_PORT);
    EXPECT(MPI_Close_port(port) == MPI_ERR_PORT);
    EXPECT(MPI_Comm_join(-1, &made) == MPI_ERR_UNSUPPORTED_OPERATION);
    EXPECT(MPI_Publish_name("a", MPI_INFO_NULL, port) == MPI_ERR_SERVICE);
    EXPECT(MPI_Unpublish_name("a", MPI_INFO_NULL, port) == MPI_ERR_SERVICE);
    EXPECT(MPI_Lookup_name("a", MPI_INFO_NULL, port) == MPI_ERR_NAME);
    made = WORLD;
    EXPECT(MPI_Comm_disconnect(&made) == MPI_ERR_COMM);
}

FINDING_TEST(a_spawn_says_why_it_fails, 1, "mpi-error", "a job's size is fixed")
{
    MPI_Comm made;
    MPI_Comm_spawn("a", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &made, MPI_ERRCODES_IGNORE);
}

PORTABLE_TEST(disconnecting_completes_freed_requests, 2)
{
    MPI_Comm inter;
    MPI_Request request;
    int value = rank ? 0 : 7;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &inter);
    if (rank == 0)
        MPI_Issend(&value, 1, MPI_INT, 0, 0, inter, &request);
    else
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, inter, &request);
    MPI_Request_free(&request);
    MPI_Comm_disconnect(&inter);
    EXPECT(inter == MPI_COMM_NULL && value == 7);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_refusal_has_its_class),
        CASE(a_spawn_says_why_it_fails),
        CASE(disconnecting_completes_freed_requests),
    };
    return RUN_CASES(cases);
}
