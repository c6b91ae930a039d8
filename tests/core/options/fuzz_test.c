/* The parsers against models, on text that is mostly malformed: good values with a few random
 * edits. A model is a regular expression for what docs/running.md promises. */
#include "core/options/option_table.h"
#include "core/options/option_values.h"
#include "core/options/options.h"
#include "tests/core/options/suppressing.h"
#include "tests/support/harness.h"
#include "tests/support/mutation.h"

#include <limits.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE "[ \t\r\n]*"
#define DIGITS_WITH_POINT(digit) "(" digit "+\\.?" digit "*|\\." digit "+)"
#define REAL                                                                      \
    "\\+?(0x" DIGITS_WITH_POINT("[0-9a-f]") "(p[-+]?[0-9]+)?|" DIGITS_WITH_POINT( \
        "[0-9]") "(e[-+]?[0-9]+)?)"

enum { ROUNDS = 5000, LONGEST = 256, MOST_GROUPS = 8, UNIT_GROUP = 6 };

/* A model's grammar, and where its groups matched last. */
static regex_t grammar;
static regmatch_t groups[MOST_GROUPS];

static bool is_grammatical(const char *text)
{
    return regexec(&grammar, text, MOST_GROUPS, groups, 0) == 0;
}

/* `check` holds the parser against the model, and returns whether the text is valid. The samples
 * end with a NULL. */
static void fuzz(const char *pattern, const char *const *samples, bool (*check)(const char *text))
{
    assert_int_equal(regcomp(&grammar, pattern, REG_EXTENDED | REG_ICASE), 0);
    uint64_t rounds = fuzz_rounds(ROUNDS), valid = 0;
    const char *const *sample = samples;
    for (uint64_t round = 0; round < rounds; round++, sample = sample[1] ? sample + 1 : samples) {
        uint64_t seed = round;
        char text[LONGEST];
        snprintf(text, sizeof text, "%s", *sample);
        for (uint64_t edits = random_below(&seed, 5); edits; edits--)
            mistype(text, "0019.,+-eExXkKmMgtsh:#()*/ \t\r\n", &seed);
        char *exact = strdup(text); /* so that a sanitizer sees a read past the end */
        valid += check(exact);
        free(exact);
    }
    regfree(&grammar);
    assert_in_range(valid, rounds / 10, rounds - rounds / 10);
}

static bool parses_if_valid(value_parser *parse, const char *text, void *field, bool is_valid)
{
    if (!parse(text, field) != is_valid)
        fail_msg("\"%s\" was %s", text, is_valid ? "refused" : "accepted");
    return is_valid;
}

/* The first group, digit by digit. False if it needs more than 64 bits. */
static bool read_digits(const char *text, uint64_t *number)
{
    *number = 0;
    for (regoff_t at = groups[1].rm_so; at < groups[1].rm_eo; at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text[at] - '0', number))
            return false;
    return true;
}

static bool check_pe_count(const char *text)
{
    uint64_t expected = 0;
    int count;
    bool is_valid =
        is_grammatical(text) && read_digits(text, &expected) && expected && expected <= MAX_PES;
    if (parses_if_valid(parse_pe_count, text, &count, is_valid))
        assert_int_equal(count, expected);
    return is_valid;
}

TEST(pe_counts)
{
    fuzz("^" SPACE "([0-9]+)" SPACE "$",
         (const char *[]){"1", "64\r\n", "32768", "32769", "4294967297", "18446744073709551617",
                          NULL},
         check_pe_count);
}

static bool check_seed(const char *text)
{
    uint64_t expected = 0, seed;
    bool is_valid = is_grammatical(text) && read_digits(text, &expected);
    if (parses_if_valid(parse_seed, text, &seed, is_valid) && groups[1].rm_so >= 0)
        assert_int_equal(seed, expected);
    return is_valid;
}

TEST(seeds)
{
    fuzz("^" SPACE "([0-9]+)" SPACE "$|^" SPACE "(random|yes|on|true)" SPACE "$",
         (const char *[]){"0", " 77", "Random", "18446744073709551615", "18446744073709551616",
                          NULL},
         check_seed);
}

static bool check_switch(const char *text)
{
    bool is_on, is_valid = is_grammatical(text);
    if (parses_if_valid(parse_switch, text, &is_on, is_valid))
        assert_int_equal(is_on, groups[2].rm_so >= 0);
    return is_valid;
}

