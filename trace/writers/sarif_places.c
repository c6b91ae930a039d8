#include "trace/writers/sarif_places.h"

#include "core/hash.h"
#include "core/memory.h"
#include "trace/writers/json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *source_root(void)
{
    char *here = realpath(".", NULL), *root = NULL;
    char *folder = format_text("%s/", here && here[1] ? here : "");
    for (size_t length = strlen(folder); length && !root; length--) {
        if (folder[length - 1] != '/')
            continue;
        char *mark = format_text("%.*s.git", (int)length, folder);
        if (access(mark, F_OK) == 0)
            root = format_text("%.*s", (int)length, folder);
        free(mark);
    }
    free(here);
    if (!root)
        return folder;
    free(folder);
    return root;
}

/* RFC 3986: all but its unreserved characters and the slash are percent-encoded. */
static json_t *json_uri(const char *scheme, const char *path)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    char *uri = allocate(strlen(scheme) + 3 * strlen(path) + 1, 1), *end = stpcpy(uri, scheme);
    for (; *path; path++)
        end += sprintf(end, strchr(plain, *path) ? "%c" : "%%%02X", (unsigned char)*path);
    json_t *text = json_string(uri);
    free(uri);
    return text;
}

json_t *json_file_uri(const char *path)
{
    return json_uri("file://", path);
}

/* Without its line end, or NULL. */
static char *read_line(const char *path, int number)
{
    FILE *file = number ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *text = NULL;
    size_t room = 0;
    while (number && getline(&text, &room, file) >= 0)
        number--;
    fclose(file);
    if (number) {
        free(text);
        return NULL;
    }
    text[strcspn(text, "\r\n")] = '\0';
    return text;
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

/* The line from its indentation on. GitHub asks for all four numbers. */
static json_t *json_region(int line, const char *text)
{
    if (!text)
        return json_pack("{si}", "startLine", line ? line : 1);
    size_t indentation = strspn(text, " \t");
    return json_pack("{si si si si s{so}}", "startLine", line, "startColumn", (int)indentation + 1,
                     "endLine", line, "endColumn", count_characters(text) + 1, "snippet", "text",
                     json_text(text + indentation));
}

static uint64_t hash_without_spaces(uint64_t hash, const char *text)
{
    for (; *text; text++)
        if (*text != ' ' && *text != '\t')
            hash = hash_bytes(hash, text, 1);
    return hash_bytes(hash, "", 1);
}

/* GitHub shows nothing for a path through a symbolic link. */
json_t *json_physical_location(const struct journal_place *place, const char *root,
                               uint64_t *digest)
{
    /* One that -ffile-prefix-map has made relative may start at the root. */
    char *from_root = format_text("%s%s", *place->path == '/' ? "" : root, place->path);
    char *resolved = realpath(place->path, NULL);
    resolved = resolved ? resolved : realpath(from_root, NULL);
    const char *path = resolved ? resolved : from_root;
    bool is_inside = strncmp(path, root, strlen(root)) == 0;
    const char *name = is_inside ? path + strlen(root) : basename(path);
    char *text = read_line(path, place->line);

    *digest = hash_without_spaces(hash_without_spaces(HASH_START, name), place->function);
    *digest = hash_without_spaces(*digest, text ? text : "");
    json_t *artifact =
        is_inside ? json_pack("{so ss}", "uri", json_uri("", name), "uriBaseId", SOURCE_ROOT)
                  : json_pack("{so}", "uri", json_file_uri(path));
    json_t *location = json_pack("{so so}", "artifactLocation", artifact, "region",
                                 json_region(place->line, text));
    free(text);
    free(resolved);
    free(from_root);
    return location;
}
