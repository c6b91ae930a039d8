/* Source lines as SARIF gives them. */
#pragma once

#include "core/output/journal.h"

#include <jansson.h>

#define SOURCE_ROOT "SRCROOT"

/* The top of the git repository that holds the working folder, or else that folder, with a slash
 * at its end. Free it. */
char *source_root(void);

/* The file: URI of an absolute path. */
json_t *json_file_uri(const char *path);

/* A physicalLocation. Sets *digest to one of the file's name, the function and the line's text,
 * which stays the same when lines move or the tree does. */
json_t *json_physical_location(const struct journal_place *place, const char *root,
                               uint64_t *digest);
