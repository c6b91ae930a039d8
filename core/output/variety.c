#include "core/output/variety.h"

#include "core/memory.h"
#include "core/output/lines.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_SHOWN = 4, MOST_COUNTED = 1000 };

struct variety {
    size_t runs, count; /* past the most, the count stays at one more */
    uint64_t digests[MOST_COUNTED];
    struct sample {
        struct transcript *transcript;
        char *replay;
        size_t runs;
    } samples[MOST_SHOWN];
};

struct variety *variety_new(void)
{
    return allocate(1, sizeof(struct variety));
}

void variety_free(struct variety *variety)
{
    for (size_t index = 0; index < MOST_SHOWN; index++) {
        transcript_free(variety->samples[index].transcript);
        free(variety->samples[index].replay);
    }
    free(variety);
}

static bool count_output(struct variety *variety, int file)
{
    uint64_t digest;
    if (!transcript_read_digest(file, &digest))
        return false;
    size_t index = 0;
    while (index < MIN(variety->count, MOST_COUNTED) && variety->digests[index] != digest)
        index++;
    bool is_new = index == variety->count, is_shown = index < MOST_SHOWN;
    if (is_new && is_shown && !(variety->samples[index].transcript = transcript_read(file)))
        return false;
    if (index < MOST_COUNTED)
        variety->digests[index] = digest;
    if (is_shown)
        variety->samples[index].runs++;
    variety->count += is_new;
    variety->runs++;
    return is_new && is_shown;
}

bool variety_add(struct variety *variety, int file)
{
    bool is_shown = count_output(variety, file);
    (void)!ftruncate(file, 0);
    return is_shown;
}

void variety_set_replay(struct variety *variety, const char *command)
{
    variety->samples[variety->count - 1].replay = format_text("%s", command);
}

static void print_difference(const struct transcript *first, const struct transcript *other,
                             FILE *out)
{
    struct lines before = lines_of_transcript(first), after = lines_of_transcript(other);
    if (!transcript_is_whole(first) || !transcript_is_whole(other))
        fprintf(out, "    the difference is not shown, since the output is over %d MiB\n",
                TRANSCRIPT_ROOM >> 20);
    else if (!lines_differ(&before, &after, out, "    "))
        fputs("    it differs only in line ends, or in the order of a PE's threads\n", out);
    lines_free(&before);
    lines_free(&after);
}

void variety_print(const struct variety *variety, FILE *out)
{
    if (variety->count < 2)
        return;
    fprintf(out, "shmemu: the runs print different things: %s%zu different outputs in %zu runs\n",
            variety->count > MOST_COUNTED ? "over " : "", MIN(variety->count, MOST_COUNTED),
            variety->runs);
    for (size_t index = 0; index < MIN(variety->count, MOST_SHOWN); index++) {
        const struct sample *sample = &variety->samples[index];
        fprintf(out, "  output %zu, from %zu run%s; to replay: %s\n", index + 1, sample->runs,
                sample->runs == 1 ? "" : "s", sample->replay);
        if (index)
            print_difference(variety->samples->transcript, sample->transcript, out);
    }
    fputs("  help: if only one is right, save it with --tag-output, and --expect FILE fails the "
          "others\n",
          out);
}
