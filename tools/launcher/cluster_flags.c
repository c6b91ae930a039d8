/* The flags of Open MPI's and MPICH's launchers that existing scripts hold. Those that change what
 * a program sees are honoured. Those that tune a network or place processes mean nothing to threads
 * on one machine, and are accepted in silence. */
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <errno.h>
#include <string.h>

static void set_npes(struct request *request, const char *name, char *const *values)
{
    apply_option(request, OPTION_NPES, name, values[0]);
}

static void show_help(struct request *request, const char *name, char *const *values)
{
    apply_option(request, OPTION_HELP, name, values[0]);
}

static void show_version(struct request *request, const char *name, char *const *values)
{
    apply_option(request, OPTION_VERSION, name, values[0]);
}

static void place_per_node(struct request *request, const char *name, char *const *values)
{
    place_per_unit(&request->placement, name, values[0] ? values[0] : "1", "node");
}

static void place_per_socket(struct request *request, const char *name, char *const *values)
{
    place_per_unit(&request->placement, name, values[0], "socket");
}

static void use_mapping(struct request *request, const char *name, char *const *values)
{
    place_by_mapping(&request->placement, name, values[0]);
}

static void use_ppr(struct request *request, const char *name, char *const *values)
{
    place_by_mapping(&request->placement, name, format_text("ppr:%s", values[0]));
}

static void use_rank_file(struct request *request, const char *name, char *const *values)
{
    request->placement.mapped = count_ranks_in_file(name, values[0]);
}

static void use_host_list(struct request *request, const char *name, char *const *values)
{
    int before = request->placement.listed.slots;
    read_host_list(&request->placement.listed, name, values[0]);
    request->local.slots += request->placement.listed.slots - before;
}

static void use_host_file(struct request *request, const char *name, char *const *values)
{
    read_host_file(&request->placement.filed, name, values[0]);
}

static void use_default_hosts(struct request *request, const char *name, char *const *values)
{
    read_host_file(&request->placement.by_default, name, values[0]);
}

static void use_hardware_threads(struct request *request, const char *name, char *const *values)
{
    (void)values;
    if (!request->placement.by_default.slots)
        read_host_list(&request->placement.by_default, name,
                       format_text("localhost:%d", count_units("hwthread")));
}

static void set_named_variable(struct request *request, const char *name, char *const *values)
{
    (void)request, (void)name;
    pass_variable(values[0], values[1]);
}

static void pass_listed_variables(struct request *request, const char *name, char *const *values)
{
    (void)request, (void)name;
    export_variables(values[0], ",");
}

static void inherit_no_variables(struct request *request, const char *name, char *const *values)
{
    (void)name, (void)values;
    request->inherits_no_variables = true;
}

static void set_local_variable(struct request *request, const char *name, char *const *values)
{
    (void)name;
    export_to_section(request, format_text("%s=%s", values[0], values[1]));
}

static void pass_local_variables(struct request *request, const char *name, char *const *values)
{
    (void)name;
    char *rest = format_text("%s", values[0]);
    for (const char *variable; (variable = strtok_r(rest, ",", &rest));)
        export_to_section(request, variable);
}

static void inherit_none_locally(struct request *request, const char *name, char *const *values)
{
    (void)name, (void)values;
    request->local.inherits_no_variables = true;
}

static void use_tuning_files(struct request *request, const char *name, char *const *values)
{
    (void)request;
    export_tuned_variables(name, values[0]);
}

/* A few of Open MPI's parameters are flags under another name. */
static void set_parameter(struct request *request, const char *name, char *const *values)
{
    if (!strcmp(values[0], "mca_base_env_list"))
        export_variables(values[1], ";");
    else if (!strcmp(values[0], "mca_base_envar_file_prefix"))
        export_tuned_variables(name, values[1]);
    else if (is_one_of(values[0], "rmaps_base_mapping_policy rmaps_default_mapping_policy"))
        place_by_mapping(&request->placement, name, values[1]);
}

static void choose_folder(struct request *request, const char *name, char *const *values)
{
    (void)name;
    request->local.folder = values[0];
}

