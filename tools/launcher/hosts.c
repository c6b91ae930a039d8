/* Host lists and host files, which may name only this machine. Names are compared with the
 * machine's own and never looked up, since a name server can take seconds to answer. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool interface_has_address(const struct sockaddr *interface, const char *host)
{
    struct in6_addr address;
    if (!interface || inet_pton(interface->sa_family, host, &address) != 1)
        return false;
    if (interface->sa_family == AF_INET)
        return !memcmp(&((const struct sockaddr_in *)interface)->sin_addr, &address, 4);
    return !memcmp(&((const struct sockaddr_in6 *)interface)->sin6_addr, &address, 16);
}

static bool is_own_address(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET)
        return true;
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces))
        return false;
    while (interfaces && !interface_has_address(interfaces->ifa_addr, host))
        interfaces = interfaces->ifa_next;
    return interfaces != NULL;
}

/* Either name may lack the domain. */
static bool is_same_host(const char *one, const char *other)
{
    size_t length = strcspn(one, ".");
    if (length != strcspn(other, ".") || strncasecmp(one, other, length) != 0)
        return false;
    return !one[length] || !other[length] || !strcasecmp(one, other);
}

static void require_this_machine(const char *flag, const char *host)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    if (!is_same_host(host, "localhost") && !is_same_host(host, own) && strcmp(host, "::1") != 0 &&
        !is_own_address(host))
        refuse("%s names the host \"%s\", but a job runs on this machine only (localhost or %s)\n"
               "  help: leave the hosts out; --ppn K makes a job look like several nodes",
               flag, host, own);
}

static int read_slots(const char *flag, const char *text)
{
    int slots;
    if (is_one_of(text, "* auto"))
        return count_units("core");
    if (parse_pe_count(text, &slots))
        refuse("%s gives a host \"%s\" slots, but must give from 1 to %d", flag, text, MAX_PES);
    return slots;
}

/* HOST or HOST:SLOTS, which leaves HOST. An IPv6 address has several colons, and no count. Returns
 * the slots, or 0. */
static int read_host(const char *flag, char *host)
{
    char *colon = strchr(host, ':');
    bool has_slots = colon && colon == strrchr(host, ':');
    if (has_slots)
        *colon = '\0';
    const char *after_user = strchr(host, '@');
    require_this_machine(flag, after_user ? after_user + 1 : host);
    return has_slots ? read_slots(flag, colon + 1) : 0;
}

static void add_host(struct hosts *hosts, const char *host, int slots)
{
    /* Stops just past the limit, so that no list can overflow the sum. */
    if (hosts->slots > MAX_PES)
        return;
    hosts->slots += slots ? slots : 1;
    for (size_t i = 0; i < hosts->names.count; i++)
        if (!strcmp(hosts->names.items[i], host))
            return;
    words_add(&hosts->names, host);
}

void read_host_list(struct hosts *hosts, const char *flag, const char *list)
{
    char *rest = format_text("%s", list);
    for (char *host; (host = strtok_r(rest, ", ", &rest));)
        add_host(hosts, host, read_host(flag, host));
}

static char *read_lines(const char *flag, const char *path)
{
    char *lines = read_settings_file(path);
    if (!lines)
        refuse("%s cannot read %s: %s", flag, path, strerror(errno));
    return lines;
}

/* Takes the next line, without its comment. */
static char *take_line(char **lines)
{
    char *line = strsep(lines, "\n");
    *strchrnul(line, '#') = '\0';
    return line;
}

/* A host, then Open MPI's settings, as in "localhost slots=4". */
static void read_host_line(struct hosts *hosts, const char *flag, char *line)
{
    char *host = strtok_r(line, " \t\r", &line);
    if (!host)
        return;
    int slots = read_host(flag, host);
    for (const char *word, *previous = ""; (word = strtok_r(line, " \t\r=", &line));
         previous = word)
        if (is_one_of(previous, "slots cpu count") ||
            (!slots && is_one_of(previous, "max_slots max-slots")))
            slots = read_slots(flag, word);
    add_host(hosts, host, slots);
}

void read_host_file(struct hosts *hosts, const char *flag, const char *path)
{
    for (char *lines = read_lines(flag, path); lines;)
        read_host_line(hosts, path, take_line(&lines));
}

/* Each line is as "rank 0=localhost slot=1". +n0 is the first host. */
int count_ranks_in_file(const char *flag, const char *path)
{
    int count = 0;
    for (char *lines = read_lines(flag, path); lines;) {
        char *line = take_line(&lines), host[256];
        if (is_blank(line))
            continue;
        if (sscanf(line, " rank %*[0-9] = %255s", host) != 1)
            refuse("%s has \"%s\", but a line must be as \"rank 0=localhost slot=1\"", path, line);
        if (strcmp(host, "+n0") != 0)
            require_this_machine(path, host);
        count++;
    }
    return count;
}
