/* --help and --version. The manual page takes its list of options from this text. */
#include "shmemu.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <errno.h>

static const char *flag_with_value(const struct option_row *row)
{
    if (!row->value_name)
        return row->flag;
    return format_text(row->implied ? "%s[=%s]" : "%s %s", row->flag, row->value_name);
}

void print_help(void)
{
    const struct option_row *const end = option_table + OPTION_COUNT;
    printf("Usage: %s [OPTIONS] PROGRAM [ARGUMENTS] [: OPTIONS PROGRAM [ARGUMENTS]]...\n"
           "Runs an OpenSHMEM or MPI program that was built with shmemu's oshcc or mpicc.\n"
           "Any other command, such as a script, runs once for each PE, with PMI_RANK set;\n"
           "the programs that it starts join into one job.\n"
           "\nOptions:\n",
           program_invocation_short_name);
    for (const struct option_row *row = option_table; row < end; row++)
        if (row->flag)
            printf("  %-23s  %s\n", flag_with_value(row), row->meaning);
    puts("\nVariables, which also work with no launcher:");
    for (const struct option_row *row = option_table; row < end; row++)
        if (row->variable)
            printf("  %-23s  %s\n", row->variable,
                   row->flag ? format_text("as %s", row->flag) : row->meaning);
    puts("\nCluster flags (--oversubscribe, --mca, --bind-to, --map-by and others) are accepted,\n"
         "and so are host lists that name only this machine.\n"
         "\nExit status: the program's; 2 for a bad option or a limit; 70 for a finding;\n"
         "124 for --timeout.");
    exit_after_printing();
}

void print_version(void)
{
    printf("%s (shmemu) " SHMEMU_VERSION "\n", program_invocation_short_name);
    exit_after_printing();
}
