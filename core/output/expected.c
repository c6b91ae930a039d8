#include "core/output/expected.h"

#include "core/memory.h"
#include "core/output/fragments.h"
#include "core/output/lines.h"
#include "core/system/error_text.h"
#include "core/system/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utstring.h>

char *expected_path(const char *pattern, int npes)
{
    UT_string path;
    utstring_init(&path);
    for (const char *mark; (mark = strstr(pattern, "%n")); pattern = mark + strlen("%n"))
        utstring_printf(&path, "%.*s%d", (int)(mark - pattern), pattern, npes);
    utstring_printf(&path, "%s", pattern);
    return utstring_body(&path);
}

char *expected_read(const char *path)
{
    char *text = read_text_file(path);
    if (!text)
        fprintf(stderr, "shmemu: cannot read the expected output from %s: %s\n", path,
                errno == EILSEQ ? "it is binary or UTF-16; save it as UTF-8" : error_text(errno));
    return text;
}

/* At worst each byte is a write of its own, and is flushed. */
size_t expected_room(const char *text)
{
    return TRANSCRIPT_ROOM + 40 * strlen(text);
}

static bool program_prints_tags(const struct transcript *transcript)
{
    struct lines printed = lines_of_transcript(transcript);
    bool has_tags = lines_remove_tags(&printed);
    lines_free(&printed);
    return has_tags;
}

/* A file whose lines all have tags may still be that of a program that prints them itself. */
static bool agrees(const char *text, const struct lines *printed,
                   const struct transcript *transcript)
{
    struct lines wanted = lines_of_text(text);
    bool is_same =
        !lines_differ(&wanted, printed, NULL, NULL) || fragments_make_up(transcript, text);
    if (!is_same && lines_remove_tags(&wanted))
        is_same = !lines_differ(&wanted, printed, NULL, NULL) ||
                  fragments_make_up_tagged(transcript, &wanted);
    lines_free(&wanted);
    return is_same;
}

bool expected_differs(const char *text, const struct transcript *transcript, FILE *out)
{
    struct lines printed = lines_of_transcript(transcript);
    bool differs = !transcript_is_whole(transcript) || !agrees(text, &printed, transcript);
    if (differs) {
        struct lines wanted = lines_of_text(text);
        if (!program_prints_tags(transcript))
            lines_remove_tags(&wanted);
        lines_differ(&wanted, &printed, out, "");
        lines_free(&wanted);
    }
    if (!transcript_is_whole(transcript))
        fputs("+... and far more than the file holds\n", out);
    lines_free(&printed);
    return differs;
}
