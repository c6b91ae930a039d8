/* Building a finding, and the four ways to raise it. */
#include "core/findings/finding.h"

#include "core/findings/debugger.h"
#include "core/findings/finding_log.h"
#include "core/findings/suppressed.h"
#include "core/job/ending.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <stdarg.h>
#include <stdlib.h>

/* Sets `text` to the formatted arguments of the enclosing function. */
#define FORMAT_ARGUMENTS(text, format)                \
    do {                                              \
        va_list arguments;                            \
        va_start(arguments, format);                  \
        (text) = format_arguments(format, arguments); \
        va_end(arguments);                            \
    } while (0)

static PRINTF_LIKE(1, 0) char *format_arguments(const char *format, va_list arguments)
{
    char *text;
    return vasprintf(&text, format, arguments) < 0 ? format_text("%s", format) : text;
}

struct finding *finding_new(enum finding_kind kind, const char *headline, ...)
{
    struct finding *finding = allocate(1, sizeof *finding);
    finding->kind = kind;
    finding->is_error = true;
    FORMAT_ARGUMENTS(finding->headline, headline);
    return finding;
}

static struct finding_site site_at(int pe, struct call call)
{
    bool is_own = this_thread && pe == this_pe->number;
    return (struct finding_site){pe, call, .bookmark = is_own ? this_thread->bookmark : 0};
}

void finding_site(struct finding *finding, int pe, struct call call)
{
    if (pe == this_pe->number)
        call.return_address = symbols_users_caller(call.return_address);
    finding_add_site(finding, site_at(pe, call));
}

void finding_site_noted(struct finding *finding, int pe, struct call call, const char *note, ...)
{
    struct finding_site site = site_at(pe, call);
    FORMAT_ARGUMENTS(site.note, note);
    finding_add_site(finding, site);
}

void finding_pin_site(struct finding *finding, uint64_t bookmark, const void *address)
{
    struct finding_site *site = &finding->sites[finding->site_count - 1];
    site->bookmark = bookmark;
    site->address = address;
}

void finding_detail(struct finding *finding, const char *text, ...)
{
    char *line;
    FORMAT_ARGUMENTS(line, text);
    finding_add_detail(finding, line);
}

void finding_help(struct finding *finding, const char *text, ...)
{
    free(finding->help);
    FORMAT_ARGUMENTS(finding->help, text);
}

bool finding_is_suppressed(const struct finding *finding)
{
    bool is_matched = !finding->site_count && site_is_suppressed(finding->kind, NULL);
    for (size_t index = 0; index < finding->site_count; index++)
        is_matched |= site_is_suppressed(finding->kind, finding->sites[index].call.return_address);
    return is_matched;
}

/* Whether it is only what comes of a PE's leaving in the middle. */
static bool follows_failure(const struct finding *finding)
{
    enum finding_kind kind = finding->kind;
    return (kind == FINDING_COLLECTIVE_MISMATCH || kind == FINDING_OPEN_REQUEST ||
            kind == FINDING_LOST_MESSAGE || kind == FINDING_LEAK) &&
           this_thread && job_failing_status();
}

void finding_stop(struct finding *finding)
{
    if (follows_failure(finding))
        job_end(job_failing_status());
    if (finding_is_suppressed(finding))
        finding_detail(finding, "a suppression matches, but the job cannot go on after this");
    debugger_show_finding(finding);
    findings_post(finding);
    if (!this_thread)
        job_flush_output();
    if (!this_thread || job.is_forked_copy) /* no supervisor will print it */
        findings_print_pending();
    job_end(STATUS_FINDING);
}

/* Frees the finding if the user does not want it. */
static bool suppress(struct finding *finding)
{
    if (!follows_failure(finding) && !finding_is_suppressed(finding))
        return false;
    finding_free(finding);
    return true;
}

void finding_stop_unless_suppressed(struct finding *finding)
{
    if (!suppress(finding))
        finding_stop(finding);
}

bool finding_is_repeat(enum finding_kind kind, struct call call)
{
    struct thread *thread = this_thread;
    uintptr_t key = (uintptr_t)call.return_address * FINDING_KIND_COUNT + kind;
    for (size_t index = 0; index < thread->raised_count && index < COUNT_OF(thread->raised);
         index++)
        if (thread->raised[index] == key)
            return true;
    thread->raised[thread->raised_count++ % COUNT_OF(thread->raised)] = key;
    return false;
}

void finding_report(struct finding *finding)
{
    if (suppress(finding))
        return;
    finding->lets_job_go_on = true;
    job_note_status(STATUS_FINDING);
    if (findings_print_once(finding))
        debugger_show_finding(NULL);
}

void finding_warn(struct finding *finding)
{
    finding->is_error = false;
    if (!suppress(finding))
        findings_print_once(finding);
}

void finding_tolerate(struct finding *finding)
{
    if (job.options.check)
        finding_report(finding);
    else
        finding_warn(finding);
}

void fail(struct call call, enum finding_kind kind, const char *help, const char *headline, ...)
{
    char *text;
    FORMAT_ARGUMENTS(text, headline);
    struct finding *finding = finding_new(kind, "%s", text);
    free(text);
    finding_site(finding, this_pe->number, call);
    if (help)
        finding_help(finding, "%s", help);
    finding_stop(finding);
}
