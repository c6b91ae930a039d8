/* Numbers in base 31, lowest digit first, with the last digit of each from one half of the alphabet
 * and the others from the other. The last is a check on the rest. */
#include "schedule/explore/token.h"

#include "core/memory.h"
#include "core/options/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* A change in what the scheduler does for a token must change the version. */
enum { BASE = 31, VERSION = 1, FINGERPRINTS = 28629151, CHECKS = BASE * BASE };
enum { HAS_DATE = 4, HAS_PROCESS = 8, ORDER_MASK = 3 };

static uint64_t check_of(const char *text, size_t length)
{
    uint64_t check = 1;
    while (length--)
        check = (check * 67 + (unsigned char)*text++) % (CHECKS - 8);
    return check;
}

static void put_number(FILE *out, uint64_t number)
{
    for (; number >= BASE; number /= BASE)
        fputc(alphabet[BASE + number % BASE], out);
    fputc(alphabet[number], out);
}

static void put_actor(FILE *out, actor_name name, bool flag)
{
    put_number(out, (uint64_t)pe_of_actor(name) * 4 + actor_is_operation(name) * 2 + flag);
    put_number(out, (uint32_t)name);
}

char *token_write(const struct token *token)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return format_text("%s", "");
    struct circumstances circumstances = token->circumstances;
    put_number(out, (token->program + VERSION) % FINGERPRINTS);
    put_number(out, (uint64_t)token->npes);
    put_number(out, token->order | (circumstances.date ? HAS_DATE : 0) |
                        (circumstances.process ? HAS_PROCESS : 0));
    if (token->order == ORDER_VARIED)
        put_number(out, token->seed);
    if (circumstances.date)
        put_number(out, circumstances.date);
    if (circumstances.process)
        put_number(out, circumstances.process);
    put_number(out, token->departure_count);
    for (size_t index = 0; index < token->departure_count; index++) {
        const struct departure *departure = &token->departures[index];
        put_actor(out, departure->actor, departure->is_pick);
        if (departure->is_pick)
            put_number(out, (uint64_t)(departure->alternative - ALTERNATIVE_CANCEL));
        else
            put_actor(out, departure->until, false);
    }
    fflush(out);
    put_number(out, check_of(text, length));
    fclose(out);
    return text;
}

struct reader {
    const char *at;
    bool has_failed;
};

static uint32_t get_number(struct reader *reader)
{
    uint64_t number = 0;
    for (uint64_t weight = 1; *reader->at && weight <= UINT32_MAX; weight *= BASE) {
        const char *found = strchr(alphabet, *reader->at++);
        if (!found)
            break;
        number += weight * (uint64_t)((found - alphabet) % BASE);
        if (found - alphabet < BASE && number <= UINT32_MAX)
            return (uint32_t)number;
    }
    reader->has_failed = true;
    return 0;
}

static actor_name get_actor(struct reader *reader, bool *flag)
{
    uint32_t first = get_number(reader);
    *flag = first % 2;
    return name_actor((int)(first / 4 % MAX_PES), first / 2 % 2, get_number(reader));
}

enum token_verdict token_read(const char *text, struct token *token)
{
    while (isspace((unsigned char)*text))
        text++;
    struct reader reader = {text, false};
    bool is_same_program = get_number(&reader) == (token->program + VERSION) % FINGERPRINTS;
    token->npes = (int)(get_number(&reader) % (MAX_PES + 1));
    uint32_t flags = get_number(&reader);
    token->order = flags & ORDER_MASK;
    token->seed = token->order == ORDER_VARIED ? get_number(&reader) : 0;
    token->circumstances.date = flags & HAS_DATE ? get_number(&reader) : 0;
    token->circumstances.process = flags & HAS_PROCESS ? get_number(&reader) : 0;
    token->departure_count = get_number(&reader);
    if (token->departure_count > MOST_DEPARTURES || token->order > ORDER_VARIED)
        return TOKEN_IS_DAMAGED;
    token->departures = allocate(token->departure_count + 1, sizeof *token->departures);
    for (size_t index = 0; index < token->departure_count; index++) {
        struct departure *departure = &token->departures[index];
        departure->actor = get_actor(&reader, &departure->is_pick);
        if (departure->is_pick)
            departure->alternative =
                (int32_t)(get_number(&reader) % INT32_MAX) + ALTERNATIVE_CANCEL;
        else
            departure->until = get_actor(&reader, &(bool){false});
    }
    uint64_t check = check_of(text, (size_t)(reader.at - text));
    if (get_number(&reader) != check || reader.has_failed ||
        reader.at[strspn(reader.at, " \t\r\n")])
        return TOKEN_IS_DAMAGED;
    return is_same_program ? TOKEN_IS_GOOD : TOKEN_IS_OF_OTHER_PROGRAM;
}
