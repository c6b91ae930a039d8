/* What every test uses: cmocka with a timeout, commands, and jobs inside the test's process.
 *
 * Tests run from the root of the source tree, with the build's bin first on PATH and the shell
 * variable $SCRATCH naming a folder that is removed however the test ends. */
#pragma once

#include "core/compiler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka's fail() would hide the one in core/findings/finding.h; use fail_msg. */
#include <cmocka.h>
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

/* Defines a test case. One that runs longer than TEST_SECONDS ends its test program. */
enum { TEST_SECONDS = 120 };
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, harness_begin_case, harness_end_case)

/* The body of main. The variable CASES, a pattern, selects among them. */
#define RUN_CASES(cases) cmocka_run_group_tests_name(__FILE__, cases, harness_begin(), harness_end)

CMFixtureFunction harness_begin(void);
int harness_end(void **state);
int harness_begin_case(void **state);
int harness_end_case(void **state);

/* For a case of many rounds. Starts its time afresh, and names the round if that runs out. */
void harness_begin_step(const char *name);

/* Its texts last until the case ends. */
struct result {
    int status; /* 128 plus the signal's number for a death by signal */
    const char *out, *err;
};

/* Runs a shell command with no input. If the case times out, the command is killed. If it matches
 * the regular expression in the variable SKIPPED_COMMANDS, the rest of the case is skipped. */
struct result run(const char *command, ...) PRINTF_LIKE(1, 2);

/* The same, but it must succeed with nothing on standard error. Returns its output. */
const char *run_cleanly(const char *command, ...) PRINTF_LIKE(1, 2);

/* For a job that a time limit cuts short, wherever it has got to. Runs the command with ever more
 * seconds in $ALLOWED until all the parts, up to a NULL, are among its errors. */
struct result run_until_reported(const char *command, const char *const *parts);

/* Formatted text that lasts until the case ends. */
const char *case_text(const char *format, ...) PRINTF_LIKE(1, 2);

const char *scratch_folder(void);

/* Compiles with a wrapper and its flags, as in "oshcc -O2", once per test program. Returns the path
 * of the executable. */
const char *build(const char *compiler, const char *source);

/* Runs body on npes PEs through shmemu_run, and captures what the job prints. */
struct result run_pes(int npes, int (*body)(void *), void *argument);

/* Asserts that such a job succeeds and prints nothing on standard error. */
#define assert_pes_succeed(npes, body, argument) assert_clean(run_pes(npes, body, argument))

/* cmocka's assertions cannot cross threads. A PE uses this one, which ends its job with 1. */
#define EXPECT(condition) \
    ((condition) ? (void)0 : expectation_failed(#condition, __FILE__, __LINE__))
_Noreturn void expectation_failed(const char *condition, const char *file, int line);

#define assert_clean(result) check_clean(result, __FILE__, __LINE__)
#define assert_status(result, status) check_status(result, status, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
/* Status 70, an error of that kind, and the part somewhere in it. */
#define assert_finding(result, kind, part) check_finding(result, kind, part, __FILE__, __LINE__)

void check_clean(struct result result, const char *file, int line);
void check_status(struct result result, int status, const char *file, int line);
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_finding(struct result result, const char *kind, const char *part, const char *file,
                   int line);

/* A number below the bound, from a seeded sequence that is the same everywhere. */
uint64_t random_below(uint64_t *seed, uint64_t bound);
