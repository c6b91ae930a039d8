/* Transcripts against expected files, and against each other. */
#include "core/output/expected.h"
#include "core/output/handover.h"
#include "core/output/variety.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* One text for each PE, in which a | is a flush. */
static struct transcript *transcript_of(const char *const *texts)
{
    int npes = 0;
    while (texts[npes])
        npes++;
    struct transcript *transcript = transcript_new(npes, 1 << 16);
    for (int pe = 0; pe < npes; pe++) {
        for (const char *rest = texts[pe]; *rest;) {
            size_t size = strcspn(rest, "|");
            transcript_add(transcript, (struct passage){pe, 0, rest[size] == '|', rest, size});
            rest += size + (rest[size] == '|');
        }
    }
    return transcript;
}

/* "" if they agree. Frees the transcript. */
static const char *difference_from(const char *file, struct transcript *transcript)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bool differs = expected_differs(file, transcript, out);
    fclose(out);
    const char *kept = case_text("%s", text);
    free(text);
    transcript_free(transcript);
    assert_int_equal(differs, size > 0);
    return kept;
}

static const char *difference(const char *file, const char *const *texts)
{
    return difference_from(file, transcript_of(texts));
}

#define assert_agrees(file, ...) assert_string_equal(difference(file, PES(__VA_ARGS__)), "")
#define assert_differs(file, ...) assert_string_not_equal(difference(file, PES(__VA_ARGS__)), "")

TEST(line_ends_do_not_count)
{
    assert_agrees("a\r\nb\r\n", "a\n", "b\n");
    assert_agrees("a\nb", "a\n", "b\n");
    assert_agrees("a\nb\n", "a\r\nb");
    assert_agrees("a\n\n\r\n", "a\n");
    assert_agrees("a", "a\n\n");
    assert_agrees("a\n\nb\n", "a\n\n", "b\n");
    assert_agrees("b\na\n\n", "a\n\n", "b\n");
    assert_agrees("", "", "");
    assert_differs("a\n\nb\n", "a\nb\n");
    assert_differs("a\nb\n", "a\n\nb\n");
    assert_differs("a\nb\n\n", "a\n\nb\n");
    assert_differs("", "a\n");
    assert_differs("a\n", "");
}

TEST(the_diff_names_lines_and_pes)
{
    assert_string_equal(difference("a\nb\nc\n", PES("a\n", "B\nc\n")),
                        "-b    (line 2)\n+B    (PE 1, line 1)\n");
    assert_string_equal(difference("a\n", PES("a\n", "a\n")), "+a    (PE 1, line 1)\n");
    assert_string_equal(difference("a\n", PES("\033a\t \n")),
                        "-a    (line 1)\n+\\x1ba\\t\\x20    (PE 0, line 1)\n");
    assert_string_equal(difference("a\nb\n", PES("b\na\n")),
                        "PE 0 prints these in another order:\n"
                        "-a    (line 1)\n-b    (line 2)\n"
                        "+b    (PE 0, line 1)\n+a    (PE 0, line 2)\n");
    assert_contains(difference("", PES("9\n8\n7\n6\n5\n4\n3\n2\n1\n0\n")),
                    "+2    (PE 0, line 8)\n+... and 2 more\n");
    assert_contains(difference(case_text("%0500d\n", 1), PES(case_text("%0500d\n", 2))),
                    "0002    (PE 0");
}

TEST(tags_tie_lines_to_pes)
{
    assert_agrees("[PE 1] b\n[PE 0] a\n[PE 0]\n[PE 0] c\n\n", "a\n\nc\n", "b\n");
    assert_string_equal(difference("[PE 0] a\n", PES("", "a\n")),
                        "-a    (PE 0, line 1)\n+a    (PE 1, line 1)\n");
    assert_agrees("[PE 1] b\n[PE 0] a\n", "[PE 1] b\n", "[PE 0] a\n");
}

TEST(tags_may_break_a_line_where_it_was_flushed)
{
    assert_agrees("[PE 0] a \n[PE 1] x\n[PE 0] b\n", "a |b\n", "x\n");
    assert_agrees("[PE 0] a \n[PE 1] x\n[PE 0] \n[PE 0] b\n", "a |\nb\n", "x\n");
    assert_differs("[PE 0] a \n[PE 1] x\n[PE 0] b\n", "a b\n", "x\n");
    assert_differs("[PE 0] a \n[PE 1] x\n[PE 0] b\n", "a |", "x\nb\n");
    assert_differs("[PE 0] a\n[PE 1] x\n", "a\n");
}

TEST(pes_may_share_a_line)
{
    assert_agrees("2 0 1 \r\n", "0 |\n", "1 |", "2 |");
    assert_agrees("ab", "a", "b");
    assert_agrees("sum: hello\n3\n", "sum: |3\n", "hello\n");
    assert_agrees("aaba", "a|", "aa|", "b");
    assert_differs("12 21 ", "12 |", "12 |");
    assert_differs("1 0 ", "0 |1 |", "");
    assert_differs("sum: hello\n3\n", "sum: 3\n", "hello\n");
}

TEST(the_threads_of_a_pe_keep_no_order)
{
    struct transcript *transcript = transcript_new(1, 1 << 16);
    transcript_add(transcript, (struct passage){0, 7, false, "b\n", 2});
    transcript_add(transcript, (struct passage){0, 0, false, "a\n", 2});
    assert_string_equal(difference_from("a\nb\n", transcript), "");
}

