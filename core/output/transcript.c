#include "core/output/transcript.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/system/error_text.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* In the log its bytes follow it. */
struct entry {
    int pe;
    unsigned thread;
    uint64_t size : 63, is_flushed : 1;
};

struct transcript {
    int npes;
    uint64_t *hashes; /* by PE */
    uint64_t digest;  /* of one that was read from a file, in their place */
    char *log;
    size_t room;
    _Atomic size_t used;
    _Atomic bool is_cut_short;
};

/* In a file the log follows it. */
struct file_header {
    uint64_t digest, size;
    int npes, is_cut_short;
};

struct transcript *transcript_new(int npes, size_t room)
{
    char *log = mmap(NULL, room, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (log == MAP_FAILED) {
        fprintf(stderr, "shmemu: cannot keep the output to compare it: %s\n", error_text(errno));
        return NULL;
    }
    /* Most runs print a few lines, and would clear 2 MiB for them. */
    madvise(log, room, MADV_NOHUGEPAGE);
    struct transcript *transcript = allocate(1, sizeof *transcript);
    *transcript = (struct transcript){.npes = npes, .log = log, .room = room};
    transcript->hashes = allocate((size_t)npes, sizeof *transcript->hashes);
    for (int pe = 0; pe < npes; pe++)
        transcript->hashes[pe] = HASH_START;
    return transcript;
}

void transcript_free(struct transcript *transcript)
{
    if (!transcript)
        return;
    munmap(transcript->log, transcript->room);
    free(transcript->hashes);
    free(transcript);
}

void transcript_add(struct transcript *transcript, struct passage passage)
{
    uint64_t *hash = &transcript->hashes[passage.pe];
    *hash = hash_bytes(*hash, passage.bytes, passage.size);
    struct entry entry = {passage.pe, passage.thread, passage.size & INT64_MAX, passage.is_flushed};
    size_t start = transcript->used, size = sizeof entry + passage.size;
    do {
        if (transcript->is_cut_short || size > transcript->room - start) {
            transcript->is_cut_short = true;
            return;
        }
    } while (!atomic_compare_exchange_weak(&transcript->used, &start, start + size));
    memcpy(mempcpy(transcript->log + start, &entry, sizeof entry), passage.bytes, passage.size);
}

void transcript_append(struct transcript *transcript, const struct transcript *later)
{
    struct passage passage;
    for (size_t cursor = 0; transcript_next(later, &cursor, &passage);)
        transcript_add(transcript, passage);
    if (!later->is_cut_short)
        return;
    transcript->is_cut_short = true;
    transcript->hashes[0] = hash_bytes(transcript->hashes[0], &later->digest, sizeof later->digest);
}

bool transcript_next(const struct transcript *transcript, size_t *cursor, struct passage *passage)
{
    struct entry entry;
    if (*cursor >= transcript->used)
        return false;
    memcpy(&entry, transcript->log + *cursor, sizeof entry);
    *passage = (struct passage){entry.pe, entry.thread, entry.is_flushed,
                                transcript->log + *cursor + sizeof entry, entry.size};
    *cursor += sizeof entry + passage->size;
    return true;
}

int transcript_npes(const struct transcript *transcript)
{
    return transcript->npes;
}

bool transcript_is_whole(const struct transcript *transcript)
{
    return !transcript->is_cut_short;
}

bool transcript_save(const struct transcript *transcript, int file)
{
    size_t hashes_size = (size_t)transcript->npes * sizeof *transcript->hashes;
    struct file_header header = {hash_bytes(HASH_START, transcript->hashes, hashes_size),
                                 transcript->used, transcript->npes, transcript->is_cut_short};
    struct iovec parts[] = {{&header, sizeof header}, {transcript->log, header.size}};
    return pwritev(file, parts, COUNT_OF(parts), 0) == (ssize_t)(sizeof header + header.size);
}

static bool read_header(int file, struct file_header *header)
{
    return pread(file, header, sizeof *header, 0) == sizeof *header;
}

bool transcript_read_digest(int file, uint64_t *digest)
{
    struct file_header header = {0};
    bool is_read = read_header(file, &header);
    *digest = header.digest;
    return is_read;
}

struct transcript *transcript_read(int file)
{
    struct file_header header;
    struct transcript *transcript =
        read_header(file, &header) ? transcript_new(header.npes, header.size + 1) : NULL;
    if (!transcript)
        return NULL;
    transcript->digest = header.digest;
    transcript->used = header.size;
    transcript->is_cut_short = header.is_cut_short;
    if (pread(file, transcript->log, header.size, sizeof header) == (ssize_t)header.size)
        return transcript;
    transcript_free(transcript);
    return NULL;
}
