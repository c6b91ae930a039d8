/* What the page says of one call or one figure, in headless Chromium. */
#include "tests/trace/browser.h"

#define PICTURED "tests/trace/programs/pictured.c"

static struct result report_on(const char *name, const char *flags, const char *arguments)
{
    return run("oshrun --report=\"$SCRATCH/%s.html\" %s %s %s", name, flags,
               build("oshcc -O2", PICTURED), arguments);
}

TEST(a_strided_call_is_drawn_whole_and_in_its_own_place)
{
    assert_clean(report_on("strides", "-np 2", "strides"));
    const char *seen = read_reports("strides:1200:strides");
    assert_contains(seen, "\nCOLUMNS: grid on PE 1 [0][0] [1][0] [2][0] [3][0] "
                          "to grid on PE 0 [0][4] [1][4] [2][4] [3][4]\n");
    assert_contains(seen, "\nCOLUMNS: grid on PE 1 [0][2] [1][2] [2][2] [3][2] "
                          "to grid on PE 0 [0][2] [1][2] [2][2] [3][2]\n");
    assert_contains(seen, "\nBLOCKS: wide on PE 1 216 from [0][3] to [11][20] "
                          "to the destination on PE 0 216 from [0]+0 to [198]+17\n");
    assert_contains(seen, " to line on PE 1 [0]+18 [0]+19 [20]+0 [20]+18 [20]+19 [40]+0\n");
    assert_contains(seen, "\nCOLUMNS object: grid; grid[0][1]; grid[0][2]\n");
    assert_contains(seen, "\nBLOCKS object: wide[0][3]\n");
    assert_contains(seen, "\nHEAP object: line[7]\n");
}

TEST(a_race_in_a_loop_leads_to_the_iteration_that_raced)
{
    assert_status(report_on("puts", "-np 2 --check", "race 10 6"), 70);
    assert_status(run("oshrun -np 2 --check --report=\"$SCRATCH/store.html\" %s race 10 3 store",
                      build("oshcc -O2 --check", PICTURED)),
                  70);
    assert_status(report_on("long", "-np 64 --check", "race 600 450"), 70);
    const char *seen = read_reports("race:1200:puts race:1200:store race:1200:long");
    assert_contains(seen, "Object cells[5] ▼ Named by the race finding above. Previous Next ");
    assert_contains(seen, " 54 of 80 calls from this line\n"); /* 6 rounds of 8, and the sixth */
    assert_contains(seen, " 7 of 10 calls from this line\n");
    assert_contains(seen, " 30 of 80 calls from this line\n");
    assert_contains(seen, marked("\n", PICTURED, "STORE", " on PE 1: a store on PE 1 "));
    assert_contains(seen, "\nafter the store: 14 of 20 calls\n");
    assert_contains(seen, marked("\n", PICTURED, "MANY", " on PE 0 (left out): shmem_long_p "));
    assert_contains(seen, "The timeline left out this call of PE 0.\n");
}

TEST(messages_have_their_peers_and_tags)
{
    assert_clean(report_on("messages", "-np 3", "messages"));
    const char *seen = read_reports("messages:1200:messages");
    assert_contains(seen, "\nANY: From any PE, any tag\n");
    assert_contains(seen, "\nSEND: Sent to PE 1, tag 7 Data 4 bytes\n");
    assert_contains(seen, marked("\nWAITALL: Received from PE 2, tag 7, 4 bytes, sent at ",
                                 PICTURED, "SEND", " PE 1, tag 0, 8 bytes, sent at "));
    assert_contains(seen, "\nSWAP: Sent to PE 1, tag 8 Received from PE 2, tag 8, 12 bytes, ");
    assert_contains(seen, "\nfollowed: MPI_Send(out, 1, ");
}

TEST(figures_count_collectives_and_name_ties)
{
    assert_clean(report_on("collectives", "-np 4", "collectives"));
    assert_clean(report_on("traffic", "-np 8", "traffic"));
    assert_clean(report_on("alone", "-np 1", "traffic"));
    const char *seen =
        read_reports("figures:1200:collectives figures:1200:traffic figures:1200:alone");
    assert_contains(seen, " Transferred 1.41 KiB "); /* 9 calls of 40 bytes on 4 PEs */
    assert_contains(seen, "\nbusiest: 2 pairs tie as the busiest, with 80 bytes each: "
                          "PE 2 to PE 3 and PE 5 to PE 6.\n");
    assert_contains(seen, "\nbusiest: No data went from one PE to another.\n");
    assert_contains(seen, " Slowest PE");
    assert_contains(seen, " slowest: busy for ");
}

TEST(many_pes_on_a_wide_screen_and_a_narrow_one)
{
    assert_clean(report_on("many", "-np 64", "traffic"));
    assert_clean(report_on("sixteen", "-np 16", "strides"));
    assert_clean(report_on("long", "-np 64", "long"));
    const char *seen = read_reports("keyboard:1200:many leftOut:1200:long layout:1200:many "
                                    "layout:400:many layout:1201:sixteen layout:401:sixteen");
    assert_contains(seen, "\nmatrix has the focus: true\n"
                          "after no key: From PE 2 to PE 3: 80 bytes in 1 call.\n"
                          "after ArrowLeft: From PE 2 to PE 2: 512 bytes in 1 call.\n"
                          "after PageDown: From PE 2 to PE 3: 80 bytes in 1 call.\n"
                          "after ArrowDown: From PE 3 to PE 3: 512 bytes in 1 call.\n"
                          "after End: From PE 3 to PE 63: 0 bytes in 0 calls.\n");
    assert_contains(seen, "\nMIDWAY link: says left out\n"
                          "MIDWAY: The timeline left out all 64 calls from this line.\n");
    assert_contains(seen, "\nOFTEN link: plain\nOFTEN: The timeline left out 390,");
    assert_int_equal(occurrences(seen, " px: on the screen\n"), 4);
    assert_int_equal(occurrences(seen, " px: 0\n"), 4);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_strided_call_is_drawn_whole_and_in_its_own_place),
        CASE(a_race_in_a_loop_leads_to_the_iteration_that_raced),
        CASE(messages_have_their_peers_and_tags),
        CASE(figures_count_collectives_and_name_ties),
        CASE(many_pes_on_a_wide_screen_and_a_narrow_one),
    };
    return RUN_CASES(cases);
}
