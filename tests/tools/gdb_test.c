/* `oshrun --gdb`, with the real gdb and commands on its standard input. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

static const char source[] = "tests/tools/programs/debuggee.c";

/* The commands are apart by semicolons. */
static const char *session(const char *argument, const char *commands)
{
    const char *program = build("oshcc tests/tools/programs/debuggee_other.c", source);
    struct result result =
        run("echo '%s' | tr ';' '\\n' | HOME=$SCRATCH oshrun --gdb -np 4 %s %s 2>&1", commands,
            program, argument);
    assert_status(result, 0);
    assert_lacks(result.out, "Python Exception");
    assert_lacks(result.out, "Traceback");
    return result.out;
}

TEST(a_breakpoint_holds_for_all_pes)
{
    const char *out = session("", "break checkpoint;run;c;c;c;c");
    assert_int_equal(occurrences(out, "hit Breakpoint 1"), 4);
    assert_contains(out, "exited normally");
}

TEST(every_pe_is_there_at_the_first_breakpoint)
{
    const char *out = session("", "break main;run;pe print mine + 1;p $_exitcode");
    assert_contains(out, "PE 0: 1\nPE 1: 1\nPE 2: 1\nPE 3: 1\n");
    assert_contains(out, "$1 = void");
}

TEST(a_condition_selects_a_pe_whose_globals_are_then_printed)
{
    const char *out =
        session("", "break checkpoint if $_pe == 2;run;p mine;p other;p hidden;p $_pe;"
                    "pe 1;p mine;p other;p $_pe;pe print other + 1;p mine;pe 9;c");
    assert_int_equal(occurrences(out, "hit Breakpoint 1"), 1);
    const char *const expected[] = {
        "$1 = 102", "$2 = 202", "$3 = -202",      "$4 = 2",
        "$5 = 101", "$6 = 201", "$7 = 1",         "PE 0: 201\nPE 1: 202\nPE 2: 203\nPE 3: 204\n",
        "$8 = 101", "no PE 9",  "exited normally"};
    for (size_t index = 0; index < COUNT_OF(expected); index++)
        assert_contains(out, expected[index]);
}

TEST(static_variables_of_other_files_are_the_pes_own)
{
    const char *out =
        session("", "break checkpoint if hidden == -203 && table[1] == 203;run;p $_pe;"
                    "p/x -hidden;p table;p set_other::sum;p hidden = 5;pe print hidden;"
                    "pe 1;frame 0;p mine;p nothing");
    const char *const expected[] = {"$1 = 3",
                                    "$2 = 0xcb",
                                    "$3 = {0, 203}",
                                    "$4 = 203",
                                    "PE 0: -200\nPE 1: -201\nPE 2: -202\nPE 3: 5\n",
                                    "$6 = 101",
                                    "No symbol \"nothing\""};
    for (size_t index = 0; index < COUNT_OF(expected); index++)
        assert_contains(out, expected[index]);
}

TEST(assignments_and_watchpoints_reach_the_pes_own_static_variables)
{
    const char *out = session("", "break set_other if $_pe == 2;run;up;watch hidden;c;p $_pe;"
                                  "delete;break checkpoint if $_pe == 2;c;set var hidden = 7;"
                                  "pe print hidden;set var $kept = 3;p $kept");
    assert_contains(out, "New value = -202");
    assert_contains(out, "$1 = 2");
    assert_contains(out, "PE 0: -200\nPE 1: -201\nPE 2: 7\nPE 3: -203\n");
    assert_contains(out, "$2 = 3");
}

TEST(printf_x_and_display_show_the_current_pe)
{
    const char *out = session(
        "", "break checkpoint if $_pe == 2;run;printf \"[%d %s]\\n\", hidden, \"hidden\";"
            "x/2dw table;x/1xb &hidden;x/i $pc;display hidden;display/x table[1];display/2dw table;"
            "undisplay 2;info display;delete;break shmem_finalize if $_pe == 1;c;x/s &mine");
    const char *const expected[] = {"[-202 hidden]\n",
                                    "<table>:\t0\t202\n",
                                    "<hidden>:\t0x36\n",
                                    "=> 0x",
                                    "1: hidden = -202\n",
                                    "2: /x table[1] = 0xca\n",
                                    "1:   y  hidden\n3:   y  /2dw table\n",
                                    "1: hidden = -201\n3: x/2dw table\n",
                                    "<table>:\t0\t201\n",
                                    "<mine>:\t\"e\"\n"};
    for (size_t index = 0; index < COUNT_OF(expected); index++)
        assert_contains(out, expected[index]);
}

TEST(a_finding_stops_at_the_faulty_call)
{
    const char *out = session("bad-pe", "run;p me;p mine;c");
    assert_contains(out, "error[bad-pe]");
    assert_contains(out, marked("/", source, "bad-pe", "\n"));
    assert_contains(out, "$1 = 2");
    assert_contains(out, "$2 = 102");
    assert_contains(out, "exited with code 0106");
}

TEST(a_deadlock_stops_with_every_pe_in_view)
{
    const char *out = session("deadlock", "run;info pes;pe print mine");
    assert_contains(out, "error[deadlock]");
    const char *waiting =
        marked("waiting in shmem_int_wait_until at ", source, "deadlock", " in main()");
    assert_int_equal(occurrences(out, waiting), 3);
    assert_contains(out, "PE 0: 100\nPE 1: 101\nPE 2: 102\nPE 3: 103\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_breakpoint_holds_for_all_pes),
        CASE(every_pe_is_there_at_the_first_breakpoint),
        CASE(a_condition_selects_a_pe_whose_globals_are_then_printed),
        CASE(static_variables_of_other_files_are_the_pes_own),
        CASE(assignments_and_watchpoints_reach_the_pes_own_static_variables),
        CASE(printf_x_and_display_show_the_current_pe),
        CASE(a_finding_stops_at_the_faulty_call),
        CASE(a_deadlock_stops_with_every_pe_in_view),
    };
    return RUN_CASES(cases);
}
