/* The launcher's part of --expect and --findings. The job compares its own output and notes its own
 * findings; the launcher outlives it, however it ends, and sums up all the runs. */
#include "core/options/shell_words.h"
#include "core/output/expected.h"
#include "core/output/handover.h"
#include "core/output/journal.h"
#include "core/output/output_file.h"
#include "core/system/error_text.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int journal_file = -1;
static struct output_file findings_file;
static file_writer *write_sarif;
static bool expects_output;

static int new_file(void)
{
    int file = handover_file_new();
    if (file < 0)
        refuse("cannot make a file in memory for the runs: %s", error_text(errno));
    return file;
}

static void refuse_same_file(const char *other_name, const char *other_path)
{
    struct stat other;
    const struct stat *own = &findings_file.identity;
    if (!other_path || !findings_file.path || !S_ISREG(own->st_mode))
        return;
    bool both_exist = !stat(other_path, &other) && !stat(findings_file.path, &(struct stat){0});
    if (both_exist ? other.st_dev == own->st_dev && other.st_ino == own->st_ino
                   : !strcmp(other_path, findings_file.path))
        refuse("the findings and the %s cannot both be in %s", other_name, other_path);
}

/* A pipe, as from <(./model), can be read only once. */
static void check_expected_file(const char *pattern, int npes)
{
    const char *path = expected_path(pattern, npes), *text = expected_read(path);
    if (!text)
        exit(STATUS_REFUSED);
    refuse_same_file("expected output", path);
    struct stat status;
    if (stat(path, &status) || S_ISREG(status.st_mode) || strcmp(path, pattern) != 0)
        return;
    int copy = new_file();
    if (dprintf(copy, "%s", text) < 0)
        refuse("cannot keep the expected output: %s", error_text(errno));
    set_variable(option_table[OPTION_EXPECT].variable, handover_file_path(copy));
}

static void open_findings(const char *path, const struct options *options)
{
    if (!output_file_open(&findings_file, "findings", path))
        exit(STATUS_REFUSED);
    refuse_same_file("trace", options->trace_path);
    refuse_same_file("report", options->report_path);
    void *plugin = dlopen(installed_path("lib/shmemu/writers.so"), RTLD_NOW);
    write_sarif = plugin ? (file_writer *)dlsym(plugin, SARIF_WRITER) : NULL;
    if (!write_sarif)
        refuse("cannot load the writers plugin: %s", dlerror());
}

bool begin_grading(const struct request *request, const struct options *options)
{
    expects_output = options->expect_pattern;
    if (request->findings_path)
        open_findings(request->findings_path, options);
    if (expects_output) {
        check_expected_file(options->expect_pattern, options->npes);
        for (size_t index = 0;
             strstr(options->expect_pattern, "%n") && index < request->pe_counts.count; index++)
            if (request->pe_counts.items[index] != options->npes)
                check_expected_file(options->expect_pattern, request->pe_counts.items[index]);
    }
    if (!request->findings_path && !expects_output)
        return false;
    /* The launcher of an outer script may be collecting findings already. */
    if (!request->findings_path)
        journal_file = handover_file_open(options->journal_path, O_RDONLY);
    if (journal_file < 0) {
        journal_file = new_file();
        set_variable(JOURNAL_VARIABLE, handover_file_path(journal_file));
    }
    return true;
}

static char *command_text(char *const *words)
{
    char *text;
    FILE *out = open_text(&text);
    print_shell_words(out, words);
    fclose(out);
    return text;
}

struct outcome finish_grading(const struct request *request, struct outcome outcome,
                              char *const *argv)
{
    if (journal_file < 0)
        return outcome;
    struct journal journal = journal_read(journal_file);
    if (expects_output && !journal.has_compared_output && !has_failed(outcome) &&
        !request->wants_gdb) {
        fprintf(
            stderr,
            "shmemu: --expect has compared nothing, since %s started no job that records its "
            "output\n"
            "  help: run a program whose main is each PE's, and that does not call shmemu_run\n",
            request->command[0]);
        outcome.status = STATUS_REFUSED;
    }
    /* A write past `ulimit -f` or into a closed pipe then fails with an error that can be told. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    struct sarif_log log = {journal, outcome, command_text(argv)};
    if (write_sarif && !output_file_write(&findings_file, write_sarif, &log) &&
        !has_failed(outcome))
        outcome.status = STATUS_REFUSED;
    return outcome;
}
