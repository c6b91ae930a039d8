#include "core/options/option_values.h"

#include "core/compiler.h"
#include "core/options/options.h"
#include "core/options/suppressions.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

bool is_blank(const char *text)
{
    return !*skip_space(text);
}

static bool is_word(const char *text, const char *word)
{
    text = skip_space(text);
    return !strncasecmp(text, word, strlen(word)) && is_blank(text + strlen(word));
}

static bool says(const char *text, bool is_on)
{
    static const char *const off_and_on[][2] = {
        {"0", "1"}, {"no", "yes"}, {"off", "on"}, {"false", "true"}};
    for (size_t i = 0; i < COUNT_OF(off_and_on); i++)
        if (is_word(text, off_and_on[i][is_on]))
            return true;
    return false;
}

bool says_off(const char *text)
{
    return says(text, false);
}

static bool read_whole_number(const char *text, uint64_t *number)
{
    char *end;
    text = skip_space(text);
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno && is_blank(end);
}

/* The program may have chosen a locale with another decimal point. */
const char *read_decimal(const char *text, long double *number)
{
    text = skip_space(text);
    text += *text == '+';
    if (!isdigit((unsigned char)text[*text == '.']))
        return NULL;
    char *end;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    *number = strtold_l(text, &end, plain);
    freelocale(plain);
    return skip_space(end);
}

static bool read_count(const char *text, int most, int *count)
{
    uint64_t number;
    if (!read_whole_number(text, &number) || number < 1 || number > (uint64_t)most)
        return false;
    *count = (int)number;
    return true;
}

const char *parse_pe_count(const char *text, void *field)
{
    _Static_assert(MAX_PES == 32768, "the message names the limit");
    return read_count(text, MAX_PES, field) ? NULL : "a number of PEs from 1 to the limit of 32768";
}

const char *parse_repeat_count(const char *text, void *field)
{
    return read_count(text, 1000000000, field) ? NULL : "a number of runs from 1 to 1000000000";
}

const char *parse_size(const char *text, void *field)
{
    static const char multipliers[] = "kmgt";
    static const char expected[] = "a size: a number of bytes, with K, M, G or T if wanted, as in "
                                   "512M or 1.5G";
    long double bytes;
    const char *suffix = read_decimal(text, &bytes);
    if (!suffix)
        return expected;
    if (*suffix) {
        /* The specification has whatever follows the multiplier ignored. */
        const char *multiplier = strchr(multipliers, tolower((unsigned char)*suffix));
        if (!multiplier)
            return expected;
        bytes *= (long double)(1ULL << (10 * (multiplier - multipliers + 1)));
    }
    if (bytes > (long double)(1ULL << 60))
        return "a size within the limit of 1048576T";
    size_t whole = (size_t)bytes;
    *(size_t *)field = whole + ((long double)whole < bytes);
    return NULL;
}

const char *parse_seconds(const char *text, void *field)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 0.001}, {"m", 60}, {"min", 60}, {"h", 3600}};
    long double number;
    const char *unit = read_decimal(text, &number);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        if (is_word(unit, units[i].name) && number * units[i].seconds <= 1e9) {
            *(double *)field = (double)number * units[i].seconds;
            return NULL;
        }
    }
    return "a number of seconds up to 1000000000, as in 30, 0.5 or 5m; 0 is no limit";
}

uint64_t fresh_seed(void)
{
    uint32_t bits = 0;
    while (getrandom(&bits, sizeof bits, 0) < 0 && errno == EINTR)
        continue;
    return 1 + bits % 999999999;
}

const char *parse_seed(const char *text, void *field)
{
    if (read_whole_number(text, field))
        return NULL;
    if (!is_word(text, FRESH_SEED) && !says(text, true))
        return "a seed from 0 to 18446744073709551615, `" FRESH_SEED "` or `off`";
    *(uint64_t *)field = fresh_seed();
    return NULL;
}

const char *parse_switch(const char *text, void *field)
{
    *(bool *)field = says(text, true);
    return *(bool *)field || says_off(text) ? NULL : "1 or 0";
}

const char *parse_presence(const char *text, void *field)
{
    (void)text;
    *(bool *)field = true;
    return NULL;
}

const char *parse_path(const char *text, void *field)
{
    *(const char **)field = text;
    if (says(text, true))
        return "the name of a file, not a switch; for a file of that name, begin with ./";
    return is_blank(text) ? "the name of a file" : NULL;
}

const char *parse_output_path(const char *text, void *field)
{
    return parse_path(is_word(text, "-") ? "/dev/stdout" : text, field);
}

const char *parse_output_pattern(const char *text, void *field)
{
    for (const char *mark = text; (mark = strchr(mark, '%')); mark += 2)
        if (mark[1] != 'r' && mark[1] != '%')
            return "the name of a file, with %r for the PE's number and %% for %";
    return parse_output_path(text, field);
}

const char *parse_suppressions(const char *text, void *field)
{
    *(const char **)field = text;
    return !is_blank(text) && !suppressions_first_malformed(text).line ? NULL : SUPPRESSION_FORM;
}
