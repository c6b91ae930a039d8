#include "tests/support/mutation.h"

#include "core/memory.h"
#include "tests/support/harness.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t fuzz_rounds(uint64_t usual)
{
    const char *factor = getenv("FUZZ_FACTOR");
    return usual * (factor ? strtoul(factor, NULL, 10) : 1);
}

void mutate(void *bytes, size_t size, uint64_t *seed)
{
    static const uint64_t edges[] = {0, 1, 7, 8, 0xffff, 1 << 20, INT32_MAX, INT64_MAX, UINT64_MAX};
    size_t width = (size_t)1 << random_below(seed, 4);
    if (size < width)
        return;
    unsigned char *field = (unsigned char *)bytes + random_below(seed, size / width) * width;
    uint64_t how = random_below(seed, 3);
    if (how == 0)
        *field ^= (unsigned char)(1 << random_below(seed, 8));
    else if (how == 1)
        *field = (unsigned char)random_below(seed, 256);
    else
        memcpy(field, &edges[random_below(seed, COUNT_OF(edges))], width);
}

void mistype(char *text, const char *likely, uint64_t *seed)
{
    size_t at = random_below(seed, strlen(text) + 1);
    if (text[at] && random_below(seed, 2))
        memmove(text + at, text + at + 1, strlen(text + at));
    if (random_below(seed, 4) == 0)
        return;
    memmove(text + at + 1, text + at, strlen(text + at) + 1);
    if (random_below(seed, 8))
        text[at] = likely[random_below(seed, strlen(likely))];
    else
        text[at] = (char)(1 + random_below(seed, 255));
}

void *read_whole_file(const char *path, size_t *size)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    assert_int_equal(fstat(file, &status), 0);
    *size = (size_t)status.st_size;
    void *bytes = allocate(*size, 1);
    assert_int_equal(read(file, bytes, *size), *size);
    close(file);
    return bytes;
}

void write_scratch_file(const char *name, const void *bytes, size_t size)
{
    char *path = format_text("%s/%s", scratch_folder(), name);
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU);
    assert_int_equal(write(file, bytes, size), size);
    close(file);
    free(path);
}