static void choose_search_path(struct request *request, const char *name, char *const *values)
{
    (void)name;
    request->local.search_path = values[0];
}

static void use_section_file(struct request *request, const char *name, char *const *values)
{
    if (request->section_file_flag || request->section_count)
        refuse("%s can only be given once, on the command line, and in place of all programs",
               name);
    request->section_file = values[0];
    request->section_file_flag = name;
}

static void check_input_target(struct request *request, const char *name, char *const *values)
{
    (void)request;
    if (!is_one_of(values[0], "0 none"))
        refuse("%s is \"%s\", but standard input can only go to PE 0", name, values[0]);
    if (!strcmp(values[0], "none") && !freopen("/dev/null", "r", stdin))
        refuse("cannot open /dev/null: %s", strerror(errno));
}

const struct cluster_flags cluster_flags[] = {
    {"n c", ONE_VALUE, set_npes},
    {"h", NO_VALUE, show_help},
    {"V info", NO_VALUE, show_version},
    {"N npernode", ONE_VALUE, place_per_node},
    {"pernode", NO_VALUE, place_per_node},
    {"npersocket", ONE_VALUE, place_per_socket},
    {"map-by", ONE_VALUE, use_mapping},
    {"ppr", ONE_VALUE, use_ppr},
    {"rf rankfile", ONE_VALUE, use_rank_file},
    {"H host hosts hostlist", ONE_VALUE, use_host_list},
    {"f hostfile machinefile", ONE_VALUE, use_host_file},
    {"default-hostfile", ONE_VALUE, use_default_hosts},
    {"use-hwthread-cpus", NO_VALUE, use_hardware_threads},
    {"env", ASSIGNMENT, set_local_variable},
    {"genv", ASSIGNMENT, set_named_variable},
    {"envlist", ONE_VALUE, pass_local_variables},
    {"genvlist", ONE_VALUE, pass_listed_variables},
    {"envnone", NO_VALUE, inherit_none_locally},
    {"genvnone", NO_VALUE, inherit_no_variables},
    {"tune", ONE_VALUE, use_tuning_files},
    {"mca gmca omca prtemca pmixmca", TWO_VALUES, set_parameter},
    {"wd wdir", ONE_VALUE, choose_folder},
    {"path", ONE_VALUE, choose_search_path},
    {"app configfile", ONE_VALUE, use_section_file},
    {"stdin", ONE_VALUE, check_input_target},
    {"l prepend-rank", NO_VALUE, tag_output},
    {"prepend-pattern", ONE_VALUE, label_by_pattern},
    {"outfile-pattern outfile", ONE_VALUE, redirect_stdout},
    {"errfile-pattern errfile", ONE_VALUE, redirect_stderr},
    {"output-filename", ONE_VALUE, redirect_to_folder},
    {"output", ONE_VALUE, follow_output_directives},
    {"merge-stderr-to-stdout", NO_VALUE, ask_to_merge_outputs},
    {"oversubscribe nooversubscribe allow-run-as-root report-bindings "
     "display-map display-allocation bind-to-core bind-to-socket bind-to-none bycore bynode "
     "byslot bysocket q quiet v verbose envall genvall print-all-exitcodes noprefix "
     "enable-recovery disable-recovery disable-auto-cleanup report-state-on-timeout "
     "get-stack-traces display-devel-map display-devel-allocation display-topo do-not-resolve "
     "leave-session-attached debug-daemons show-progress novm preload-binary enable-x disable-x "
     "disable-hostname-propagation enable-hostname-propagation enable-auto-cleanup pmi-port s "
     "output-proctable display-diffable-map debug-daemons-file report-child-jobs-separately",
     NO_VALUE, NULL},
    {"bind-to binding rank-by cpu-set cpu-list cpus-per-proc cpus-per-rank membind prefix display "
     "launcher launcher-exec bootstrap bootstrap-exec iface tmpdir am rmk topolib demux localhost "
     "order-nodes gpus-per-proc launch-agent max-vm-size",
     ONE_VALUE, NULL},
    {NULL, NO_VALUE, NULL},
};
