/* -np 2,3,4: the job once for each count. All are tried, since which of them fail is a clue. */
#include "core/output/handover.h"
#include "core/output/predictions.h"
#include "core/system/error_text.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool continues_list(const char *list, const char *word)
{
    bool has_comma = word && ((*list && list[strlen(list) - 1] == ',') || *word == ',');
    return has_comma && *word && !word[strspn(word, "0123456789, ")];
}

char *join_pe_counts(char *first, char **argv)
{
    while (continues_list(first, argv[optind]))
        first = format_text("%s%s", first, argv[optind++]);
    return first;
}

int read_pe_counts(struct pe_counts *counts, const char *flag, const char *list)
{
    int largest = 0;
    *counts = (struct pe_counts){allocate(strlen(list) + 1, sizeof(int)), 0};
    for (char *rest = format_text("%s", list); rest;) {
        int *npes = &counts->items[counts->count++];
        const char *expected = parse_pe_count(strsep(&rest, ","), npes);
        if (expected)
            refuse("%s is \"%s\", but %smust be %s", flag, list,
                   strchr(list, ',') ? "each count " : "", expected);
        largest = MAX(largest, *npes);
    }
    return largest;
}

/* Later counts would write over them. */
static void keep_files_of_failure(void)
{
    static const enum option_id files[] = {OPTION_TRACE, OPTION_REPORT, OPTION_STDOUT_FILE,
                                           OPTION_STDERR_FILE};
    for (size_t index = 0; index < COUNT_OF(files); index++)
        unsetenv(option_table[files[index]].variable);
}

static const char *with_count(const char *list, int npes)
{
    return list ? format_text("%s,%d", list, npes) : format_text("%d", npes);
}

/* Returns the path of the file in which the jobs leave their rows. */
static const char *begin_table(void)
{
    int file = handover_file_new();
    if (file < 0)
        refuse("cannot keep the runs' times: %s", error_text(errno));
    const char *path = handover_file_path(file);
    set_variable(SCALING_VARIABLE, path);
    return path;
}

struct outcome run_each_pe_count(const struct request *request)
{
    const struct pe_counts *counts = &request->pe_counts;
    if (counts->count < 2)
        return run_job(request);
    const char *table_path = request->is_predicted ? begin_table() : NULL;
    struct outcome first_failure = {0};
    const char *failed = NULL, *passed = NULL;
    for (size_t index = 0; index < counts->count; index++) {
        int npes = counts->items[index];
        set_variable(option_table[OPTION_NPES].variable, format_text("%d", npes));
        fprintf(stderr, "shmemu: with -np %d\n", npes);
        struct outcome outcome = run_job(request);
        if (runs_are_interrupted())
            return outcome;
        if (!has_failed(outcome)) {
            passed = with_count(passed, npes);
            continue;
        }
        first_failure = failed ? first_failure : outcome;
        failed = with_count(failed, npes);
        keep_files_of_failure();
    }
    struct scaling_table table = predictions_read(table_path, request->is_weak);
    if (table.count)
        scaling_print(stderr, &table);
    if (failed)
        fprintf(stderr, "shmemu: failed with -np %s%s%s\n", failed,
                passed ? "; passed with -np " : "", passed ? passed : "");
    return first_failure;
}
