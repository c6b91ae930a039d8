/* Every option, once. The launcher turns a flag into its variable, and the job reads only the
 * variables, so a job started with no launcher has the same options. */
#include "core/options/option_table.h"

#include "core/compiler.h"
#include "core/memory.h"
#include "core/options/shell_words.h"
#include "core/options/suppressions.h"
#include "core/options/units.h"
#include "core/system/text_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name) offsetof(struct options, name)

const struct option_row option_table[OPTION_COUNT] = {
    [OPTION_NPES] = {"-np", "N", NULL, "SHMEMU_NPES", NULL, parse_pe_count, FIELD(npes),
                     "run N PEs, or 2,3,4 in turn; -n is the same"},
    [OPTION_PPN] = {"--ppn", "K", NULL, "SHMEMU_PPN", NULL, parse_pe_count, FIELD(pes_per_node),
                    "make the job look like nodes of K PEs"},
    [OPTION_HEAP_SIZE] = {"--heap-size", "SIZE", NULL, "SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE",
                          parse_size, FIELD(symmetric_size),
                          "give each PE a heap of SIZE, as in 512M or 1.5G"},
    [OPTION_EXPORT] = {"-x", "NAME[=VALUE]", .meaning = "set a variable; all others pass anyway"},
    [OPTION_TAG_OUTPUT] = {"--tag-output", NULL, "1", "SHMEMU_TAG_OUTPUT", NULL, parse_switch,
                           FIELD(tag_output), "begin each line of output with its PE"},
    [OPTION_TIMESTAMP_OUTPUT] = {"--timestamp-output", NULL, "1", "SHMEMU_TIMESTAMP_OUTPUT", NULL,
                                 parse_switch, FIELD(timestamp_output),
                                 "begin each line of output with the time"},
    [OPTION_ORDERED_OUTPUT] = {"--ordered-output", NULL, "1", "SHMEMU_ORDERED_OUTPUT", NULL,
                               parse_switch, FIELD(ordered_output),
                               "print the output PE by PE, for diffing"},
    [OPTION_STDOUT_FILE] = {"--stdout-file", "FILE", NULL, "SHMEMU_STDOUT_FILE", NULL,
                            parse_output_pattern, FIELD(stdout_pattern),
                            "send standard output to FILE; %r is the PE"},
    [OPTION_STDERR_FILE] = {"--stderr-file", "FILE", NULL, "SHMEMU_STDERR_FILE", NULL,
                            parse_output_pattern, FIELD(stderr_pattern),
                            "send standard error to FILE; %r is the PE"},
    [OPTION_TIMEOUT] = {"--timeout", "SECONDS", NULL, "SHMEMU_TIMEOUT", NULL, parse_seconds,
                        FIELD(timeout_seconds), "after so long, say where each PE is and stop"},
    [OPTION_CHECK] = {"--check", NULL, "1", "SHMEMU_CHECK", NULL, parse_switch, FIELD(check),
                      "look for races, overruns and misuse of the API"},
    [OPTION_SUPPRESS] = {"--suppress", "WHERE", NULL, "SHMEMU_SUPPRESS", NULL, parse_suppressions,
                         FIELD(suppressions), "ignore findings at [KIND:]FUNCTION or FILE:LINE"},
    [OPTION_SUPPRESS_FILE] = {"--suppress-file", "FILE", NULL, "SHMEMU_SUPPRESS_FILE", NULL,
                              parse_path, FIELD(suppression_file),
                              "ignore races at the places that FILE lists"},
    [OPTION_CHAOS] = {"--chaos", "SEED", FRESH_SEED, "SHMEMU_CHAOS", NULL, parse_seed,
                      FIELD(chaos_seed), "deliver late and out of order; a seed replays"},
    [OPTION_REPEAT] = {"--repeat", "N", .parse = parse_repeat_count,
                       .meaning = "try N chaos seeds, and stop at the first failure"},
    [OPTION_EXPLORE] = {"--explore", "N", "10000", "SHMEMU_EXPLORE", NULL, parse_repeat_count,
                        FIELD(explore), "run and check every schedule, or at most N"},
    [OPTION_REPLAY] = {"--replay", "RUN", NULL, "SHMEMU_REPLAY", NULL, parse_path, FIELD(replay),
                       "make a run that --explore found again"},
    [OPTION_EXPECT] = {"--expect", "FILE", NULL, "SHMEMU_EXPECT", NULL, parse_path,
                       FIELD(expect_pattern), "fail a run whose output differs from FILE"},
    [OPTION_FINDINGS] = {"--findings", "FILE", .parse = parse_output_path,
                         .meaning = "write the findings as SARIF, for GitHub and editors"},
    [OPTION_GDB] = {"--gdb", .implied = "", .meaning = "open the whole job in one gdb"},
    [OPTION_MACHINE] = {"--machine", "NAME", NULL, "SHMEMU_MACHINE", NULL, parse_path,
                        FIELD(machine), "time as on slingshot, infiniband, ethernet or a file"},
    [OPTION_LATENCY] = {"--latency", "TIME", NULL, "SHMEMU_LATENCY", NULL, parse_duration,
                        FIELD(latency), "the same, with TIME between nodes, as in 2us"},
    [OPTION_BANDWIDTH] = {"--bandwidth", "RATE", NULL, "SHMEMU_BANDWIDTH", NULL, parse_bandwidth,
                          FIELD(bandwidth), "the same, with RATE between nodes, as in 10GB/s"},
    [OPTION_CPU_SPEED] = {"--cpu-speed", "FACTOR", NULL, "SHMEMU_CPU_SPEED", NULL, parse_factor,
                          FIELD(cpu_speed), "the machine computes FACTOR times as fast"},
    [OPTION_NO_COMPUTE] = {"--no-compute", NULL, "1", "SHMEMU_NO_COMPUTE", NULL, parse_switch,
                           FIELD(no_compute), "it computes in no time, so runs repeat exactly"},
    [OPTION_WEAK] = {"--weak", NULL, "1", "SHMEMU_WEAK", NULL, parse_switch, FIELD(weak_scaling),
                     "for the table of -np 1,4,16: work grows with PEs"},
    [OPTION_STATS] = {"--stats", NULL, "1", "SHMEMU_STATS", NULL, parse_switch, FIELD(stats),
                      "print calls, bytes and waiting time at exit"},
    [OPTION_TRACE] = {"--trace", "FILE", NULL, "SHMEMU_TRACE", NULL, parse_output_path,
                      FIELD(trace_path), "write a Trace Event JSON file, for Perfetto"},
    [OPTION_REPORT] = {"--report", "FILE", NULL, "SHMEMU_REPORT", NULL, parse_output_path,
                       FIELD(report_path), "write an HTML page that shows what the job did"},
    [OPTION_HELP] = {"--help", .implied = "", .meaning = "print these options"},
    [OPTION_VERSION] = {"--version", .implied = "", .meaning = "print the version"},
    [OPTION_PRINT_VERSION] = {NULL, NULL, NULL, "SHMEM_VERSION", "SMA_VERSION", parse_presence,
                              FIELD(print_version), "if set, print the version at start-up"},
    [OPTION_PRINT_INFO] = {NULL, NULL, NULL, "SHMEM_INFO", "SMA_INFO", parse_presence,
                           FIELD(print_info), "if set, print these variables at start-up"},
    [OPTION_DEBUG] = {NULL, NULL, NULL, "SHMEM_DEBUG", "SMA_DEBUG", parse_presence, FIELD(debug),
                      "if set, print debugging messages"},
};

