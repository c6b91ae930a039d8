#include "core/options/option_table.h"
#include "tests/support/harness.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void unset_all_variables(void)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (option_table[id].variable)
            unsetenv(option_table[id].variable);
        if (option_table[id].old_variable)
            unsetenv(option_table[id].old_variable);
    }
}

/* The options when just these variables are set: name, value, and so on up to a NULL. */
static struct options options_with(const char *const *settings)
{
    unset_all_variables();
    for (; *settings; settings += 2)
        setenv(settings[0], settings[1], 1);
    struct options options;
    assert_true(options_from_environment(&options));
    return options;
}
#define OPTIONS_WITH(...) options_with((const char *[]){__VA_ARGS__, NULL})

static size_t size_of(const char *text)
{
    size_t size;
    if (parse_size(text, &size))
        fail_msg("\"%s\" was refused", text);
    return size;
}

TEST(sizes_are_read_as_the_specification_says)
{
    assert_int_equal(size_of("20m"), 20971520);
    assert_int_equal(size_of("3.1M"), 3250586);
    assert_int_equal(size_of(".5m"), size_of("0.5m"));
    assert_int_equal(size_of("20kk"), 20480);
    assert_int_equal(size_of("0"), 0);
    assert_int_equal(size_of("0.1"), 1);
    assert_int_equal(size_of("2T"), 2ULL << 40);
    assert_int_equal(size_of("1e6"), 1000000);
    assert_int_equal(size_of("9007199254740993"), 9007199254740993);
}

TEST(sizes_are_read_as_people_type_them)
{
    const char *const gigabytes[] = {"1G", "1gb", "1GiB", "1 GB", " 1g\r\n", "+1g", "1.g", "1024M"};
    for (size_t i = 0; i < COUNT_OF(gigabytes); i++)
        assert_int_equal(size_of(gigabytes[i]), 1 << 30);
}

TEST(bad_sizes_are_refused)
{
    const char *const bad[] = {"",    " ",   "m",    ".",    "-1",     "-0",      "12x",
                               "inf", "nan", "1,5G", "1..2", "1e9999", "9999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (!parse_size(bad[i], &(size_t){0}))
            fail_msg("\"%s\" was accepted", bad[i]);
}

TEST(a_size_is_the_ceiling_of_the_exact_product)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint64_t thousandths = random_below(&seed, 10000000), power = random_below(&seed, 5);
        char text[32];
        snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64 "%c", thousandths / 1000,
                 thousandths % 1000, " kMgT"[power]);
        assert_int_equal(size_of(text), ((thousandths << 10 * power) + 999) / 1000);
    }
}

TEST(with_no_variable_a_job_is_one_plain_pe)
{
    struct options options = OPTIONS_WITH(NULL);
    assert_int_equal(options.npes, 1);
    assert_false(options.has_symmetric_size || options.check || options.chaos || options.debug);
    assert_null(options.suppressions);
}

TEST(each_variable_reaches_its_field)
{
    struct options options =
        OPTIONS_WITH("SHMEMU_NPES", "8\r", "SHMEMU_PPN", "2", "SHMEMU_TIMEOUT", "1.5m",
                     "SHMEMU_CHECK", "Yes", "SHMEMU_STATS", "0", "SHMEMU_TAG_OUTPUT", "1",
                     "SHMEMU_CHAOS", "0", "SHMEMU_TRACE", "t.json", "SHMEMU_REPORT", "");
    assert_int_equal(options.npes, 8);
    assert_int_equal(options.pes_per_node, 2);
    assert_true(options.timeout_seconds == 90);
    assert_true(options.check && options.tag_output && options.chaos);
    assert_false(options.stats || options.ordered_output);
    assert_int_equal(options.chaos_seed, 0);
    assert_string_equal(options.trace_path, "t.json");
    assert_null(options.report_path);
}

TEST(the_standard_switches_take_any_value)
{
    struct options options = OPTIONS_WITH("SHMEM_VERSION", "", "SHMEM_INFO", "0", "SMA_DEBUG", "n");
    assert_true(options.print_version && options.print_info && options.debug);
}

TEST(the_old_spelling_counts_only_alone)
{
    assert_int_equal(OPTIONS_WITH("SMA_SYMMETRIC_SIZE", "1k").symmetric_size, 1024);
    struct options both = OPTIONS_WITH("SMA_SYMMETRIC_SIZE", "bad", "SHMEM_SYMMETRIC_SIZE", "0");
    assert_true(both.has_symmetric_size);
    assert_int_equal(both.symmetric_size, 0);
}