TEST(switches)
{
    fuzz("^" SPACE "((1|yes|on|true)|0|no|off|false)" SPACE "$",
         (const char *[]){"0", "1", "Yes", "no", "ON", "off\r", "true", "false", NULL},
         check_switch);
}

/* Of the first group and the unit that follows it, or of the first unit if none does. */
static long double product(const char *text, const char *const *units, const long double *factors)
{
    const char *unit = text + groups[UNIT_GROUP].rm_so;
    size_t length = (size_t)(groups[UNIT_GROUP].rm_eo - groups[UNIT_GROUP].rm_so), index = 0;
    while (length &&
           (strlen(units[index]) != length || strncasecmp(units[index], unit, length) != 0))
        index++;
    return strtold(text + groups[1].rm_so, NULL) * factors[index];
}

static bool check_size(const char *text)
{
    static const char *const units[] = {"", "k", "m", "g", "t"};
    static const long double factors[] = {1, 0x1p10, 0x1p20, 0x1p30, 0x1p40};
    long double expected = is_grammatical(text) ? product(text, units, factors) : INFINITY;
    size_t size;
    bool is_valid = parses_if_valid(parse_size, text, &size, expected <= 0x1p60);
    if (is_valid)
        assert_int_equal(size, (size_t)ceill(expected));
    return is_valid;
}

TEST(sizes)
{
    fuzz("^" SPACE REAL SPACE "([kmgt]|$)",
         (const char *[]){"0", "512M", "1.5GiB", ".25 k", "3e9", "0x10", "1048576T", "1048577T",
                          "1152921504606846977", NULL},
         check_size);
}

static bool check_seconds(const char *text)
{
    static const char *const units[] = {"", "s", "ms", "m", "min", "h"};
    static const long double factors[] = {1, 1, 0.001, 60, 60, 3600};
    long double expected = is_grammatical(text) ? product(text, units, factors) : INFINITY;
    double seconds;
    bool is_valid = parses_if_valid(parse_seconds, text, &seconds, expected <= 1e9);
    if (is_valid)
        assert_true(fabsl(seconds - expected) <= expected * 1e-15 + 1e-300);
    return is_valid;
}

TEST(durations)
{
    fuzz("^" SPACE REAL SPACE "(s|ms|m|min|h)?" SPACE "$",
         (const char *[]){"30", "0.5s", "500 ms", "5m", "2min", "1h", "1e9", "277778h", NULL},
         check_seconds);
}

/* The places that the lists below are asked about. */
static const struct {
    const char *function, *file;
    int line;
} places[] = {{"halo", "/src/halo.c", 41}, {"grid::swap", "/src/a/b.c", 9}, {"f", "f.c", 100}};

static bool is_end_of(const char *end, const char *path)
{
    ptrdiff_t start = (ptrdiff_t)strlen(path) - (ptrdiff_t)strlen(end);
    return start >= 0 && (start == 0 || path[start - 1] == '/') && strcmp(path + start, end) == 0;
}

/* Without wildcards, which are left to fnmatch. */
static bool names_place(const char *entry, size_t index)
{
    const char *colon = strrchr(entry, ':'), *file = places[index].file;
    if (!colon || colon[-1] == ':')
        return strcmp(entry, places[index].function) == 0;
    const char *name = case_text("%.*s", (int)(colon - entry), entry);
    const char *earlier = strrchr(name, ':');
    long line = strtol(colon + 1, NULL, 10);
    if (earlier && !earlier[1 + strspn(earlier + 1, "0123456789")] && strlen(earlier + 1) <= 9 &&
        strtol(earlier + 1, NULL, 10)) { /* the last number was a column */
        line = strtol(earlier + 1, NULL, 10);
        name = case_text("%.*s", (int)(earlier - name), name);
    }
    return line == places[index].line &&
           (is_end_of(name + (strncmp(name, "./", 2) == 0 ? 2 : 0), file) ||
            (*name == '/' && is_end_of(file, name)));
}

