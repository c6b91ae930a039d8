/* Reads the flags up to each program's name. Each may have one dash or two, as with the launchers
 * that users come from, and a value after a space or an equals sign. */
#include "core/status.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What getopt returns for a flag: one of these, plus the index of its row. */
enum { OWN_FLAG = 0x100, CLUSTER_FLAG = 0x200 };

static void set_option_variable(enum option_id id, const char *name, const char *value)
{
    const struct option_row *row = &option_table[id];
    struct options parsed;
    /* An empty value here is more likely a script's unset variable than a wish. */
    if (!is_blank(value) && option_is_switched_off(row, value)) {
        unsetenv(row->variable);
        return;
    }
    if (!option_parse(row, name, value, (char *)&parsed + row->offset))
        exit(STATUS_REFUSED);
    /* The seed is fixed here, so that every `run` in one gdb replays the same job. */
    if (id == OPTION_CHAOS)
        value = format_text("%" PRIu64, parsed.chaos_seed);
    const char *earlier = getenv(row->variable);
    if (id == OPTION_SUPPRESS && earlier && *earlier)
        value = format_text("%s,%s", earlier, value);
    set_variable(row->variable, value);
}

void apply_option(struct request *request, enum option_id id, const char *name, const char *value)
{
    switch (id) {
    case OPTION_NPES:
        request->has_npes = true;
        set_variable(option_table[id].variable,
                     format_text("%d", read_pe_counts(&request->pe_counts, name, value)));
        break;
    case OPTION_HELP:
        print_help();
    case OPTION_VERSION:
        print_version();
    case OPTION_EXPORT:
        export_to_section(request, value);
        break;
    case OPTION_GDB:
        request->wants_gdb = true;
        break;
    case OPTION_FINDINGS:
        request->findings_path = NULL;
        if (!says_off(value) &&
            !option_parse(&option_table[id], name, value, &request->findings_path))
            exit(STATUS_REFUSED);
        break;
    case OPTION_REPEAT:
        if (!option_parse(&option_table[id], name, value, &request->repeat))
            exit(STATUS_REFUSED);
        break;
    default:
        set_option_variable(id, name, value);
    }
}

static const char *without_dashes(const char *flag)
{
    return flag + strspn(flag, "-");
}

static void add_flag(struct option **flags, size_t *count, struct option flag)
{
    *flags = reallocate(*flags, *count + 1, sizeof **flags);
    (*flags)[(*count)++] = flag;
}

static struct option *all_flags(void)
{
    struct option *flags = NULL;
    size_t count = 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &option_table[id];
        int value = !row->value_name ? no_argument
                    : row->implied   ? optional_argument
                                     : required_argument;
        if (row->flag)
            add_flag(&flags, &count,
                     (struct option){without_dashes(row->flag), value, NULL, OWN_FLAG + id});
    }
    for (int i = 0; cluster_flags[i].names; i++) {
        char *names = format_text("%s", cluster_flags[i].names);
        int value = cluster_flags[i].values == NO_VALUE ? no_argument : required_argument;
        while (names)
            add_flag(&flags, &count,
                     (struct option){strsep(&names, " "), value, NULL, CLUSTER_FLAG + i});
    }
    add_flag(&flags, &count, (struct option){0});
    return flags;
}

static bool is_number(const char *word)
{
    return word && *word && !word[strspn(word, "0123456789")];
}

/* A negative number is left to its option, which knows the range. */
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static bool is_compiled_file(const char *path)
{
    struct stat status;
    char magic[SELFMAG];
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool is_elf = fread(magic, sizeof magic, 1, file) && !memcmp(magic, ELFMAG, sizeof magic);
    fclose(file);
    return is_elf;
}

static void take_own_flag(struct request *request, enum option_id id, const char *name, char **argv)
{
    /* No program is called 42, so `--chaos 42` can only mean the seed. */
    if ((id == OPTION_CHAOS || id == OPTION_EXPLORE) && !optarg && is_number(argv[optind]))
        optarg = argv[optind++];
    if (id == OPTION_PPN) {
        request->placement.has_ppn = true;
        /* With one dash it is MPICH's flag, which means that too. */
        request->placement.ppn_replaces_slots = name[1] != '-';
    }
    value_parser *parse = option_table[id].parse;
    if ((parse == parse_output_path || parse == parse_output_pattern) && is_compiled_file(optarg))
        refuse("%s needs the name of a file to write, but %s is a program", name, optarg);
    apply_option(request, id, name, optarg ? optarg : option_table[id].implied);
}

static void take_cluster_flag(struct request *request, const struct cluster_flags *row,
                              const char *name, char **argv)
{
    char *values[] = {optarg, NULL};
    if (row->values == ASSIGNMENT && strchr(optarg, '=')) {
        values[1] = format_text("%s", optarg);
        values[0] = strsep(&values[1], "=");
    } else if (row->values == ASSIGNMENT || row->values == TWO_VALUES) {
        if (!argv[optind])
            refuse("%s needs a name and a value", name);
        values[1] = argv[optind++];
    }
    if (row->apply)
        row->apply(request, name, values);
}

