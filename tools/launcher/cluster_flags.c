/* The flags of Open MPI's and MPICH's launchers that existing scripts hold. Those that change what
 * a program sees are honoured. Those that tune a network or place processes mean nothing to threads
 * on one machine, and are accepted in silence. */
#include "core/job.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void set_npes(struct request *request, const char *name, char *const *values)
{
    apply_option(request, OPTION_NPES, name, values[0]);
}

static void tag_output(struct request *request, const char *name, char *const *values)
{
    (void)values;
    apply_option(request, OPTION_TAG_OUTPUT, name, "1");
}

static void show_help(struct request *request, const char *name, char *const *values)
{
    apply_option(request, OPTION_HELP, name, values[0]);
}

static void show_version(struct request *request, const char *name, char *const *values)
{
    apply_option(request, OPTION_VERSION, name, values[0]);
}

static void imply_npes(struct request *request, const char *name, const char *count)
{
    if (!option_parse(&option_table[OPTION_NPES], name, count, &request->implied_npes))
        exit(STATUS_REFUSED);
}

static void fill_the_node(struct request *request, const char *name, char *const *values)
{
    imply_npes(request, name, values[0]);
}

/* Of all the mappings only ppr:N:node says how many PEs there are. */
static void read_mapping(struct request *request, const char *name, char *const *values)
{
    char count[16], unit[16];
    if (sscanf(values[0], "ppr:%15[^:]:%15[^:]", count, unit) == 2 && !strcmp(unit, "node"))
        imply_npes(request, name, count);
}

static void imply_slots(struct request *request, int slots)
{
    if (!request->implied_npes)
        request->implied_npes = slots;
}

static void use_host_list(struct request *request, const char *name, char *const *values)
{
    imply_slots(request, read_host_list(name, values[0]));
}

static void use_host_file(struct request *request, const char *name, char *const *values)
{
    imply_slots(request, read_host_file(name, values[0]));
}

static void set_named_variable(struct request *request, const char *name, char *const *values)
{
    (void)request, (void)name;
    set_variable(values[0], values[1]);
}

static void change_folder(struct request *request, const char *name, char *const *values)
{
    (void)request;
    if (chdir(values[0]))
        refuse("%s cannot enter %s: %s", name, values[0], strerror(errno));
    set_variable("PWD", get_current_dir_name());
}

static void check_input_target(struct request *request, const char *name, char *const *values)
{
    (void)request;
    if (!is_one_of(values[0], "0 none"))
        refuse("%s is \"%s\", but standard input can only go to PE 0", name, values[0]);
    if (!strcmp(values[0], "none") && !freopen("/dev/null", "r", stdin))
        refuse("cannot open /dev/null: %s", strerror(errno));
}

static void merge_outputs(struct request *request, const char *name, char *const *values)
{
    (void)request, (void)name, (void)values;
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

const struct cluster_flags cluster_flags[] = {
    {"n c", 1, set_npes},
    {"h", 0, show_help},
    {"V", 0, show_version},
    {"l prepend-rank", 0, tag_output},
    {"N npernode", 1, fill_the_node},
    {"map-by", 1, read_mapping},
    {"H host hosts hostlist", 1, use_host_list},
    {"f hostfile machinefile default-hostfile", 1, use_host_file},
    {"env genv", 2, set_named_variable},
    {"wd wdir", 1, change_folder},
    {"stdin", 1, check_input_target},
    {"merge-stderr-to-stdout", 0, merge_outputs},
    {"oversubscribe nooversubscribe allow-run-as-root use-hwthread-cpus report-bindings "
     "display-map display-allocation bind-to-core bind-to-socket bind-to-none bycore bynode "
     "byslot bysocket q quiet v verbose envall genvall print-all-exitcodes noprefix "
     "enable-recovery disable-recovery disable-auto-cleanup report-state-on-timeout "
     "get-stack-traces",
     0, NULL},
    {"bind-to binding rank-by cpu-set cpu-list cpus-per-proc cpus-per-rank npersocket membind "
     "prefix display tune launcher launcher-exec bootstrap iface envlist genvlist tmpdir",
     1, NULL},
    {"mca gmca omca prtemca pmixmca", 2, NULL},
    {NULL, 0, NULL},
};
