#include "core/options/units.h"

#include "core/compiler.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Each of these steps over what it finds. Case does not matter. */

static bool take(const char **text, const char *word)
{
    bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* A word that begins another must come after it. */
static bool take_any(const char **text, const char *const *words)
{
    while (*words && !take(text, *words))
        words++;
    return *words;
}

#define TAKE_ANY(text, ...) take_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool take_second(const char **text)
{
    return TAKE_ANY(text, "seconds", "second", "secs", "sec", "s");
}

/* K, M, G or T, as powers of the base; with an i after it, of 1024. */
static long double take_multiplier(const char **text, long double base)
{
    static const char letters[] = "kmgt";
    const char *letter = **text ? strchr(letters, tolower((unsigned char)**text)) : NULL;
    if (!letter)
        return 1;
    ++*text;
    base = take(text, "i") ? 1024 : base;
    long double product = base;
    while (letter-- > letters)
        product *= base;
    return product;
}

const char *parse_duration(const char *text, void *field)
{
    static const char expected[] = "a time of at most 1000 s with its unit, as in 2us, 0.5 ms or "
                                   "800 ns";
    long double number;
    if (!(text = read_decimal(text, &number)))
        return expected;
    /* The micro sign and the Greek letter look alike. */
    long double unit = TAKE_ANY(&text, "nano", "n")                   ? 1
                       : TAKE_ANY(&text, "micro", "u", "µ", "\u03bc") ? 1e3L
                       : TAKE_ANY(&text, "milli", "m")                ? 1e6L
                                                                      : 1e9L;
    if ((!take_second(&text) && number > 0) || !is_blank(text) || number * unit > 1e12L)
        return expected;
    *(double *)field = (double)(number * unit);
    return NULL;
}

const char *parse_bandwidth(const char *text, void *field)
{
    static const char expected[] = "a rate of at least 1 kB/s with its unit, as in 10GB/s or "
                                   "100 Gbit/s";
    long double rate;
    if (!(text = read_decimal(text, &rate)))
        return expected;
    bool has_capital = isupper((unsigned char)*text);
    rate *= take_multiplier(&text, 1000);
    if (TAKE_ANY(&text, "bits", "bit")) {
        rate /= 8;
    } else if (!TAKE_ANY(&text, "bytes", "byte")) {
        /* Gb/s and gbps are bits, but gb/s is how GB/s looks in lower case. */
        rate /= *text == 'b' && (has_capital || text[1] == 'p') ? 8 : 1;
        if (!take(&text, "b"))
            return expected;
    }
    if (!TAKE_ANY(&text, " / ", "/", " per ", "p") || !take_second(&text) || !is_blank(text) ||
        rate < 1e3L || rate > 1e24L)
        return expected;
    *(double *)field = (double)(rate / 1e9L);
    return NULL;
}

const char *parse_byte_count(const char *text, void *field)
{
    static const char expected[] = "a size of at most 1 TiB, as in 8192, 8K or 64 KiB";
    long double bytes;
    if (!(text = read_decimal(text, &bytes)))
        return expected;
    bytes *= take_multiplier(&text, 1024);
    TAKE_ANY(&text, "bytes", "byte", "b");
    if (!is_blank(text) || bytes > 0x1p40L)
        return expected;
    *(size_t *)field = (size_t)bytes;
    return NULL;
}

const char *parse_factor(const char *text, void *field)
{
    long double factor;
    if ((text = read_decimal(text, &factor)))
        TAKE_ANY(&text, "x", "×");
    if (!text || !is_blank(text) || factor < 1e-3L || factor > 1e6L)
        return "a factor from 0.001 to 1000000, as in 2 or 0.5";
    *(double *)field = (double)factor;
    return NULL;
}
