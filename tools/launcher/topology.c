/* How many sockets, cores and so on this machine has, for the mappings that count PEs by them.
 * Only those count on which the job may run. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Below a processor's folder in sysfs, the list of all processors in the same unit. */
static const struct {
    const char *names, *members;
} units[] = {
    {"socket package", "topology/core_siblings_list"}, {"numa", "node[0-9]*/cpulist"},
    {"l3cache", "cache/index3/shared_cpu_list"},       {"l2cache", "cache/index2/shared_cpu_list"},
    {"l1cache", "cache/index0/shared_cpu_list"},       {"core", "topology/thread_siblings_list"},
};

/* A unit is known by its lowest processor. Where sysfs is silent, the machine is one unit. */
static size_t unit_of(size_t processor, const char *members)
{
    glob_t found;
    if (glob(format_text("/sys/devices/system/cpu/cpu%zu/%s", processor, members), 0, NULL, &found))
        return 0;
    const char *list = read_text_file(found.gl_pathv[0]);
    return list ? strtoul(list, NULL, 10) : 0;
}

int count_units(const char *unit)
{
    cpu_set_t allowed, seen;
    if (is_one_of(unit, "node board") || sched_getaffinity(0, sizeof allowed, &allowed))
        return 1;
    if (!strcmp(unit, "hwthread"))
        return CPU_COUNT(&allowed);
    CPU_ZERO(&seen);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (size_t processor = 0; processor < CPU_SETSIZE; processor++)
            if (CPU_ISSET(processor, &allowed) && is_one_of(unit, units[i].names))
                CPU_SET(unit_of(processor, units[i].members), &seen);
    return CPU_COUNT(&seen);
}
