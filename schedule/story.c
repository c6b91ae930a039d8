#include "schedule/story.h"

#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SCENES = 12 };

/* "halo.c:41". Free it. */
static char *place_of_call(struct call call)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        return strdup("");
    symbols_print_line(out, call.return_address);
    fclose(out);
    return text;
}

/* The file is with its colon, or empty. */
static void print_place(FILE *out, struct call call, const char *file)
{
    char *place = place_of_call(call);
    if (*file && strncmp(place, file, strlen(file)) == 0)
        fprintf(out, " at line %s", place + strlen(file));
    else
        fprintf(out, " at %s", place);
    free(place);
}

static void print_deed(FILE *out, struct deed deed, const char *file)
{
    fprintf(out, "PE %d's %s", deed.pe, deed.call.routine);
    print_place(out, deed.call, file);
    if (deed.tries > 1)
        fprintf(out, " (try %u)", deed.tries);
}

static void print_other(FILE *out, const struct scene *scene, const char *file)
{
    struct deed other = scene->other, subject = scene->subject;
    if (!other.call.routine) {
        fputs(" as late as it can", out);
    } else if (strcmp(other.call.routine, subject.call.routine) != 0) {
        fputs(" after ", out);
        print_deed(out, other, file);
    } else {
        if (other.pe != subject.pe)
            fprintf(out, " after PE %d's", other.pe);
        else if (other.call.return_address == subject.call.return_address)
            fputs(" after a later one", out);
        else
            fputs(" after the one", out);
        print_place(out, other.call, file);
    }
}

static void print_scene(FILE *out, const struct scene *scene, const char *file)
{
    static const char *const verbs[] = {
        [SCENE_ARRIVES_AFTER] = "arrives",
        [SCENE_MATCHES_AFTER] = "gets its message",
        [SCENE_COMES_AFTER] = "happens",
        [SCENE_MISSES] = "finds nothing yet",
        [SCENE_IS_CANCELLED] = "is cancelled",
        [SCENE_BUFFERS] = "returns before the message is received: it is buffered",
        [SCENE_TAKES_FROM] = "takes the message from PE",
        [SCENE_FINDS_FROM] = "finds the message from PE",
        [SCENE_GIVES_INDEX] = "gives index",
    };
    print_deed(out, scene->subject, file);
    fprintf(out, " %s", verbs[scene->kind]);
    if (scene->kind <= SCENE_COMES_AFTER)
        print_other(out, scene, file);
    else if (scene->kind >= SCENE_TAKES_FROM)
        fprintf(out, " %d", scene->number);
}

void story_print(FILE *out, const char *heading, const struct scene *scenes, size_t count)
{
    char *file = place_of_call(scenes->subject.call), *colon = strrchr(file, ':');
    *(colon ? colon + 1 : file) = '\0';
    fprintf(out, "shmemu: %s%s%s\n", heading, *file ? ", in " : ":", file);
    for (size_t index = 0; index < count && index < MOST_SCENES; index++) {
        fputs("  ", out);
        print_scene(out, &scenes[index], file);
        fputc('\n', out);
    }
    if (count > MOST_SCENES)
        fprintf(out, "  and %zu more\n", count - MOST_SCENES);
    free(file);
}
