#include "core/findings/finding_log.h"

#include "core/findings/finding_journal.h"
#include "core/findings/finding_text.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>
#include <utstring.h>

/* Stands for all the findings with one key. */
struct finding_class {
    UT_string key;
    struct finding *first;
    bool has_other_figures;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct finding *pending, *printed;
static struct finding_class *printed_once;

static void ask_for_color(void *is_wanted)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    *(bool *)is_wanted = isatty(STDERR_FILENO) && !(refusal && *refusal) &&
                         !(terminal && strcmp(terminal, "dumb") == 0);
}

/* Past stdio, whose lock a stopped PE may hold. */
static void print_text(void *text)
{
    dprintf(STDERR_FILENO, "%s", (char *)text);
}

static void print_and_keep(struct finding *finding)
{
    bool is_colored;
    job_run_errand(ask_for_color, &is_colored);
    finding->text = finding_text(finding, false);
    char *colored = is_colored ? finding_text(finding, true) : NULL;
    job_run_errand(print_text, colored ? colored : finding->text);
    free(colored);
    finding_add_to_journal(finding);
    DL_APPEND(printed, finding);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* By line and not by instruction, since the optimizer makes several calls out of one. The order of
 * the sites and their repeats do not count. */
static void add_lines(UT_string *key, const struct finding *finding)
{
    char **lines = allocate(finding->site_count, sizeof *lines);
    for (size_t index = 0; index < finding->site_count; index++) {
        const struct location *at = symbols_locate(finding->sites[index].call.return_address);
        lines[index] = at->path ? format_text("%s:%d", at->path, at->line)
                                : format_text("%p", (const void *)at);
    }
    qsort(lines, finding->site_count, sizeof *lines, compare_texts);
    for (size_t index = 0; index < finding->site_count; index++) {
        if (index + 1 == finding->site_count || strcmp(lines[index], lines[index + 1]) != 0)
            utstring_printf(key, "%s\n", lines[index]);
        free(lines[index]);
    }
    free(lines);
}

/* The text without its numbers and addresses, which differ between PEs that make one mistake. */
static void add_wording(UT_string *key, const char *text)
{
    while (*text) {
        if (isdigit((unsigned char)*text) || *text == '-')
            text += strspn(text, "-0123456789abcdefx");
        else
            utstring_bincpy(key, text++, 1);
    }
}

/* The table's entry for such a finding; it is the entry's first if there was none. */
static struct finding_class *classify(struct finding_class **table, struct finding *finding,
                                      bool does_wording_count)
{
    struct finding_class *entry = allocate(1, sizeof *entry), *known;
    entry->first = finding;
    utstring_init(&entry->key);
    utstring_printf(&entry->key, "%d %d\n", finding->kind, finding->is_error);
    add_lines(&entry->key, finding);
    if (does_wording_count || !finding->site_count)
        add_wording(&entry->key, finding->headline);

    HASH_FIND(hh, *table, utstring_body(&entry->key), utstring_len(&entry->key), known);
    if (known) {
        utstring_done(&entry->key);
        free(entry);
        return known;
    }
    HASH_ADD_KEYPTR(hh, *table, utstring_body(&entry->key), utstring_len(&entry->key), entry);
    return entry;
}

static void clear_table(struct finding_class **table)
{
    struct finding_class *entry = *table;
    HASH_CLEAR(hh, *table);
    while (entry) {
        struct finding_class *next = entry->hh.next;
        utstring_done(&entry->key);
        free(entry);
        entry = next;
    }
}

bool findings_print_once(struct finding *finding)
{
    pthread_mutex_lock(&lock);
    bool is_new = classify(&printed_once, finding, false)->first == finding;
    if (is_new)
        print_and_keep(finding);
    else
        finding_free(finding);
    pthread_mutex_unlock(&lock);
    return is_new;
}

void findings_post(struct finding *finding)
{
    pthread_mutex_lock(&lock);
    DL_APPEND(pending, finding);
    pthread_mutex_unlock(&lock);
}

void findings_revise_pending(void (*revise)(struct finding *finding))
{
    struct finding *finding;
    pthread_mutex_lock(&lock);
    DL_FOREACH(pending, finding)
        revise(finding);
    pthread_mutex_unlock(&lock);
}

static int first_pe(const struct finding *finding)
{
    return finding->site_count ? finding->sites[0].pe : -1;
}

static int by_first_pe(const struct finding *one, const struct finding *other)
{
    return first_pe(one) - first_pe(other);
}

static bool differ(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "") != 0;
}

static void absorb(struct finding_class *entry, struct finding *finding)
{
    entry->has_other_figures |= differ(entry->first->headline, finding->headline) ||
                                differ(entry->first->details, finding->details);
    for (size_t index = 0; index < finding->site_count; index++)
        finding_add_site(entry->first, finding->sites[index]);
    finding->site_count = 0;
    finding_free(finding);
}

void findings_print_pending(void)
{
    struct finding_class *table = NULL;
    struct finding *finding, *next;
    pthread_mutex_lock(&lock);
    DL_SORT(pending, by_first_pe);
    DL_FOREACH_SAFE(pending, finding, next) {
        struct finding_class *entry = classify(&table, finding, true);
        if (entry->first != finding)
            absorb(entry, finding);
    }
    pending = NULL;
    for (const struct finding_class *entry = table; entry; entry = entry->hh.next) {
        if (entry->has_other_figures && entry->first->site_count)
            finding_add_detail(entry->first, format_text("(the values shown are PE %d's)",
                                                         first_pe(entry->first)));
        print_and_keep(entry->first);
    }
    clear_table(&table);
    pthread_mutex_unlock(&lock);
}

void findings_visit(void (*visit)(const struct finding *finding, void *argument), void *argument)
{
    const struct finding *finding;
    pthread_mutex_lock(&lock);
    DL_FOREACH(printed, finding)
        visit(finding, argument);
    pthread_mutex_unlock(&lock);
}

void findings_reset(void)
{
    struct finding *finding, *next;
    pthread_mutex_lock(&lock);
    DL_CONCAT(printed, pending);
    DL_FOREACH_SAFE(printed, finding, next)
        finding_free(finding);
    printed = pending = NULL;
    clear_table(&printed_once);
    pthread_mutex_unlock(&lock);
}
