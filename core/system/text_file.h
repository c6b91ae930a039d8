/* Small files that users write, read in one piece. */
#pragma once

/* The caller frees it. NULL with errno set if it cannot be read, or is binary (EILSEQ). */
char *read_text_file(const char *path);

/* The same for a file of settings, in which a lone CR also ends a line, and the no-break space of
 * text pasted from a page is a space. */
char *read_settings_file(const char *path);
