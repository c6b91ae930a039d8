/* --findings: SARIF 2.1.0, with the properties that GitHub's code scanning asks for. The launcher
 * calls it after the last run. */
#include "core/findings/finding_record.h"
#include "core/hash.h"
#include "core/memory.h"
#include "shmemu.h"
#include "trace/writers/json.h"
#include "trace/writers/sarif_places.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* In a message, braces stand for arguments, and "[a](b)" is a link. */
static void print_as_text(FILE *out, const char *text)
{
    bool has_link = strstr(text, "](");
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            fputc(*text, out);
        if (has_link && strchr("[]\\", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

/* With an entry, its command and a link to each related location follow: GitHub shows only those
 * that have one. */
static json_t *json_message(const char *text, const struct journal_entry *entry)
{
    char *whole = NULL;
    size_t size;
    FILE *out = open_memstream(&whole, &size);
    print_as_text(out, text);
    for (size_t index = 1; entry && index < entry->place_count; index++)
        fprintf(out, "%s[line %d](%zu)%s", index == 1 ? "  see also " : "",
                entry->places[index].line, index, index + 1 < entry->place_count ? ", " : "\n");
    if (entry && *entry->command) {
        fputs("  found by: ", out);
        print_as_text(out, entry->command);
    }
    fclose(out);
    json_t *message = json_pack("{so}", "text", json_text(whole));
    free(whole);
    return message;
}

static json_t *json_rules(void)
{
    json_t *rules = json_array();
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const char *name = finding_kind_name(kind), *summary = finding_kind_summary(kind);
        json_t *help =
            json_sprintf("shmemu's docs/findings.md has an example of %s and its fix.", name);
        json_array_append_new(rules,
                              json_pack("{ss s{ss} s{ss+} s{so}}", "id", name, "shortDescription",
                                        "text", summary, "fullDescription", "text", summary, ".",
                                        "help", "text", help));
    }
    return rules;
}

static int rule_index(const char *name)
{
    enum finding_kind kind = 0;
    while (kind < FINDING_KIND_COUNT && strcmp(finding_kind_name(kind), name) != 0)
        kind++;
    return kind < FINDING_KIND_COUNT ? (int)kind : -1;
}

static json_t *json_location(const struct journal_place *place, const char *root, uint64_t *digest)
{
    json_t *location =
        json_pack("{so}", "physicalLocation", json_physical_location(place, root, digest));
    if (*place->function)
        json_object_set_new(
            location, "logicalLocations",
            json_pack("[{so ss}]", "name", json_text(place->function), "kind", "function"));
    if (*place->note)
        json_object_set_new(location, "message", json_message(place->note, NULL));
    return location;
}

/* Findings on lines that read the same are numbered. GitHub's own primaryLocationLineHash is left
 * to its upload action, which warns of any value but the one that it computes. */
static json_t *json_fingerprints(uint64_t digest, json_t *counts)
{
    char name[sizeof "0123456789abcdef"];
    snprintf(name, sizeof name, "%016" PRIx64, digest);
    int count = (int)json_integer_value(json_object_get(counts, name)) + 1;
    json_object_set_new(counts, name, json_integer(count));
    return json_pack("{so}", "kindAndSourceLines/v1", json_sprintf("%s:%d", name, count));
}

static json_t *json_result(const struct journal_entry *entry, const char *root, json_t *counts)
{
    json_t *primary = json_array(), *related = json_array();
    uint64_t sum = 0, digest;
    for (size_t index = 0; index < entry->place_count; index++) {
        json_t *location = json_location(&entry->places[index], root, &digest);
        sum += hash_bytes(digest, entry->kind, strlen(entry->kind));
        if (index)
            json_object_set_new(location, "id", json_count(index));
        json_array_append_new(index ? related : primary, location);
    }
    return json_pack("{so si ss so so so so}", "ruleId", json_text(entry->kind), "ruleIndex",
                     rule_index(entry->kind), "level", entry->is_error ? "error" : "warning",
                     "message", json_message(entry->text, entry), "locations", primary,
                     "relatedLocations", related, "partialFingerprints",
                     json_fingerprints(sum, counts));
}

/* A program that fails is no failure of the tool's. A refusal is. */
static json_t *json_invocation(const struct sarif_log *log)
{
    struct outcome outcome = log->outcome;
    return json_pack("{so sb si}", "commandLine", json_text(log->command), "executionSuccessful",
                     outcome.status != STATUS_REFUSED,
                     outcome.signal ? "exitSignalNumber" : "exitCode",
                     outcome.signal ? outcome.signal : outcome.status);
}

void shmemu_write_sarif(FILE *out, const void *log)
{
    const struct journal *journal = &((const struct sarif_log *)log)->journal;
    char *root = source_root();
    json_t *results = json_array(), *counts = json_object();
    for (size_t index = 0; index < journal->count; index++)
        json_array_append_new(results, json_result(&journal->entries[index], root, counts));
    json_t *driver =
        json_pack("{ss ss so}", "name", "shmemu", "version", SHMEMU_VERSION, "rules", json_rules());
    json_t *run =
        json_pack("{s{so} s[o] s{s{so}} ss so}", "tool", "driver", driver, "invocations",
                  json_invocation(log), "originalUriBaseIds", SOURCE_ROOT, "uri",
                  json_file_uri(root), "columnKind", "unicodeCodePoints", "results", results);
    json_t *whole = json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
    json_dumpf(whole, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(whole);
    json_decref(counts);
    free(root);
}