static char *without_kind(char *entry)
{
    char *colon = entry + strspn(entry, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-");
    if (colon == entry || colon[0] != ':' || colon[1] == ':' ||
        !colon[strspn(colon, ":0123456789")])
        return entry;
    return colon + 1 + strspn(colon + 1, " \t");
}

static char *trimmed(char *entry)
{
    entry += strspn(entry, " \t\r");
    char *end = strchr(entry, '\0');
    while (end > entry && strchr(" \t\r", end[-1]))
        end--;
    *end = '\0';
    entry = without_kind(entry);
    if (end - entry >= 2 && memcmp(end - 2, "()", 2) == 0)
        end -= 2;
    *end = '\0';
    return entry;
}

static bool check_list(const char *list)
{
    bool is_named[COUNT_OF(places)] = {false};
    int bad_line = 0, number = 1;
    char copy[LONGEST], *lines = copy;
    snprintf(copy, sizeof copy, "%s", list);
    for (char *line; (line = strsep(&lines, "\n")); number++) {
        *strchrnul(line, '#') = '\0';
        while (line) {
            const char *entry = trimmed(strsep(&line, ","));
            bool is_valid = is_grammatical(entry);
            bad_line = bad_line || is_valid ? bad_line : number;
            for (size_t index = 0; is_valid && index < COUNT_OF(places); index++)
                is_named[index] |= names_place(entry, index);
        }
    }
    if (suppressions_first_malformed(list).line != bad_line)
        fail_msg("the first bad line of \"%s\" is %d", list, bad_line);
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        bool matches = suppressions_match(list, places[index].function, places[index].file,
                                          places[index].line);
        if (matches != is_named[index] && !(matches && strpbrk(list, "*?[\\")))
            fail_msg("\"%s\" is wrong about %s", list, places[index].function);
    }
    return !bad_line;
}

/* After any kind, an entry has no colon, or a C++ scope as its last, or ends in a line number. */
TEST(suppression_lists)
{
    fuzz("^([^:]*|.*::[^:]*|.*[^:]:0*[1-9][0-9]{0,8})$",
         (const char *[]){"halo", "race:halo.c:41", "halo.c:41", "halo.c:41:9", "/home/f.c:100",
                          "grid::swap(), ./f.c:100", "/src/a/b.c:9 # f\r\nf",
                          "# halo, halo.c:41\n a/b.c:09 ,g", NULL},
         check_list);
}

static bool check_suppression_file(uint64_t *seed)
{
    static const char *const entries[] = {
        "halo", "race:halo.c:41", "\xef\xbb\xbf", "# halo", "grid::swap()", "*:9",    "[", "\\",
        ":",    "race:",          "()",           "a::",    "*/*/*a*a*b:9", "x:1:2:3"};
    char text[2 * PATH_MAX] = "";
    size_t size = 0;
    for (uint64_t count = random_below(seed, 5); count--;)
        size += (size_t)sprintf(text + size, "%s%c", PICK(entries, seed), PICK("\n\n,\r", seed));
    if (random_below(seed, 4) == 0) {
        size_t length = PATH_MAX - 4 + random_below(seed, 8);
        memset(text + size, 'a', length);
        size += length;
    }
    mutate(text, size, seed);
    write_scratch_file("suppressions", text, size);
    struct options options;
    if (!options_from_environment(&options))
        return false;
    assert_null(memchr(text, '\0', size));
    assert_int_equal(suppressions_first_malformed(options.suppressions).line, 0);
    for (size_t index = 0; index < COUNT_OF(places); index++)
        suppressions_match(options.suppressions, places[index].function, places[index].file,
                           places[index].line);
    return true;
}

/* With bytes of any value, and entries about as long as the longest. Each refusal is one message.
 */
TEST(suppression_files)
{
    setenv(option_table[OPTION_SUPPRESS_FILE].variable,
           case_text("%s/suppressions", scratch_folder()), true);
    FILE *real = stderr, *said = stderr = tmpfile();
    uint64_t rounds = fuzz_rounds(ROUNDS / 10), valid = 0, wrong = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        rewind(said);
        bool is_valid = check_suppression_file(&(uint64_t){round});
        valid += is_valid;
        wrong += is_valid != (ftell(said) == 0);
    }
    stderr = real;
    fclose(said);
    assert_int_equal(wrong, 0);
    assert_in_range(valid, rounds / 10, rounds - rounds / 10);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(pe_counts),         CASE(seeds),
        CASE(switches),          CASE(sizes),
        CASE(durations),         CASE(suppression_lists),
        CASE(suppression_files),
    };
    return RUN_CASES(cases);
}