/* Both other launchers read this variable. To MPICH a negative value is no limit. */
static void adopt_standard_timeout(struct request *request)
{
    const char *seconds = getenv("MPIEXEC_TIMEOUT");
    if (seconds && !is_blank(seconds) && *seconds != '-' &&
        !getenv(option_table[OPTION_TIMEOUT].variable))
        apply_option(request, OPTION_TIMEOUT, "MPIEXEC_TIMEOUT", seconds);
}

void enter_folder(const char *folder)
{
    if (chdir(folder))
        refuse("-wdir cannot enter %s: %s", folder, strerror(errno));
    set_variable("PWD", get_current_dir_name());
}

static void read_flags_up_to_command(struct request *request, int argc, char **argv)
{
    static const struct option *flags;
    flags = flags ? flags : all_flags();
    for (;;) {
        const char *word = argv[optind];
        int index = 0;
        int code = getopt_long_only(argc, argv, "+:", flags, &index);
        if (code == -1)
            break;
        const char *name = format_text("%.*s", (int)strcspn(word, "="), word);
        if (code == ':')
            refuse("%s needs a value", name);
        if (code == '?' && optopt >= OWN_FLAG)
            refuse("%s takes no value", name);
        /* An abbreviation would stop working on the day that a new flag began the same way. */
        if (code == '?' || strcmp(without_dashes(name), flags[index].name) != 0)
            refuse("unknown option %s; --help lists the options", name);
        if (optarg && optarg == argv[optind - 1] && looks_like_flag(optarg))
            refuse("%s needs a value, but is followed by %s", name, optarg);
        if (optarg && is_one_of(flags[index].name, "np n c"))
            optarg = join_pe_counts(optarg, argv);
        if (code >= CLUSTER_FLAG)
            take_cluster_flag(request, &cluster_flags[code - CLUSTER_FLAG], name, argv);
        else
            take_own_flag(request, (enum option_id)(code - OWN_FLAG), name, argv);
    }
}

static _Noreturn void refuse_missing_command(const struct request *request, bool is_last)
{
    if (!request->section_count && is_last)
        refuse("no program to run\n  usage: %s -np N PROGRAM [ARGUMENTS]; --help lists the options",
               program_invocation_short_name);
    refuse("section %zu has no program; \":\" goes between programs, as in -np 1 ./a : -np 3 ./b",
           request->section_count + 1);
}

/* The last word of a lone command is an argument, whatever it is. */
static bool ends_section(const struct request *request, char *const *word)
{
    return is_separator(*word) && (word[1] || request->section_count);
}

/* Flags with no program and no count go on to the next section. */
static void read_section(struct request *request, int argc, char **argv)
{
    read_flags_up_to_command(request, argc, argv);
    while (is_separator(argv[optind]) && !request->pe_counts.count && argv[optind - 1][0] != ':') {
        optind++;
        read_flags_up_to_command(request, argc, argv);
    }
    if (request->section_file)
        return;
    struct words command = {0};
    while (argv[optind] && !ends_section(request, argv + optind))
        words_add(&command, argv[optind++]);
    if (!command.count)
        refuse_missing_command(request, !argv[optind]);
    request->local.pe_counts = request->pe_counts;
    request->sections =
        reallocate(request->sections, request->section_count + 1, sizeof *request->sections);
    request->sections[request->section_count++] =
        (struct section){.flags = request->local, .typed = command.items};
}

/* Each starts from the flags that have been read so far. */
static void read_sections(struct request *request, int argc, char **argv)
{
    const struct section_flags common = request->local;
    for (optind = 1;; optind++) {
        request->local = common;
        request->local.variables = (struct words){0};
        words_add_all(&request->local.variables, common.variables.items);
        read_section(request, argc, argv);
        if (request->section_file || !argv[optind])
            return;
        request->pe_counts = (struct pe_counts){0};
    }
}

static void read_sections_in_file(struct request *request, const char *next_word)
{
    const char *flag = request->section_file_flag, *path = request->section_file;
    if (next_word || request->pe_counts.count)
        refuse("%s takes the programs and their counts from %s, so %s cannot be given too", flag,
               path, next_word ? next_word : "-np");
    struct words words = read_section_file(flag, path);
    request->section_file = NULL;
    request->local.slots = 0;
    read_sections(request, (int)words.count, words.items);
}

struct request read_flags(int argc, char **argv)
{
    struct request request = {0};
    adopt_standard_timeout(&request);
    read_sections(&request, argc, argv);
    if (request.section_file)
        read_sections_in_file(&request, argv[optind]);
    if (request.section_count > 1)
        count_sections(&request);
    settle_placement(&request);
    if (request.merges_outputs)
        merge_outputs();
    if (request.section_count > 1)
        return request;
    /* After all the flags, so that a host file is found wherever -wdir stands among them. */
    adopt_section_flags(&request.local);
    request.inherits_no_variables |= request.local.inherits_no_variables;
    request.command = request.sections->typed;
    request.section_count = 0;
    return request;
}