TEST(output_past_the_room_differs)
{
    struct transcript *transcript = transcript_new(1, 24);
    transcript_add(transcript, (struct passage){0, 0, false, "a\n", 2});
    transcript_add(transcript, (struct passage){0, 0, false, "b\n", 2});
    assert_contains(difference_from("a\n", transcript), "far more");
}

enum { MOST_PES = 4, MOST_WRITES = 12 };

/* The file is one random interleaving. With few words, many writes are alike. */
TEST(any_interleaving_agrees_and_any_changed_byte_differs)
{
    static const char *const words[] = {"a\n", "b\n", "\n", "ab\n", "a", "b ", "aa"};
    for (uint64_t round = 0; round < 1500; round++) {
        uint64_t seed = round;
        char texts[MOST_PES][4 * MOST_WRITES + 1] = {0}, file[4 * MOST_WRITES + 1] = "";
        char *ends[MOST_PES] = {texts[0], texts[1], texts[2], texts[3]}, *end = file;
        const char *tagged = "";
        uint64_t open_line = MOST_PES;
        for (uint64_t writes = random_below(&seed, MOST_WRITES + 1); writes; writes--) {
            const char *word = words[random_below(&seed, round % 2 ? COUNT_OF(words) : 4)];
            uint64_t pe = random_below(&seed, MOST_PES);
            ends[pe] = stpcpy(stpcpy(ends[pe], word), "|");
            end = stpcpy(end, word);
            if (open_line != pe)
                tagged =
                    case_text("%s%s[PE %d] ", tagged, open_line < MOST_PES ? "\n" : "", (int)pe);
            tagged = case_text("%s%s", tagged, word);
            open_line = strchr(word, '\n') ? MOST_PES : pe;
        }
        assert_agrees(tagged, texts[0], texts[1], texts[2], texts[3]);
        assert_agrees(file, texts[0], texts[1], texts[2], texts[3]);
        char *letter = strpbrk(file + random_below(&seed, strlen(file) + 1), "ab");
        if (letter) {
            *letter = *letter == 'a' ? 'b' : 'a';
            assert_differs(file, texts[0], texts[1], texts[2], texts[3]);
        }
    }
}

/* The model, for lines that are all different: each PE's stand in the file in rising order. */
TEST(a_shuffled_file_agrees_only_if_it_keeps_each_pes_order)
{
    for (uint64_t round = 0; round < 500; round++) {
        uint64_t seed = round;
        char file[] = "a\nb\nc\nd\ne\n";
        for (size_t line = 1; line < 5; line++) {
            size_t other = random_below(&seed, line + 1);
            char letter = file[2 * line];
            file[2 * line] = file[2 * other];
            file[2 * other] = letter;
        }
        bool is_kept = strchr(file, 'a') < strchr(file, 'b') &&
                       strchr(file, 'b') < strchr(file, 'c') &&
                       strchr(file, 'd') < strchr(file, 'e');
        assert_int_equal(!*difference(file, PES("a\nb\nc\n", "d\ne\n")), is_kept);
    }
}

static void add_run(struct variety *variety, int file, const char *const *texts, const char *name)
{
    struct transcript *transcript = transcript_of(texts);
    assert_true(transcript_save(transcript, file));
    transcript_free(transcript);
    if (variety_add(variety, file))
        variety_set_replay(variety, name);
}

static const char *printed(const struct variety *variety)
{
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    variety_print(variety, out);
    fclose(out);
    return case_text("%s", text);
}

TEST(runs_differ_pe_by_pe_and_only_a_few_are_kept)
{
    struct variety *variety = variety_new();
    int file = handover_file_new();
    add_run(variety, file, PES("ab\n", "c\n"), "first");
    add_run(variety, file, PES("a|b\n", "c\n"), "same");
    assert_false(variety_add(variety, file));
    assert_string_equal(printed(variety), "");
    add_run(variety, file, PES("c\n", "ab\n"), "swapped");
    assert_contains(printed(variety), "2 different outputs in 3 runs\n"
                                      "  output 1, from 2 runs; to replay: first\n"
                                      "  output 2, from 1 run; to replay: swapped\n"
                                      "    -ab    (PE 0, line 1)\n");
    for (int run = 0; run < 1200; run++)
        add_run(variety, file, PES(case_text("%d\n", run), ""), "later");
    assert_contains(printed(variety), "over 1000 different outputs in 1203 runs");
    assert_contains(printed(variety), "output 4,");
    assert_lacks(printed(variety), "output 5,");
    variety_free(variety);
    close(file);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(line_ends_do_not_count),
        CASE(the_diff_names_lines_and_pes),
        CASE(tags_tie_lines_to_pes),
        CASE(tags_may_break_a_line_where_it_was_flushed),
        CASE(pes_may_share_a_line),
        CASE(the_threads_of_a_pe_keep_no_order),
        CASE(output_past_the_room_differs),
        CASE(any_interleaving_agrees_and_any_changed_byte_differs),
        CASE(a_shuffled_file_agrees_only_if_it_keeps_each_pes_order),
        CASE(runs_differ_pe_by_pe_and_only_a_few_are_kept),
    };
    return RUN_CASES(cases);
}
