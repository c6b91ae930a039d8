/* The flags of Open MPI's and MPICH's launchers. */
#include "tests/tools/launching.h"

#include <stdlib.h>

TEST(cluster_flags_are_accepted)
{
    assert_sets("--oversubscribe --allow-run-as-root --mca btl self,vader -mca a -b --bind-to none "
                "-np 4 --map-by ppr:2:node:PE=2 --rank-by=core -bind-to core -launcher fork",
                "SHMEMU_NPES", "4");
    assert_sets("--map-by ppr:3:node -H localhost:8", "SHMEMU_NPES", "3");
    assert_sets("-N 5", "SHMEMU_NPES", "5");
    assert_string_equal(run_cleanly("oshrun -wdir / pwd"), "/\n");
}

TEST(hosts_may_name_this_machine)
{
    assert_sets("-np 2 --host localhost:8", "SHMEMU_NPES", "2");
    assert_sets("-H \"LOCALHOST,127.0.0.1:2,::1,$HOSTNAME\"", "SHMEMU_NPES", "5");
    assert_sets("--hostfile <(printf '# ours\\r\\nlocalhost slots=3\\r\\n\\r\\nlocalhost:2')",
                "SHMEMU_NPES", "5");
    assert_sets("--hostfile <(printf '\\357\\273\\277localhost slots = 3 max_slots=9')",
                "SHMEMU_NPES", "3");
}

TEST(other_hosts_are_refused)
{
    assert_refused("--host localhost,node7.invalid:4 true", "\"node7.invalid\"");
    assert_refused("-hosts localhost2 true", "this machine only");
    assert_refused("-f <(echo node7.invalid slots=2) true", "\"node7.invalid\"");
    assert_refused("-machinefile absent true", "absent");
    assert_refused("-H localhost:many true", "slots");
}

static void assert_npes(const char *flags, long npes)
{
    assert_sets(flags, "SHMEMU_NPES", case_text("%ld", npes));
}

TEST(a_count_for_each_node_gives_the_number_of_pes)
{
    assert_npes("-ppn 2", 2);
    assert_npes("-ppn 2 -n 5", 5);
    assert_npes("-x SHMEMU_NPES=8 --ppn 2", 8);
    assert_npes("-hosts localhost:4 -ppn 3", 3);
    assert_npes("-ppn 3 -hosts localhost,localhost", 3);
    assert_npes("-ppn 2 -hosts localhost,127.0.0.1", 4);
    assert_npes("-H localhost:8 --ppn 2", 8);
    assert_npes("-H localhost:8 --pernode", 1);
    assert_npes("--map-by PPR:3:Node", 3);
    assert_npes("--ppr 3:node", 3);
    assert_npes("--mca rmaps_base_mapping_policy ppr:3:node", 3);
    assert_sets("-N 4 -np 8", "SHMEMU_PPN", "4");
    assert_sets("-N 4 -np 8 --ppn 2", "SHMEMU_PPN", "2");
    assert_sets("-N 4 -np 4", "SHMEMU_PPN", "");
}

