#include "predict/machine_choice.h"

#include "core/compiler.h"
#include "core/system/text_file.h"
#include "predict/machine_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EMBED(name)                                                          \
    __asm__(".pushsection .rodata\n" #name "_text:\n"                        \
            ".incbin \"predict/machines/" #name "\"\n.byte 0\n.popsection"); \
    extern INTERNAL const char name##_text[]

EMBED(slingshot);
EMBED(infiniband);
EMBED(ethernet);

static const struct {
    const char *name, *text;
} built_in[] = {
    {"slingshot", slingshot_text}, {"infiniband", infiniband_text}, {"ethernet", ethernet_text}};

static bool read_named(const char *name, struct machine *machine)
{
    for (size_t index = 0; index < COUNT_OF(built_in); index++)
        if (strcasecmp(name, built_in[index].name) == 0)
            return machine_parse(built_in[index].text, name, machine);
    char *text = read_settings_file(name);
    if (!text) {
        fprintf(stderr,
                "shmemu: cannot read the machine file %s: %s\n"
                "  help: the built-in machines are slingshot, infiniband and ethernet\n",
                name, errno == EILSEQ ? "it is not a text file" : strerror(errno));
        return false;
    }
    bool is_good = machine_parse(text, name, machine);
    free(text);
    if (!*machine->name)
        snprintf(machine->name, sizeof machine->name, "%s", basename(name));
    return is_good;
}

static void change_network(const struct options *options, struct link *link)
{
    if (options->has_latency)
        link_set_latency(link, options->latency);
    if (options->bandwidth > 0) {
        link->two_way_bandwidth *= options->bandwidth / link->bandwidth;
        link->bandwidth = options->bandwidth;
        link->size_count = 0;
    }
}

bool machine_from_options(const struct options *options, struct machine *machine)
{
    if (!read_named(options->machine ? options->machine : "infiniband", machine))
        return false;
    struct link *network = &machine->links[BETWEEN_NODES];
    change_network(options, network);
    if (options->has_latency || options->bandwidth > 0) {
        char base[sizeof machine->name];
        memcpy(base, machine->name, sizeof base);
        snprintf(machine->name, sizeof machine->name, "%.36s with %.7g us and %.4g GB/s",
                 options->machine ? base : "a network", network->latency / 1000,
                 network->bandwidth);
    }
    /* Or a small job would never use the network that the flags describe. */
    if (!options->machine)
        machine->cores_per_node = 1;
    if (options->pes_per_node)
        machine->cores_per_node = options->pes_per_node;
    if (options->cpu_speed > 0)
        machine->cpu_speed = options->cpu_speed;
    return true;
}
