#include "core/supervision/pe_locations.h"

#include "core/findings/finding.h"
#include "core/findings/finding_stream.h"
#include "core/memory.h"
#include "core/output/pe_list.h"
#include "core/supervision/backtrace.h"
#include "core/supervision/deadlock.h"
#include "core/supervision/polls.h"
#include "core/symbols/symbols.h"
#include "core/waiting/wait.h"

#include <stdlib.h>
#include <utlist.h>

static const char *subject_of(const struct thread *thread)
{
    return thread->is_main ? "" : "another of its threads ";
}

/* False if the thread is not asleep in one of our waits. */
static bool add_sleeper(struct finding *finding, struct thread *thread)
{
    pthread_mutex_lock(&thread->sleep_lock);
    const struct wait *wait = thread->sleeping_in;
    if (wait) {
        struct text_stream stream;
        FILE *out = text_begin(&stream);
        bool is_leaving = wait->is_over(wait);
        fprintf(out, "%s%s in %s", subject_of(thread), is_leaving ? "is" : "waits",
                wait->call.routine);
        if (wait->describe && !is_leaving) {
            fputc(' ', out);
            wait->describe(wait, out);
        }
        finding_add_site(finding, (struct finding_site){thread->pe->number, wait->call,
                                                        .note = text_end(&stream)});
    }
    pthread_mutex_unlock(&thread->sleep_lock);
    return wait;
}

static void add_traced(struct finding *finding, const struct backtrace *trace, bool is_stuck)
{
    const struct thread *thread = trace->thread;
    struct call call = backtrace_users_call(trace);
    int pe = thread->pe->number;
    if (!call.return_address && !thread->is_main)
        return; /* an idle worker */
    if (call.routine)
        finding_site_noted(finding, pe, call, "%s%s in %s", subject_of(thread),
                           is_stuck ? "waits" : "is", call.routine);
    else
        finding_site_noted(finding, pe, call, "%s%s", subject_of(thread),
                           is_stuck ? "waits for another thread" : "is running");
}

/* What a thread's backtrace is wanted for. */
struct trace_purpose {
    bool is_stuck;
    bool has_site; /* but in a library's code, as when a C++ algorithm makes the call */
    size_t site;
};

static void move_to_users_line(struct call *call, const struct backtrace *trace)
{
    const void *users = backtrace_users_call(trace).return_address;
    if (users && backtrace_has_frame(trace, call->return_address))
        call->return_address = users;
}

/* By PE, whether it has such a site; NULL if none has. */
static bool *find_pes_in_libraries(const struct finding *finding)
{
    bool *is_in_library = NULL;
    for (size_t index = 0; index < finding->site_count; index++) {
        const struct finding_site *site = &finding->sites[index];
        const struct location *location = symbols_locate(site->call.return_address);
        if (site->pe < 0 || location->is_users || !location->module)
            continue;
        if (!is_in_library)
            is_in_library = allocate((size_t)job.npes, sizeof *is_in_library);
        is_in_library[site->pe] = true;
    }
    return is_in_library;
}

void finding_move_to_users_lines(struct finding *finding)
{
    bool *is_in_library = find_pes_in_libraries(finding);
    if (!is_in_library)
        return;
    struct thread *thread;
    size_t count = 0, traced = 0;
    pthread_mutex_lock(&job.threads_lock);
    DL_COUNT(job.threads, thread, count);
    struct backtrace *traces = allocate(count, sizeof *traces);
    DL_FOREACH(job.threads, thread)
        if (thread->kernel_id && is_in_library[thread->pe->number] && !thread->pe->has_exited)
            traces[traced++].thread = thread;
    backtraces_take(traces, traced);
    for (const struct backtrace *trace = traces; trace < traces + traced; trace++)
        for (size_t index = 0; index < finding->site_count; index++)
            if (finding->sites[index].pe == trace->thread->pe->number)
                move_to_users_line(&finding->sites[index].call, trace);
    pthread_mutex_unlock(&job.threads_lock);
    free(traces);
    free(is_in_library);
}

static void add_threads(struct finding *finding)
{
    struct thread *thread;
    size_t count = 0, traced = 0;
    pthread_mutex_lock(&job.threads_lock);
    DL_COUNT(job.threads, thread, count);
    struct backtrace *traces = allocate(count, sizeof *traces);
    struct trace_purpose *purposes = allocate(count, sizeof *purposes);
    DL_FOREACH(job.threads, thread) {
        if (!thread->kernel_id || thread->state == THREAD_STOPPED || thread->pe->has_exited)
            continue;
        size_t site = finding->site_count;
        bool has_site =
            add_sleeper(finding, thread) || polls_add_site(finding, thread, subject_of(thread));
        if (has_site && symbols_locate(finding->sites[site].call.return_address)->is_users)
            continue;
        purposes[traced] =
            (struct trace_purpose){!has_site && thread_is_stuck(thread), has_site, site};
        traces[traced++].thread = thread;
    }
    backtraces_take(traces, traced);
    for (size_t index = 0; index < traced; index++)
        if (purposes[index].has_site)
            move_to_users_line(&finding->sites[purposes[index].site].call, &traces[index]);
        else
            add_traced(finding, &traces[index], purposes[index].is_stuck);
    pthread_mutex_unlock(&job.threads_lock);
    polls_forget();
    free(purposes);
    free(traces);
}

enum pe_state { STILL_THERE, FINISHED, LEFT_EARLY };

/* The job runs on while it is described, so each PE's state is read once, and last. */
static enum pe_state *read_states(void)
{
    enum pe_state *states = allocate((size_t)job.npes, sizeof *states);
    for (int pe = 0; pe < job.npes; pe++)
        if (job.pes[pe].has_exited)
            states[pe] = job.pes[pe].open_apis > 0 ? LEFT_EARLY : FINISHED;
    return states;
}

static void drop_sites_of_exited(struct finding *finding, const enum pe_state *states)
{
    size_t kept = 0;
    for (size_t index = 0; index < finding->site_count; index++)
        if (states[finding->sites[index].pe] == STILL_THERE)
            finding->sites[kept++] = finding->sites[index];
        else
            free(finding->sites[index].note);
    finding->site_count = kept;
}

static bool add_exited(struct finding *finding, const enum pe_state *states, enum pe_state state)
{
    int *pes = allocate((size_t)job.npes, sizeof *pes);
    size_t count = 0;
    for (int pe = 0; pe < job.npes; pe++)
        if (states[pe] == state)
            pes[count++] = pe;
    if (count) {
        struct text_stream stream;
        print_pe_list(text_begin(&stream), pes, count);
        char *list = text_end(&stream);
        finding_detail(finding, "%s %s already exited%s", list, count == 1 ? "has" : "have",
                       state == LEFT_EARLY ? ", without finalizing" : "");
        free(list);
    }
    free(pes);
    return count;
}

static int by_pe(const void *left, const void *right)
{
    return ((const struct finding_site *)left)->pe - ((const struct finding_site *)right)->pe;
}

bool finding_pe_locations(struct finding *finding)
{
    add_threads(finding);
    enum pe_state *states = read_states();
    drop_sites_of_exited(finding, states);
    if (finding->site_count)
        qsort(finding->sites, finding->site_count, sizeof *finding->sites, by_pe);
    bool any_has_exited = add_exited(finding, states, LEFT_EARLY);
    any_has_exited |= add_exited(finding, states, FINISHED);
    free(states);
    return any_has_exited;
}
