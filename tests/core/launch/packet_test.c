#include "core/launch/packet.h"
#include "core/launch/rank_record.h"
#include "core/launch/rendezvous.h"
#include "core/options/options.h"
#include "tests/support/harness.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static struct packet packed_record(void)
{
    struct packet packet = {.kind = 3};
    rank_record_pack(&(struct rank_record){{.rank = 7, .descriptor_count = 1},
                                           &(struct rank_descriptor){9, ORIGIN_STDERR},
                                           "/a/b",
                                           "b",
                                           "/é",
                                           (char *[]){"b", "", "x y", NULL},
                                           NULL,
                                           NULL},
                     &packet);
    return packet;
}

TEST(a_record_passes_a_socket_with_its_descriptors)
{
    int ends[2];
    struct packet sent = packed_record(), received;
    struct rank_record record;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    for (int count = 0; count < 300; count++)
        packet_add_descriptor(&sent, STDERR_FILENO);
    assert_true(packet_send(ends[0], &sent));
    assert_true(packet_receive(ends[1], &received));
    assert_int_equal(received.kind, 3);
    assert_int_equal(received.descriptor_count, 300);
    assert_true(rank_record_unpack(&received, &record));
    assert_int_equal(record.facts.rank, 7);
    assert_int_equal(record.descriptors->number, 9);
    assert_string_equal(record.folder, "/é");
    assert_string_equal(record.argv[2], "x y");
    assert_null(record.environment[0]);
    rank_record_free(&record);
    packet_close_descriptors(&received);
    packet_free(&received);
    packet_free(&sent);
    close(ends[0]);
    assert_false(packet_receive(ends[1], &received));
    assert_int_equal(errno, 0);
    close(ends[1]);
}

TEST(a_record_that_is_cut_short_is_rejected)
{
    struct packet whole = packed_record();
    for (size_t size = 0; size < whole.size; size++) {
        struct rank_record record;
        assert_false(rank_record_unpack(&(struct packet){.bytes = whole.bytes, size}, &record));
        rank_record_free(&record);
    }
    packet_free(&whole);
}

TEST(a_ticket_outlasts_its_variable)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        int npes = round ? 1 + (int)random_below(&seed, MAX_PES) : MAX_PES;
        struct ticket given = {(uint32_t)random_below(&seed, UINT32_MAX),
                               round ? (int)random_below(&seed, (uint64_t)npes) : npes - 1, npes};
        struct ticket found;
        ticket_give(given);
        if (round % 2)
            unsetenv(TICKET_VARIABLE);
        assert_true(ticket_find(&found));
        assert_memory_equal(&found, &given, sizeof given);
        ticket_drop();
        assert_false(ticket_find(&found));
    }
}

TEST(the_rendezvous_is_for_one_user)
{
    enum { NOBODY = 65534 };
    uint32_t key;
    pid_t peer;
    int how, listener = rendezvous_listen(&key), own = rendezvous_connect(key, &peer);
    int accepted = rendezvous_accept(listener, &peer);
    assert_true(own >= 0 && accepted >= 0);
    assert_int_equal(peer, getpid());
    close(own);
    close(accepted);
    pid_t child = fork();
    if (child == 0)
        _exit(geteuid() != 0 || setuid(NOBODY) != 0                   ? 2
              : rendezvous_connect(key, &peer) < 0 && errno == EACCES ? 0
                                                                      : 1);
    waitpid(child, &how, 0);
    accepted = rendezvous_accept(listener, &peer);
    int error = errno;
    close(listener);
    if (WEXITSTATUS(how) == 2) /* only root can become another user */
        skip();
    assert_int_equal(how, 0);
    assert_int_equal(accepted, -1);
    assert_int_equal(error, EACCES);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_record_passes_a_socket_with_its_descriptors),
        CASE(a_record_that_is_cut_short_is_rejected),
        CASE(a_ticket_outlasts_its_variable),
        CASE(the_rendezvous_is_for_one_user),
    };
    return RUN_CASES(cases);
}
