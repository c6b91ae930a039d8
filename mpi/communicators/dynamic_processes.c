/* A job's size is fixed, and it cannot reach another job. So these routines fail, bar the two that
 * make sense within one job. */
#include "mpi/collectives/collective.h"
#include "mpi/requests/request.h"

#define NO_PORTS                                                                       \
    "shmemu has no ports, since a job cannot connect to another; within one job, use " \
    "MPI_Intercomm_create"
#define NO_NAMES "shmemu has no name service, since a job cannot connect to another"

ROUTINE(MPI_Comm_get_parent, MPI_Comm *parent)
{
    struct entry *entry = ENTER();
    require_pointer(entry, parent, "result");
    return give_comm(entry, parent, NULL);
}

static bool is_on_comm(const struct mpi_request *request, const void *comm)
{
    return request->comm == comm;
}

static void disconnect(struct entry *entry, void *comm)
{
    static const struct mpi_collective disconnection = {{.name = "disconnection"},
                                                        .flow = FLOW_ALL_TO_ALL};
    meet(entry, comm, &disconnection, NULL);
    await_orphans(entry, is_on_comm, comm);
}

ROUTINE(MPI_Comm_disconnect, MPI_Comm *comm)
{
    struct entry *entry = ENTER();
    struct comm *ended = freeable_comm_at(entry, comm);
    perform_call(entry, -1, 0, disconnect, ended);
    return comm_free(entry, ended, comm);
}

/* Only the root is sure to have been given the numbers of processes. */
static int refuse_spawn(struct entry *entry, int commands, const int maxprocs[], int root,
                        MPI_Comm comm, MPI_Comm *intercomm, int errcodes[])
{
    if (intracomm_of(entry, comm)->rank == root && errcodes != MPI_ERRCODES_IGNORE && maxprocs)
        for (int command = 0; command < commands; command++)
            for (int process = 0; process < maxprocs[command]; process++)
                *errcodes++ = to_program(CONSTANT_ERROR, MPI_ERR_SPAWN);
    reject(entry, MPI_ERR_SPAWN,
           "shmemu cannot spawn processes, since a job's size is fixed; start "
           "them all with mpiexec, and use MPI_Comm_split and MPI_Intercomm_create");
    return give_comm(entry, intercomm, NULL);
}

ROUTINE(MPI_Comm_spawn, const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
        MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[])
{
    (void)command, (void)argv, (void)info;
    return refuse_spawn(ENTER(), 1, &maxprocs, root, comm, intercomm, array_of_errcodes);
}

ROUTINE(MPI_Comm_spawn_multiple, int count, char *array_of_commands[], char **array_of_argv[],
        const int array_of_maxprocs[], const MPI_Info array_of_info[], int root, MPI_Comm comm,
        MPI_Comm *intercomm, int array_of_errcodes[])
{
    (void)array_of_commands, (void)array_of_argv, (void)array_of_info;
    return refuse_spawn(ENTER(), count, array_of_maxprocs, root, comm, intercomm,
                        array_of_errcodes);
}

ROUTINE(MPI_Open_port, MPI_Info info, char *port_name)
{
    (void)info;
    if (port_name)
        *port_name = '\0';
    return reject(ENTER(), MPI_ERR_UNSUPPORTED_OPERATION, NO_PORTS);
}

ROUTINE(MPI_Close_port, const char *port_name)
{
    (void)port_name;
    return reject(ENTER(), MPI_ERR_PORT, NO_PORTS);
}

static int refuse_connection(struct entry *entry, MPI_Comm comm, MPI_Comm *newcomm)
{
    intracomm_of(entry, comm);
    reject(entry, MPI_ERR_PORT, NO_PORTS);
    return give_comm(entry, newcomm, NULL);
}

ROUTINE(MPI_Comm_accept, const char *port_name, MPI_Info info, int root, MPI_Comm comm,
        MPI_Comm *newcomm)
{
    (void)port_name, (void)info, (void)root;
    return refuse_connection(ENTER(), comm, newcomm);
}

ROUTINE(MPI_Comm_connect, const char *port_name, MPI_Info info, int root, MPI_Comm comm,
        MPI_Comm *newcomm)
{
    (void)port_name, (void)info, (void)root;
    return refuse_connection(ENTER(), comm, newcomm);
}

ROUTINE(MPI_Comm_join, int fd, MPI_Comm *intercomm)
{
    (void)fd;
    struct entry *entry = ENTER();
    reject(entry, MPI_ERR_UNSUPPORTED_OPERATION,
           "a job cannot connect to another; within one job, use MPI_Intercomm_create");
    return give_comm(entry, intercomm, NULL);
}

ROUTINE(MPI_Publish_name, const char *service_name, MPI_Info info, const char *port_name)
{
    (void)service_name, (void)info, (void)port_name;
    return reject(ENTER(), MPI_ERR_SERVICE, NO_NAMES);
}

ROUTINE(MPI_Unpublish_name, const char *service_name, MPI_Info info, const char *port_name)
{
    (void)service_name, (void)info, (void)port_name;
    return reject(ENTER(), MPI_ERR_SERVICE, NO_NAMES);
}

ROUTINE(MPI_Lookup_name, const char *service_name, MPI_Info info, char *port_name)
{
    (void)service_name, (void)info;
    if (port_name)
        *port_name = '\0';
    return reject(ENTER(), MPI_ERR_NAME, NO_NAMES);
}
