/* A record is a header and then texts, each with its NUL. */
#include "core/output/journal.h"

#include "core/memory.h"
#include "core/output/handover.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <utstring.h>

enum { COMPARISON_KEY = 0 };

struct record_header {
    uint64_t key;
    size_t text_size;
    int is_error, place_count;
    int lines[MOST_PLACES];
};

/* Returns where the next begins, or 0 if there is no record here. */
static off_t read_header(int file, off_t offset, struct record_header *header)
{
    if (pread(file, header, sizeof *header, offset) != sizeof *header)
        return 0;
    return offset + (off_t)(sizeof *header + header->text_size);
}

static bool holds(int file, uint64_t key)
{
    struct record_header header;
    for (off_t offset = 0; (offset = read_header(file, offset, &header));)
        if (header.key == key)
            return true;
    return false;
}

static bool append(const char *path, const void *record, size_t size, uint64_t key)
{
    int file = handover_file_open(path, O_RDWR | O_APPEND);
    if (file < 0)
        return false;
    flock(file, LOCK_EX);
    bool is_kept = holds(file, key) || write(file, record, size) == (ssize_t)size;
    flock(file, LOCK_UN); /* a PE's child may have a copy of the descriptor */
    close(file);
    return is_kept;
}

static void add_text(UT_string *record, const char *text)
{
    utstring_bincpy(record, text, strlen(text) + 1);
}

void journal_add(const char *path, const struct journal_entry *entry)
{
    struct record_header header = {
        .key = entry->key, .is_error = entry->is_error, .place_count = (int)entry->place_count};
    UT_string record;
    utstring_init(&record);
    utstring_bincpy(&record, &header, sizeof header);
    add_text(&record, entry->kind);
    add_text(&record, entry->text);
    add_text(&record, entry->command);
    for (size_t index = 0; index < entry->place_count; index++) {
        const struct journal_place *place = &entry->places[index];
        header.lines[index] = place->line;
        add_text(&record, place->path);
        add_text(&record, place->function);
        add_text(&record, place->note);
    }
    header.text_size = utstring_len(&record) - sizeof header;
    memcpy(utstring_body(&record), &header, sizeof header);
    if (!append(path, utstring_body(&record), utstring_len(&record), header.key))
        dprintf(STDERR_FILENO,
                "shmemu: --findings will lack this one, since the job cannot write to its "
                "launcher's %s\n",
                path);
    utstring_done(&record);
}

void journal_note_comparison(const char *path)
{
    struct record_header header = {.key = COMPARISON_KEY};
    append(path, &header, sizeof header, header.key);
}

static const char *take_text(const char **texts)
{
    const char *text = *texts;
    *texts += strlen(text) + 1;
    return text;
}

static void fill_entry(struct journal_entry *entry, const struct record_header *header,
                       const char *texts)
{
    *entry = (struct journal_entry){.key = header->key,
                                    .is_error = header->is_error,
                                    .place_count = (size_t)header->place_count};
    entry->kind = take_text(&texts);
    entry->text = take_text(&texts);
    entry->command = take_text(&texts);
    for (size_t index = 0; index < entry->place_count; index++) {
        struct journal_place *place = &entry->places[index];
        place->line = header->lines[index];
        place->path = take_text(&texts);
        place->function = take_text(&texts);
        place->note = take_text(&texts);
    }
}

struct journal journal_read(int file)
{
    struct journal journal = {0};
    struct record_header header;
    for (off_t offset = 0; (offset = read_header(file, offset, &header));) {
        if (header.key == COMPARISON_KEY) {
            journal.has_compared_output = true;
            continue;
        }
        char *texts = allocate(header.text_size, 1);
        ssize_t size = (ssize_t)header.text_size;
        if (pread(file, texts, header.text_size, offset - size) != size) {
            free(texts);
            break;
        }
        if ((journal.count & (journal.count - 1)) == 0) /* the room doubles at each power of two */
            journal.entries =
                reallocate(journal.entries, 2 * journal.count + 1, sizeof *journal.entries);
        fill_entry(&journal.entries[journal.count++], &header, texts);
    }
    return journal;
}