bool option_parse(const struct option_row *row, const char *name, const char *text, void *field)
{
    const char *expected = row->parse(text, field);
    if (expected)
        fprintf(stderr, "shmemu: %s is \"%s\", but must be %s\n", name, text, expected);
    return !expected;
}

bool option_is_switched_off(const struct option_row *row, const char *text)
{
    /* The job cannot do without the first, and the specification defines the others' values. */
    if (row == &option_table[OPTION_NPES] || row->old_variable)
        return false;
    /* 0 is a seed, and a function may have any name. */
    if (row->parse == parse_seed && !parse_seed(text, &(uint64_t){0}))
        return false;
    if (row->parse == parse_duration || row->parse == parse_bandwidth || row->parse == parse_factor)
        return is_blank(text) || (says_off(text) && !strchr(text, '0'));
    return is_blank(text) || (row->parse != parse_suppressions && says_off(text));
}

/* The spelling of the row's variable that is set, or NULL. */
static const char *variable_in_use(const struct option_row *row)
{
    const char *value = row->variable ? getenv(row->variable) : NULL;
    if (value)
        return option_is_switched_off(row, value) ? NULL : row->variable;
    return row->old_variable && getenv(row->old_variable) ? row->old_variable : NULL;
}

/* A script with CRLF line ends leaves one on each value, which is no part of a file's name. */
static const char *without_line_end(const char *variable)
{
    const char *value = getenv(variable);
    size_t length = strlen(value);
    while (length && strchr("\r\n", value[length - 1]))
        length--;
    if (!value[length])
        return value;
    char *trimmed = format_text("%.*s", (int)length, value);
    setenv(variable, trimmed, true);
    free(trimmed);
    return getenv(variable);
}

static bool add_suppression_file(struct options *options)
{
    static char *joined;
    const char *path = options->suppression_file;
    char *text = read_settings_file(path);
    if (!text) {
        fprintf(stderr, "shmemu: cannot read suppressions from %s: %s\n", path, strerror(errno));
        return false;
    }
    struct suppression bad = suppressions_first_malformed(text);
    if (bad.line)
        fprintf(stderr,
                "shmemu: %s:%d: a suppression is \"%.*s\", but must be " SUPPRESSION_FORM "\n",
                path, bad.line, bad.length, bad.text);
    free(joined);
    joined = format_text("%s\n%s", options->suppressions ? options->suppressions : "", text);
    free(text);
    options->suppressions = joined;
    return !bad.line;
}

