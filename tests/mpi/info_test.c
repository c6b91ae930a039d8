#include "tests/support/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PORTABLE_TEST(info_keeps_keys_in_order, 1)
{
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY];
    int flag, count;
    MPI_Info_create(&info);
    MPI_Info_set(info, "colour", "red");
    MPI_Info_set(info, "shape", "round");
    MPI_Info_set(info, "colour", "green");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "colour");
    MPI_Info_get_nkeys(info, &count);
    MPI_Info_get(copy, "colour", 3, text, &flag);
    EXPECT(count == 1 && flag && strcmp(text, "gre") == 0);
    MPI_Info_get_nthkey(copy, 1, text);
    EXPECT(strcmp(text, "shape") == 0);
    MPI_Info_get(MPI_INFO_ENV, "maxprocs", 8, text, &flag);
    EXPECT(flag && strcmp(text, "1") == 0);
}

PORTABLE_TEST(keys_are_numbered_as_in_a_plain_list, 1)
{
    enum { KEYS = 60 };
    int list[KEYS], length = 0, count;
    char key[MPI_MAX_INFO_KEY];
    uint64_t seed = 1;
    MPI_Info info;
    MPI_Info_create(&info);
    for (int step = 0, asked = 0; step < 5000; step++) {
        int number = random_between(&seed, 0, KEYS - 1), place = 0;
        while (place < length && list[place] != number)
            place++;
        snprintf(key, sizeof key, "%d", number);
        if (place < length && random_below(&seed, 2)) {
            MPI_Info_delete(info, key);
            memmove(&list[place], &list[place + 1], (size_t)(--length - place) * sizeof *list);
        } else {
            MPI_Info_set(info, key, "value");
            list[place] = number;
            length += place == length;
        }
        MPI_Info_get_nkeys(info, &count);
        EXPECT(count == length);
        if (!length)
            continue;
        asked = (asked + random_between(&seed, 0, 2)) % length;
        MPI_Info_get_nthkey(info, asked, key);
        EXPECT(strtol(key, NULL, 10) == list[asked]);
    }
    return_errors();
    EXPECT(MPI_Info_get_nthkey(info, length, key) == MPI_ERR_ARG);
    EXPECT(MPI_Info_get_nthkey(info, -1, key) == MPI_ERR_ARG);
    MPI_Info_free(&info);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(info_keeps_keys_in_order),
        CASE(keys_are_numbered_as_in_a_plain_list),
    };
    return RUN_CASES(cases);
}