/* The job is held to one processor, and so to one unit of every kind. */
TEST(a_count_for_each_unit_follows_the_machine)
{
    const char *const flags[] = {"-npersocket 3",          "--map-by ppr:3:socket:PE=2",
                                 "--map-by ppr:3:package", "--map-by ppr:3:numa",
                                 "--map-by ppr:3:L3cache", "--map-by ppr:3:core"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        assert_string_equal(
            run_cleanly(
                "taskset -c \"$(awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)\" "
                "oshrun %s printenv SHMEMU_NPES",
                flags[i]),
            "3\n3\n3\n");
    assert_npes("--map-by ppr:3:hwthread",
                3 * strtol(run_cleanly("env -u OMP_NUM_THREADS nproc"), NULL, 10));
    assert_npes("--use-hwthread-cpus",
                strtol(run_cleanly("env -u OMP_NUM_THREADS nproc"), NULL, 10));
    assert_refused("--map-by ppr:2:rack true", "\"rack\"");
    assert_refused("--map-by ppr:2 true", "ppr:2:socket");
    assert_refused("-npersocket 0 true", "-npersocket is \"0\"");
}

TEST(hosts_from_several_flags_count_as_in_open_mpi)
{
    assert_npes("-H localhost:2 -H localhost:3", 5);
    assert_npes("--hostfile <(echo localhost slots=5) -H localhost:2", 2);
    assert_npes("--default-hostfile <(echo localhost:5) -f <(echo localhost:2)", 2);
    assert_npes("--hostfile <(echo localhost max_slots=3)", 3);
    assert_npes("-H 'localhost:*'",
                strtol(run_cleanly("oshrun --ppr 1:core printenv SHMEMU_NPES"), NULL, 10));
    assert_npes("-rf <(printf 'rank 0=localhost slot=0\\r\\n\\n# two\\nrank 1 = +n0 slot=1')", 2);
    assert_npes("--map-by rankfile:file=<(printf 'rank %d=localhost slot=0\\n' 0 1 2)", 3);
    assert_refused("-rf <(echo rank 0=node7.invalid slot=0) true", "node7.invalid");
    assert_refused("-rf <(echo localhost) true", "rank 0=");
}

TEST(variables_are_set_in_every_spelling)
{
    assert_sets("-genv A=b=c", "A", "b=c");
    assert_sets("-env A= -n 2", "A", "");
    assert_sets("-env A -O2", "A", "-O2");
    assert_sets("--mca mca_base_env_list 'B=1;HOME;A=2'", "A", "2");
    run_cleanly("printf '# -x C=0\\n-mca a b -x A=1 -x A=\"2 3\"\\r\\n-x B=4' >\"$SCRATCH/tune\"");
    assert_sets("-x B=5 --tune tune", "A,$B,$C", "2 3,5,");
    assert_string_equal(run_cleanly("A=1 B=2 SHMEMU_CHECK=1 oshrun -genv C 3 -genvnone -genvlist A "
                                    "printenv | grep -E '^(A|B|C|PATH|SHMEMU_CHECK)=' | sort"),
                        "A=1\nC=3\nSHMEMU_CHECK=1\n");
}

TEST(the_standard_timeout_variable_yields_to_ours)
{
    const char *command = "MPIEXEC_TIMEOUT=%s oshrun %s sh -c 'echo $SHMEMU_TIMEOUT'";
    assert_string_equal(run_cleanly(command, "7", ""), "7\n");
    assert_string_equal(run_cleanly(command, "7", "--timeout 9"), "9\n");
    assert_string_equal(run_cleanly(command, "7", "--timeout 0"), "\n");
    assert_string_equal(run_cleanly(command, "-1", ""), "\n");
}

TEST(output_flags_become_our_patterns)
{
    run_cleanly("mkdir \"$SCRATCH/50%%\"");
    assert_string_equal(run_cleanly("cd \"$SCRATCH/50%%\" && oshrun -outfile-pattern o.%%g.%%r%%%% "
                                    "-wdir / printenv SHMEMU_STDOUT_FILE && cat o.0.0%%"),
                        case_text("%s/50%%%%/o.0.%%r%%%%\n", scratch_folder()));
    assert_sets("-errfile-pattern e.%h", "SHMEMU_STDERR_FILE",
                run_cleanly("printf $SCRATCH/e.$HOSTNAME"));
    assert_sets("--output-filename o%", "SHMEMU_STDOUT_FILE",
                case_text("%s/o%%%%/1/rank.%%r/stdout", scratch_folder()));
    assert_sets("--output-filename o:nojobid,nocopy", "SHMEMU_STDERR_FILE",
                case_text("%s/o/rank.%%r/stderr", scratch_folder()));
    assert_sets("--merge-stderr-to-stdout --output-filename o", "SHMEMU_STDERR_FILE",
                case_text("%s/o/1/rank.%%r/stdout", scratch_folder()));
    assert_string_equal(run_cleanly("oshrun --merge-stderr-to-stdout sh -c 'echo x >&2'"), "x\n");
    assert_sets("-prepend-pattern '[%r %t] '", "SHMEMU_TAG_OUTPUT$SHMEMU_TIMESTAMP_OUTPUT", "11");
    assert_sets("--output tag,TIMESTAMP", "SHMEMU_TAG_OUTPUT$SHMEMU_TIMESTAMP_OUTPUT", "11");
    assert_refused("-outfile-pattern o% true", "no other %");
    assert_refused("--output-filename o:xml true", "\"xml\"");
    assert_refused("--output xml true", "\"xml\"");
    assert_refused("-prepend-pattern hello true", "%r");
}

TEST(a_search_path_comes_before_the_usual_one)
{
    assert_string_equal(
        run_cleanly("cd \"$SCRATCH\" && mkdir 'my bin' && echo 'echo mine' >'my bin/true' && "
                    "chmod +x 'my bin/true' && oshrun -path 'absent:my bin' true"),
        "mine\n");
    assert_sets("-path absent", "PATH", getenv("PATH"));
}

TEST(a_host_file_is_read_before_the_folder_changes)
{
    run_cleanly("echo localhost:3 >\"$SCRATCH/three\"");
    assert_npes("-wdir / -f three", 3);
    assert_refused("-wdir absent true", "cannot enter absent");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(cluster_flags_are_accepted),
        CASE(hosts_may_name_this_machine),
        CASE(other_hosts_are_refused),
        CASE(a_count_for_each_node_gives_the_number_of_pes),
        CASE(a_count_for_each_unit_follows_the_machine),
        CASE(hosts_from_several_flags_count_as_in_open_mpi),
        CASE(variables_are_set_in_every_spelling),
        CASE(the_standard_timeout_variable_yields_to_ours),
        CASE(output_flags_become_our_patterns),
        CASE(a_search_path_comes_before_the_usual_one),
        CASE(a_host_file_is_read_before_the_folder_changes),
    };
    return RUN_CASES(cases);
}
