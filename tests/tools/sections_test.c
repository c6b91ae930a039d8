/* `A : B` as the launcher reads it. */
#include "tests/tools/launching.h"

#define IN_SCRATCH "cd \"$SCRATCH\" && "
#define OSHRUN IN_SCRATCH "oshrun --ordered-output "

/* `show` prints its rank, its arguments, two variables and the last part of its folder. */
static void make_show(void)
{
    run_cleanly(IN_SCRATCH "mkdir -p top/in top/bin; printf '%%s\\n' '#!/bin/sh' "
                           "'IFS=,; echo \"$PMI_RANK/$PMI_SIZE $* $A $B ${PWD##*/}\"' >top/show; "
                           "chmod +x top/show; cp top/show top/bin/hidden");
}

static const char *shown(const char *arguments)
{
    make_show();
    return run_cleanly("cd \"$SCRATCH/top\" && oshrun --ordered-output %s", arguments);
}

TEST(ranks_go_to_the_sections_in_order)
{
    assert_string_equal(shown("-n 2 ./show a -n : ./show : -host localhost:2 ./show c"),
                        "0/5 a,-n   top\n1/5 a,-n   top\n2/5    top\n3/5 c   top\n4/5 c   top\n");
}

TEST(local_flags_hold_for_their_section_alone)
{
    assert_string_equal(shown("-env A 1 -wdir in ../show : -x B=2 -path bin hidden : ./show"),
                        "0/3  1  in\n1/3   2 top\n2/3    top\n");
    make_show();
    assert_string_equal(run_cleanly(IN_SCRATCH "cd top; A=1 B=2 oshrun --ordered-output -envnone "
                                               "-envlist A ./show : -envnone ./show : ./show"),
                        "0/3  1  top\n1/3    top\n2/3  1 2 top\n");
}

TEST(global_flags_hold_wherever_they_stand)
{
    assert_string_equal(shown("-genv B 2 : -env A 1 ./show : -genv A 3 --tag-output ./show"),
                        "[PE 0] 0/2  1 2 top\n[PE 1] 1/2  3 2 top\n");
    assert_string_equal(run_cleanly(OSHRUN "printenv SHMEM_DEBUG : -x SHMEM_DEBUG=0 true"), "0\n");
}

TEST(one_section_may_have_a_list_of_counts)
{
    struct result result = run(OSHRUN "-n 1,2 echo a : -n 1 printenv PMI_SIZE");
    assert_status(result, 0);
    assert_string_equal(result.out, "a\n2\na\na\n3\n");
    assert_refused("-n 1,2 true : -n 1,2 true", "only one section");
}

TEST(a_file_is_read_as_people_save_it)
{
    static const char *const flags[] = {"-configfile", "--app"};
    run_cleanly(IN_SCRATCH "printf '\\357\\273\\277# first\\r\\n-genv B 2\\r\\n\\r\\n"
                           "-n 2 ./show \"a # b\" c#d # more\\r\\n  // old\\n"
                           "-wdir in \\\\\\r\\n ../show : ./show e :\\n./show f' >'a list'");
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        assert_string_equal(shown(case_text("-x A=1 %s '../a list'", flags[index])),
                            "0/5 a # b,c#d 1 2 top\n1/5 a # b,c#d 1 2 top\n2/5  1 2 in\n"
                            "3/5 e 1 2 top\n4/5 f 1 2 top\n");
    run_cleanly(IN_SCRATCH "echo '-n 2 echo alone' >lone");
    assert_string_equal(run_cleanly(OSHRUN "--app lone"), "alone\nalone\n");
}

TEST(bad_sections_are_refused_before_any_runs)
{
    assert_refused("echo : echo :", "section 3 has no program");
    assert_refused("echo : : echo", "section 2 has no program");
    assert_refused("-n 2 : echo", "section 1 has no program");
    assert_refused("echo : -n 0 echo", "-n is \"0\"");
    assert_refused("echo : absent", "follows a \":\"");
    assert_refused("echo : -wdir absent echo", "cannot enter absent");
    assert_refused("-n 32768 absent : absent", "the sum of the sections");
}

TEST(bad_files_are_refused)
{
    run_cleanly(IN_SCRATCH "echo '# none' >empty; echo '--app loop' >loop; echo true >good");
    assert_refused("-configfile absent", "cannot read absent");
    assert_refused("-configfile /bin/true", "not a text file");
    assert_refused("-configfile empty", "empty names no program");
    assert_refused("--app loop", "only be given once");
    assert_refused("--app good true", "true cannot be given too");
    assert_refused("-n 2 --app good", "-np cannot be given too");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(ranks_go_to_the_sections_in_order),
        CASE(local_flags_hold_for_their_section_alone),
        CASE(global_flags_hold_wherever_they_stand),
        CASE(one_section_may_have_a_list_of_counts),
        CASE(a_file_is_read_as_people_save_it),
        CASE(bad_sections_are_refused_before_any_runs),
        CASE(bad_files_are_refused),
    };
    return RUN_CASES(cases);
}
