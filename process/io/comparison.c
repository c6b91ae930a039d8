#include "process/io/comparison.h"

#include "core/findings/finding.h"
#include "core/findings/finding_log.h"
#include "core/findings/finding_stream.h"
#include "core/output/expected.h"
#include "core/output/handover.h"
#include "core/output/journal.h"
#include "process/join/host.h"
#include "process/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static struct transcript *transcript;
static char *path, *expected;

bool comparison_is_wanted(void)
{
    return job.options.expect_pattern || job.options.transcript_path;
}

bool comparison_open(void)
{
    if (!comparison_is_wanted())
        return true;
    if (job.options.expect_pattern) {
        path = expected_path(job.options.expect_pattern, job.npes);
        expected = expected_read(path);
        if (!expected)
            return false;
        journal_note_comparison(job.options.journal_path);
    }
    transcript = transcript_new(job.npes, expected ? expected_room(expected) : TRANSCRIPT_ROOM);
    return transcript;
}

void comparison_record(int pe, const char *bytes, size_t size, bool is_flushed)
{
    if (!transcript)
        return;
    /* The supervisor writes what a PE has left, in the name of its first thread. */
    unsigned thread = this_thread ? (unsigned)this_thread->id : (unsigned)pe;
    transcript_add(transcript, (struct passage){pe, thread, is_flushed, bytes, size});
}

static bool has_started_child(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        if (job.pes[pe].process->children)
            return true;
    return false;
}

static void compare_with_expected(void)
{
    struct text_stream stream;
    bool differs = expected_differs(expected, transcript, text_begin(&stream));
    char *difference = text_end(&stream);
    if (differs) {
        struct finding *finding =
            finding_new(FINDING_WRONG_OUTPUT, "the output differs from %s", path);
        finding_detail(finding, "--- %s\n+++ this run\n%.*s", path, (int)stream.length - 1,
                       difference);
        if (has_started_child())
            finding_help(
                finding,
                "what a PE's child process prints is not compared, so leave that out of the file");
        findings_post(finding);
        job_note_status(STATUS_FINDING);
    }
    free(difference);
}

void comparison_finish(void)
{
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    if (!transcript || atomic_flag_test_and_set(&is_done))
        return;
    int file = handover_file_open(job.options.transcript_path, O_WRONLY);
    if (file >= 0) {
        transcript_save(transcript, file);
        close(file);
    }
    struct outcome outcome = job_outcome();
    if (expected && !host_leaves_comparison() && !outcome.status && !outcome.signal)
        compare_with_expected();
}
