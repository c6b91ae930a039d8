/* What other launchers' flags for placing processes mean here: the number of PEs when there is no
 * -np, and the nodes that the job seems to have. */
#include "core/status.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void place_per_unit(struct placement *placement, const char *flag, const char *count,
                    const char *unit)
{
    int each, units = count_units(unit);
    if (!option_parse(&option_table[OPTION_NPES], flag, count, &each))
        exit(STATUS_REFUSED);
    if (!units)
        refuse("%s counts PEs by \"%s\", but must by node, socket, numa, l3cache, l2cache, "
               "l1cache, core or hwthread",
               flag, unit);
    placement->mapped = each * units;
    placement->per_node = strcmp(unit, "node") ? 0 : each;
}

/* Of all the mappings only ppr:COUNT:UNIT and rankfile:file=PATH say how many PEs there are. */
void place_by_mapping(struct placement *placement, const char *flag, const char *mapping)
{
    const char *file = strcasestr(mapping, ":file=");
    if (file && !strncasecmp(mapping, "rankfile:", strlen("rankfile:"))) {
        file += strlen(":file=");
        placement->mapped =
            count_ranks_in_file(flag, format_text("%.*s", (int)strcspn(file, ":"), file));
    }
    char *rest = format_text("%s", mapping);
    for (char *letter = rest; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (strcmp(strsep(&rest, ":"), "ppr") != 0)
        return;
    const char *count = strsep(&rest, ":"), *unit = strsep(&rest, ":,");
    if (!unit)
        refuse("%s is \"%s\", but needs a count and a unit, as in ppr:2:socket", flag, mapping);
    place_per_unit(placement, flag, count, unit);
}

static int number_in(enum option_id id)
{
    const char *value = getenv(option_table[id].variable);
    int number = 0;
    return value && !parse_pe_count(value, &number) ? number : 0;
}

/* 0 if the flags do not say. */
static int implied_npes(const struct placement *placement)
{
    /* A list chooses among the hosts of a file. */
    const struct hosts *hosts = placement->listed.slots  ? &placement->listed
                                : placement->filed.slots ? &placement->filed
                                                         : &placement->by_default;
    int per_host = placement->has_ppn ? number_in(OPTION_PPN) : 0;
    if (placement->mapped)
        return placement->mapped;
    if (per_host && hosts->slots && placement->ppn_replaces_slots)
        return per_host * (int)hosts->names.count;
    return hosts->slots ? hosts->slots : number_in(OPTION_NPES) ? 0 : per_host;
}

void settle_placement(struct request *request)
{
    const struct placement *placement = &request->placement;
    int npes = request->has_npes ? 0 : implied_npes(placement);
    if (npes)
        apply_option(request, OPTION_NPES, "the number of slots", format_text("%d", npes));
    if (placement->per_node && placement->per_node < number_in(OPTION_NPES) &&
        !number_in(OPTION_PPN))
        apply_option(request, OPTION_PPN, "-N", format_text("%d", placement->per_node));
}
