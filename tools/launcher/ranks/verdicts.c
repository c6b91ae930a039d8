#include "tools/launcher/ranks/verdicts.h"

#include "core/hash.h"
#include "core/output/expected.h"
#include "core/output/handover.h"
#include "core/output/journal.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/tool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct request *request;
static const struct options *options;
static struct transcript *transcript;
static const char *expected_file, *expected;

struct transcript *verdicts_open(const struct request *given_request,
                                 const struct options *given_options)
{
    request = given_request;
    options = given_options;
    if (options->expect_pattern) {
        expected_file = expected_path(options->expect_pattern, options->npes);
        expected = expected_read(expected_file);
        if (!expected)
            exit(STATUS_REFUSED);
        journal_note_comparison(options->journal_path);
    }
    if (!expected && !options->transcript_path)
        return NULL;
    transcript =
        transcript_new(options->npes, expected ? expected_room(expected) : TRANSCRIPT_ROOM);
    if (!transcript)
        exit(STATUS_REFUSED);
    return transcript;
}

static void post(const char *kind, const char *headline, const char *details)
{
    const char *text = format_text("%s\n%s", headline, details);
    relay_say(format_text("error[%s]: %s", kind, text));
    struct journal_entry entry = {hash_bytes(HASH_START, headline, strlen(headline)) | 1,
                                  kind,
                                  true,
                                  format_text("%s\n", text),
                                  present_command(request),
                                  1,
                                  {{request->file, "", "", 0}}};
    if (options->journal_path)
        journal_add(options->journal_path, &entry);
}

static char *indented(char *lines)
{
    char *text;
    FILE *out = open_text(&text);
    for (const char *line, *gap = ""; (line = strtok_r(lines, "\n", &lines)); gap = "\n")
        fprintf(out, "%s  %s", gap, line);
    fclose(out);
    return text;
}

struct outcome judge_output(void)
{
    if (!expected)
        return (struct outcome){0};
    char *difference;
    FILE *out = open_text(&difference);
    fprintf(out, "--- %s\n+++ this run\n", expected_file);
    bool differs = expected_differs(expected, transcript, out);
    fclose(out);
    if (differs)
        post("wrong-output", format_text("the output differs from %s", expected_file),
             indented(difference));
    return (struct outcome){.status = differs ? STATUS_FINDING : 0};
}

void save_output(void)
{
    int file = handover_file_open(options->transcript_path, O_WRONLY);
    if (file < 0)
        return;
    transcript_save(transcript, file);
    close(file);
}

struct outcome report_timeout(const char *details)
{
    double seconds = options->timeout_seconds;
    post(
        "timeout",
        format_text("the job is still running after %g second%s", seconds, seconds == 1 ? "" : "s"),
        format_text("%s  help: if the job is only slow, raise --timeout", details));
    return (struct outcome){.status = STATUS_TIMEOUT};
}