TEST(info_lists_every_variable_with_its_value)
{
    OPTIONS_WITH("SMA_SYMMETRIC_SIZE", "77m");
    char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    options_print_info(out);
    fclose(out);
    assert_contains(text, "SHMEM_SYMMETRIC_SIZE    77m");
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].variable)
            assert_contains(text, option_table[id].variable);
}

TEST(the_printed_command_gives_the_same_job)
{
    struct options options = OPTIONS_WITH("SHMEMU_NPES", "3", "SHMEMU_CHAOS", "random",
                                          "SHMEMU_STATS", "no", "SHMEMU_TRACE", "it's $HOME");
    char command[512];
    FILE *out = fmemopen(command, sizeof command, "w");
    options_print_command(
        out, &options, (char *[]){"printenv", "SHMEMU_NPES", "SHMEMU_CHAOS", "SHMEMU_TRACE", NULL});
    fclose(out);
    assert_lacks(command, "--stats");
    unset_all_variables();
    assert_string_equal(run_cleanly("%s | awk '!seen[$0]++'", command),
                        case_text("3\n%" PRIu64 "\nit's $HOME\n", options.chaos_seed));
}

/* This one begins with a byte order mark. */
TEST(a_file_adds_to_the_suppressions)
{
    const char *path = case_text("%s/races", scratch_folder());
    run_cleanly("printf '\\357\\273\\277a.c:1' >'%s'", path);
    struct options options = OPTIONS_WITH("SHMEMU_SUPPRESS", "f", "SHMEMU_SUPPRESS_FILE", path);
    assert_string_equal(options.suppressions, "f\na.c:1");
}

TEST(a_word_for_off_switches_any_option_off)
{
    const char *const words[] = {"0", "no", "OFF", "false\r", "", " \r"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *off = words[i];
        struct options options =
            OPTIONS_WITH("SHMEMU_TRACE", off, "SHMEMU_REPORT", off, "SHMEMU_SUPPRESS_FILE", off,
                         "SHMEMU_PPN", off, "SHMEMU_TIMEOUT", off, "SHMEMU_STDOUT_FILE", off,
                         "SHMEMU_STDERR_FILE", off, "SHMEMU_CHAOS", off);
        assert_false(options.trace_path || options.report_path || options.suppression_file);
        assert_false(options.stdout_pattern || options.stderr_pattern);
        assert_false(options.pes_per_node || options.timeout_seconds > 0);
        assert_int_equal(options.chaos, strcmp(off, "0") == 0);
    }
    assert_string_equal(OPTIONS_WITH("SHMEMU_SUPPRESS", "off").suppressions, "off");
}

TEST(a_word_for_on_picks_a_seed_but_names_no_file)
{
    assert_true(OPTIONS_WITH("SHMEMU_CHAOS", "On").chaos);
    assert_int_equal(OPTIONS_WITH("SHMEMU_CHAOS", "1").chaos_seed, 1);
    const char *path;
    assert_non_null(parse_output_path("1", &path));
    assert_non_null(parse_output_pattern("yes", &path));
    assert_null(parse_output_path("./1", &path));
}

TEST(names_of_files_are_read_as_people_type_them)
{
    struct options options =
        OPTIONS_WITH("SHMEMU_TRACE", "t.json\r", "SHMEMU_REPORT", "-", "SHMEMU_STDOUT_FILE",
                     "100%%/%r", "SHMEMU_STDERR_FILE", "./0");
    assert_string_equal(options.trace_path, "t.json");
    assert_string_equal(options.report_path, "/dev/stdout");
    assert_string_equal(options.stdout_pattern, "100%%/%r");
    assert_string_equal(options.stderr_pattern, "./0");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(sizes_are_read_as_the_specification_says),
        CASE(sizes_are_read_as_people_type_them),
        CASE(bad_sizes_are_refused),
        CASE(a_size_is_the_ceiling_of_the_exact_product),
        CASE(with_no_variable_a_job_is_one_plain_pe),
        CASE(each_variable_reaches_its_field),
        CASE(the_standard_switches_take_any_value),
        CASE(the_old_spelling_counts_only_alone),
        CASE(info_lists_every_variable_with_its_value),
        CASE(the_printed_command_gives_the_same_job),
        CASE(a_file_adds_to_the_suppressions),
        CASE(a_word_for_off_switches_any_option_off),
        CASE(a_word_for_on_picks_a_seed_but_names_no_file),
        CASE(names_of_files_are_read_as_people_type_them),
    };
    return RUN_CASES(cases);
}
