/* Replay commands: the token, and the quoting of the words around it. */
#include "schedule/explore/token.h"

#include "core/memory.h"
#include "core/options/options.h"
#include "core/options/shell_words.h"
#include "tests/support/harness.h"
#include "tests/support/mutation.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 2000, RUNS = 40, MOST_DRAWN = 6, ROOM = 512 };

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Mostly small enough to mean something in a small job. */
static uint32_t draw_number(uint64_t *seed, uint64_t bound)
{
    uint64_t kind = random_below(seed, 8);
    return (uint32_t)(kind == 0 ? bound - 1 : random_below(seed, kind == 1 ? bound : 4));
}

static actor_name draw_actor(uint64_t *seed)
{
    int pe = (int)draw_number(seed, MAX_PES);
    bool is_operation = random_below(seed, 2);
    return name_actor(pe, is_operation, draw_number(seed, UINT64_C(1) << 32));
}

/* Free it. */
static char *draw_token(uint64_t program, int npes, uint64_t *seed)
{
    struct departure departures[MOST_DRAWN] = {0};
    struct token token = {program, npes, (enum order)random_below(seed, ORDER_VARIED + 1),
                          .departures = departures};
    token.seed = draw_number(seed, UINT32_MAX);
    token.circumstances.date = draw_number(seed, UINT32_MAX);
    token.circumstances.process = draw_number(seed, UINT32_MAX);
    token.departure_count = random_below(seed, MOST_DRAWN + 1);
    for (struct departure *each = departures; each < departures + token.departure_count; each++) {
        each->actor = draw_actor(seed);
        each->until = draw_actor(seed);
        each->alternative = (int32_t)draw_number(seed, INT32_MAX) + ALTERNATIVE_CANCEL;
        each->is_pick = random_below(seed, 2);
    }
    return token_write(&token);
}

TEST(a_token_is_read_as_it_was_written)
{
    for (uint64_t round = 0; round < fuzz_rounds(ROUNDS); round++) {
        uint64_t seed = round;
        struct token token = {.program = random_below(&seed, UINT64_MAX)};
        char *text = draw_token(token.program, 1 + (int)draw_number(&seed, MAX_PES), &seed);
        assert_int_equal(token_read(text, &token), TOKEN_IS_GOOD);
        char *again = token_write(&token);
        assert_string_equal(again, text);
        free(token.departures);
        free(again);
        free(text);
    }
}

/* The check has some 950 values, so a few slips must get through. */
TEST(a_mistyped_token_is_refused)
{
    uint64_t rounds = fuzz_rounds(ROUNDS), misread = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = round;
        char *text = draw_token(round, 4, &seed), typed[ROOM];
        snprintf(typed, sizeof typed, "%s", text);
        for (uint64_t slips = 1 + random_below(&seed, 3); slips--;)
            mistype(typed, digits, &seed);
        char *exact = strdup(typed);
        struct token token = {.program = round};
        misread += token_read(exact, &token) == TOKEN_IS_GOOD && !strstr(typed, text);
        free(token.departures);
        free(exact);
        free(text);
    }
    assert_in_range(misread, 0, rounds / 500);
}

static uint64_t fingerprint_in(const char *report)
{
    const char *text = strstr(report, "--replay=");
    assert_non_null(text);
    uint64_t number = 0, weight = 1, digit;
    text += strlen("--replay=");
    do {
        digit = (uint64_t)(strchr(digits, *text++) - digits);
        number += weight * (digit % 31);
        weight *= 31;
    } while (digit >= 31);
    return number - 1;
}

/* As when the token is given with other arguments or input than it was found with. */
TEST(any_departures_leave_a_right_program_right)
{
    static const char *const scenes[] = {"draw_ticket", "take_lock",      "window_lock",
                                         "wildcards",   "matched_probes", "any_flag",
                                         "elect",       "some_requests",  "spin_lock"};
    const char *program = build("oshcc", "tests/schedule/programs/explored.c");
    uint64_t fingerprint = fingerprint_in(run("oshrun --explore -np 2 %s two_sets", program).err);
    for (uint64_t round = 0; round < fuzz_rounds(RUNS); round++) {
        uint64_t seed = round;
        char *token = draw_token(fingerprint, 3, &seed);
        const char *command =
            case_text("oshrun -np 3 --replay=%s %s %s", token, program, PICK(scenes, &seed));
        free(token);
        harness_begin_step(command);
        struct result result = run("%s", command);
        if (result.status || *result.err)
            fail_msg("%s ends with %d:\n%s", command, result.status, result.err);
    }
}

TEST(a_shell_reads_back_any_words)
{
    char *script, *expected;
    FILE *out = open_memstream(&script, &(size_t){0});
    FILE *model = open_memstream(&expected, &(size_t){0});
    for (uint64_t round = 0; round < fuzz_rounds(ROUNDS); round++) {
        uint64_t seed = round;
        char word[ROOM] = "";
        for (uint64_t count = random_below(&seed, 8); count--;)
            mistype(word, "qQ1 \t\n\"'\\$~*?[]{},=!#%^-", &seed);
        fputs("printf '<%s>' ", out);
        print_shell_word(out, word);
        fputc('\n', out);
        fprintf(model, "<%s>", word);
    }
    fclose(out);
    fclose(model);
    write_scratch_file("script", script, strlen(script));
    const char *wanted = case_text("%s", expected);
    free(script);
    free(expected);
    assert_string_equal(run_cleanly("cd \"$SCRATCH\"; PATH=/nowhere; . ./script"), wanted);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_token_is_read_as_it_was_written),
        CASE(a_mistyped_token_is_refused),
        CASE(any_departures_leave_a_right_program_right),
        CASE(a_shell_reads_back_any_words),
    };
    return RUN_CASES(cases);
}