/* Another library's launcher would start that many jobs of one PE, and each would succeed. */
static bool refuse_other_launcher(void)
{
    static const char *const job_sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
    for (size_t i = 0; i < COUNT_OF(job_sizes); i++) {
        const char *size = getenv(job_sizes[i]);
        if (size && strtol(size, NULL, 10) > 1) {
            fprintf(stderr,
                    "shmemu: another library's launcher started this program (%s is %s)\n"
                    "  help: start it with shmemu's own oshrun or mpiexec, and -np; for separate "
                    "jobs, set SHMEMU_NPES\n",
                    job_sizes[i], size);
            return true;
        }
    }
    return false;
}

/* A replay goes before a search that the environment asks for. */
static bool settle_scheduler(struct options *options)
{
    options->explore = options->replay ? 0 : options->explore;
    if (!options->explore && !options->replay)
        return true;
    options->check = true;
    if (options->chaos)
        fprintf(stderr, "shmemu: %s and --chaos do not go together: each decides the order\n",
                options->replay ? "--replay" : "--explore");
    return !options->chaos;
}

static bool machine_options_agree(const struct options *options)
{
    const char *needs_machine = options->no_compute      ? "--no-compute"
                                : options->weak_scaling  ? "--weak"
                                : options->cpu_speed > 0 ? "--cpu-speed"
                                                         : NULL;
    if (!options_name_machine(options) && needs_machine)
        fprintf(stderr, "shmemu: %s needs a machine, as with --machine slingshot\n", needs_machine);
    else if (options_name_machine(options) &&
             (options->chaos || options->explore || options->replay))
        fputs("shmemu: a machine decides the schedule, so it does not go with --chaos, --repeat, "
              "--explore or --replay\n",
              stderr);
    else
        return true;
    return false;
}

bool options_from_environment(struct options *options)
{
    if (!variable_in_use(&option_table[OPTION_NPES]) && refuse_other_launcher())
        return false;
    *options = (struct options){
        .npes = 1,
        .scaling_path = getenv(SCALING_VARIABLE),
        .transcript_path = getenv(TRANSCRIPT_VARIABLE),
        .journal_path = getenv(JOURNAL_VARIABLE),
        .has_symmetric_size = variable_in_use(&option_table[OPTION_HEAP_SIZE]) != NULL,
        .has_latency = variable_in_use(&option_table[OPTION_LATENCY]) != NULL,
        .chaos = variable_in_use(&option_table[OPTION_CHAOS]) != NULL,
    };
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        const char *name = variable_in_use(row);
        if (name && !option_parse(row, name, without_line_end(name), (char *)options + row->offset))
            return false;
    }
    if (!settle_scheduler(options) || !machine_options_agree(options))
        return false;
    return !options->suppression_file || add_suppression_file(options);
}

void options_drop_output_variables(void)
{
    static const enum option_id output[] = {OPTION_TAG_OUTPUT,     OPTION_TIMESTAMP_OUTPUT,
                                            OPTION_ORDERED_OUTPUT, OPTION_STDOUT_FILE,
                                            OPTION_STDERR_FILE,    OPTION_EXPECT};
    for (size_t index = 0; index < COUNT_OF(output); index++)
        unsetenv(option_table[output[index]].variable);
    unsetenv(TRANSCRIPT_VARIABLE);
}

void options_print_info(FILE *out)
{
    fputs("shmemu: environment variables (SMA_* is the deprecated spelling of SHMEM_*)\n", out);
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        if (!row->variable)
            continue;
        const char *name = variable_in_use(row);
        fprintf(out, "  %-23s %-9s %s\n", row->variable, name ? getenv(name) : "(unset)",
                row->meaning);
    }
}

static void print_flag(FILE *out, const struct option_row *row, const struct options *options,
                       bool has_counts)
{
    const char *name = variable_in_use(row);
    if (row == &option_table[OPTION_NPES]) {
        if (!has_counts)
            fprintf(out, "%s %d ", row->flag, options->npes);
    } else if (row == &option_table[OPTION_CHAOS] && options->chaos) {
        fprintf(out, "%s=%" PRIu64 " ", row->flag, options->chaos_seed);
    } else if (row == &option_table[OPTION_REPLAY] && options->replay) {
        fprintf(out, "%s=%s ", row->flag, options->replay);
    } else if (row == &option_table[OPTION_EXPLORE] && !options->explore) {
        return;
    } else if (name && row->value_name) {
        fprintf(out, "%s=", row->flag);
        print_shell_word(out, getenv(name));
        fputc(' ', out);
    } else if (name && *((const bool *)options + row->offset)) {
        fprintf(out, "%s ", row->flag);
    }
}

void options_print_command(FILE *out, const struct options *options, char *const *argv)
{
    const char *launcher = getenv(LAUNCHER_VARIABLE);
    char *const *command = options->command ? options->command : argv;
    bool has_counts = *command && !strcmp(*command, "-np"); /* as each section of several does */
    print_shell_word(out, launcher ? launcher : "oshrun");
    fputc(' ', out);
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++)
        if (row->flag)
            print_flag(out, row, options, has_counts);
    print_shell_words(out, command);
}
