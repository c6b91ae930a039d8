#include "core/output/fragments.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utstring.h>

/* Fragments such as "." and ".." fit in countless ways. A search that has not ended after so many
 * tries for each byte accepts the text, which has the right bytes and each PE's in order. */
enum { TRIES_PER_BYTE = 256, LEAST_TRIES = 1 << 20 };

struct fragment {
    size_t unused; /* how many such have yet to find a place */
    size_t size;
    UT_hash_handle hh;
    char text[];
};

struct writer {
    UT_string open; /* its fragment so far */
    size_t place;   /* in the text, after its earlier ones */
};

struct puzzle {
    char *text; /* with as many newlines at its end as the PEs have written */
    size_t size;
    struct fragment *fragments;
    bool *has_size; /* whether a fragment is so long */
};

/* Returns false unless the text has the same bytes, each as often. */
static bool prepare_text(struct puzzle *puzzle, const struct transcript *transcript,
                         const char *text)
{
    ptrdiff_t surplus[UINT8_MAX + 1] = {0};
    struct passage passage;
    for (size_t cursor = 0; transcript_next(transcript, &cursor, &passage);)
        for (size_t index = 0; index < passage.size; index++)
            surplus[(unsigned char)passage.bytes[index]]++;
    size_t size = strlen(text);
    while (size && strchr("\r\n", text[size - 1]))
        size--;
    puzzle->text = allocate(size + (size_t)surplus['\n'] + 1, 1);
    for (size_t index = 0; index < size; index++) {
        surplus[(unsigned char)text[index]]--;
        if (text[index] != '\r')
            puzzle->text[puzzle->size++] = text[index];
    }
    for (; surplus['\n'] > 0; surplus['\n']--)
        puzzle->text[puzzle->size++] = '\n';
    surplus['\r'] = 0;
    return !memcmp(surplus, (ptrdiff_t[UINT8_MAX + 1]){0}, sizeof surplus);
}

/* Returns false if it is not in the text after the writer's earlier ones. */
static bool close_fragment(struct puzzle *puzzle, struct writer *writer)
{
    const char *bytes = utstring_body(&writer->open);
    size_t size = utstring_len(&writer->open);
    if (!size)
        return true;
    const char *found =
        memmem(puzzle->text + writer->place, puzzle->size - writer->place, bytes, size);
    if (!found)
        return false;
    writer->place = (size_t)(found - puzzle->text) + size;
    struct fragment *fragment;
    HASH_FIND(hh, puzzle->fragments, bytes, size, fragment);
    if (!fragment) {
        fragment = allocate(1, sizeof *fragment + size);
        fragment->size = size;
        memcpy(fragment->text, bytes, size);
        HASH_ADD_KEYPTR(hh, puzzle->fragments, fragment->text, size, fragment);
    }
    fragment->unused++;
    puzzle->has_size[size] = true;
    utstring_clear(&writer->open);
    return true;
}

static bool collect_fragments(struct puzzle *puzzle, const struct transcript *transcript)
{
    size_t npes = (size_t)transcript_npes(transcript);
    struct writer *writers = allocate(npes, sizeof *writers);
    for (size_t pe = 0; pe < npes; pe++)
        utstring_init(&writers[pe].open);
    bool fits = true;
    struct passage passage;
    for (size_t cursor = 0; fits && transcript_next(transcript, &cursor, &passage);) {
        struct writer *writer = &writers[passage.pe];
        utstring_reserve(&writer->open, passage.size + 1);
        for (size_t index = 0; fits && index < passage.size; index++) {
            if (passage.bytes[index] != '\r')
                utstring_bincpy(&writer->open, passage.bytes + index, 1);
            if (passage.bytes[index] == '\n')
                fits = close_fragment(puzzle, writer);
        }
        fits = fits && (!passage.is_flushed || close_fragment(puzzle, writer));
    }
    for (size_t pe = 0; pe < npes; pe++) {
        fits = fits && close_fragment(puzzle, &writers[pe]);
        utstring_done(&writers[pe].open);
    }
    free(writers);
    return fits;
}

