/* --repeat: the same job under one chaos seed after another, and whether they print the same. */
#include "core/output/handover.h"
#include "core/output/variety.h"
#include "core/system/error_text.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

char *present_command(const struct request *request)
{
    struct options options;
    char *command;
    FILE *out = open_text(&command);
    if (!options_from_environment(&options))
        exit(STATUS_REFUSED);
    options_print_command(out, &options, command_to_repeat(request, options.npes));
    fclose(out);
    return command;
}

static struct outcome run_with_seed(const struct request *request, int run)
{
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, request->first_seed + (uint64_t)run - 1);
    set_variable(option_table[OPTION_CHAOS].variable, seed);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "shmemu: run %d of %d, seed %s\n", run, request->repeat, seed);
    struct outcome outcome = run_once(request);
    if (has_failed(outcome))
        fprintf(stderr, "shmemu: run %d of %d %s, with --chaos=%s\n", run, request->repeat,
                runs_are_interrupted() ? "was interrupted" : "failed", seed);
    return outcome;
}

struct outcome run_job(const struct request *request)
{
    if (!request->repeat)
        return run_once(request);
    int transcript = handover_file_new();
    if (transcript < 0)
        refuse("--repeat cannot keep the runs' output: %s", error_text(errno));
    set_variable(TRANSCRIPT_VARIABLE, handover_file_path(transcript));
    struct variety *variety = variety_new();
    struct outcome outcome = {0};
    for (int run = 1; run <= request->repeat && !has_failed(outcome); run++) {
        outcome = run_with_seed(request, run);
        if (variety_add(variety, transcript))
            variety_set_replay(variety, present_command(request));
    }
    if (!has_failed(outcome)) {
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "shmemu: every run passed\n");
        variety_print(variety, stderr);
    }
    variety_free(variety);
    close(transcript);
    return outcome;
}