/* Depth first, and the shortest fragment first. */
static bool can_be_tiled(const struct puzzle *puzzle)
{
    struct fragment **laid = allocate(puzzle->size + 1, sizeof(struct fragment *));
    size_t count = 0, place = 0, size = 0, longest = puzzle->size;
    size_t tries = LEAST_TRIES + TRIES_PER_BYTE * puzzle->size;
    while (longest && !puzzle->has_size[longest])
        longest--;
    for (; place < puzzle->size && tries; tries--) {
        struct fragment *fragment = NULL;
        if (++size > longest || place + size > puzzle->size) {
            if (!count)
                break;
            laid[--count]->unused++;
            size = laid[count]->size;
            place -= size;
        } else if (puzzle->has_size[size]) {
            HASH_FIND(hh, puzzle->fragments, puzzle->text + place, size, fragment);
        }
        if (fragment && fragment->unused) {
            fragment->unused--;
            laid[count++] = fragment;
            place += size;
            size = 0;
        }
    }
    free(laid);
    return place == puzzle->size || !tries;
}

bool fragments_make_up(const struct transcript *transcript, const char *text)
{
    struct puzzle puzzle = {0};
    bool fits = prepare_text(&puzzle, transcript, text);
    puzzle.has_size = allocate(puzzle.size + 1, sizeof *puzzle.has_size);
    fits = fits && collect_fragments(&puzzle, transcript) && can_be_tiled(&puzzle);
    struct fragment *fragment = puzzle.fragments;
    HASH_CLEAR(hh, puzzle.fragments);
    for (struct fragment *next; fragment; fragment = next) {
        next = fragment->hh.next;
        free(fragment);
    }
    free(puzzle.has_size);
    free(puzzle.text);
    return fits;
}

/* A PE's place in its tagged lines. */
struct reader {
    const struct line *line, *end;
    size_t offset;
    bool is_flushed;
    size_t spare_blanks; /* a newline straight after a flush may have got a tag of its own */
};

static void next_line(struct reader *reader)
{
    reader->line++;
    reader->offset = 0;
}

static bool read_byte(struct reader *reader, char byte)
{
    bool follows_flush = reader->is_flushed && reader->offset;
    reader->is_flushed = false;
    if (reader->line == reader->end)
        return byte == '\n';
    bool is_at_end = reader->offset == reader->line->size;
    if (byte == '\n') {
        reader->spare_blanks += follows_flush;
        next_line(reader);
        return is_at_end;
    }
    if (is_at_end && follows_flush)
        next_line(reader);
    else
        for (; reader->spare_blanks && reader->line < reader->end && !reader->line->size;
             reader->spare_blanks--)
            next_line(reader);
    reader->spare_blanks = 0;
    return reader->line < reader->end && reader->offset < reader->line->size &&
           reader->line->text[reader->offset++] == byte;
}

static bool is_read_out(struct reader *reader)
{
    while (reader->line < reader->end && reader->offset == reader->line->size)
        next_line(reader);
    return reader->line == reader->end;
}

bool fragments_make_up_tagged(const struct transcript *transcript, const struct lines *lines)
{
    int npes = transcript_npes(transcript);
    struct reader *readers = allocate((size_t)npes, sizeof *readers);
    const struct line *line = lines->items, *end = line + lines->count;
    for (int pe = 0; pe < npes; readers[pe++].end = line)
        for (readers[pe].line = line; line < end && line->pe == pe;)
            line++;
    bool fits = line == end;
    struct passage passage;
    for (size_t cursor = 0; fits && transcript_next(transcript, &cursor, &passage);) {
        struct reader *reader = &readers[passage.pe];
        for (size_t index = 0; fits && index < passage.size; index++)
            fits = passage.bytes[index] == '\r' || read_byte(reader, passage.bytes[index]);
        reader->is_flushed |= passage.is_flushed;
    }
    for (int pe = 0; fits && pe < npes; pe++)
        fits = is_read_out(&readers[pe]);
    free(readers);
    return fits;
}
