#include "mpi/files/representation.h"

#include "core/memory.h"
#include "mpi/datatypes/pack.h"
#include "mpi/files/defaults.h"
#include "mpi/handle_numbers.h"

#include <sys/param.h>

const struct representation native_representation = {.name = "native"};
static const struct representation internal = {.name = "internal"};
static const struct representation external32 = {.name = "external32"};

/* Needs the PE's lock. */
static const struct representation *find(const struct file_defaults *defaults, const char *name)
{
    const struct representation *const builtin[] = {&native_representation, &internal, &external32};
    for (size_t index = 0; index < COUNT_OF(builtin); index++)
        if (strcmp(builtin[index]->name, name) == 0)
            return builtin[index];
    for (size_t index = 0; index < defaults->representation_count; index++)
        if (strcmp(defaults->representations[index]->name, name) == 0)
            return defaults->representations[index];
    return NULL;
}

const struct representation *representation_named(struct entry *entry, const char *name)
{
    const struct file_defaults *defaults = file_defaults_of(entry->pe);
    if (!require_pointer(entry, name, "data representation"))
        return &native_representation;
    pthread_mutex_lock(&entry->pe->lock);
    const struct representation *found = find(defaults, name);
    pthread_mutex_unlock(&entry->pe->lock);
    /* Programs written for MPICH spell it in either case. */
    if (!found && strcasecmp(name, external32.name) == 0)
        found = &external32;
    if (!found && strcasecmp(name, internal.name) == 0)
        found = &internal;
    if (!found && strcasecmp(name, native_representation.name) != 0)
        reject(entry, MPI_ERR_UNSUPPORTED_DATAREP,
               "\"%s\" is not \"native\", \"internal\", \"external32\" or a registered "
               "representation",
               name);
    return found ? found : &native_representation;
}

bool is_like_memory(const struct representation *representation)
{
    return representation == &native_representation || representation == &internal;
}

size_t represented_size(struct entry *entry, const struct representation *representation,
                        const struct datatype *basic)
{
    if (!representation->extent)
        return representation == &external32 ? basic->external_size : basic->size;
    MPI_Aint extent = 0;
    int code = representation->extent(handle_for_callback(basic->object.handle, false), &extent,
                                      representation->state);
    if (code || extent <= 0)
        reject(entry,
               !code && extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE : MPI_ERR_CONVERSION,
               "the extent function of \"%s\" fails for %s", representation->name, basic->name);
    return code || extent <= 0 ? 1 : (size_t)extent;
}

struct element_tally represented_part(struct entry *entry,
                                      const struct representation *representation,
                                      const struct data *data, size_t room)
{
    struct element_tally part = {0};
    struct type_cursor cursor;
    cursor_open(&cursor, LEAF_UNIFORM, data->type, data->buffer, 0);
    while (part.bytes_in_memory < data_size(data)) {
        size_t ahead = cursor_bytes_ahead(&cursor);
        const struct datatype *basic = cursor.type->unit;
        size_t size = represented_size(entry, representation, basic);
        size_t wanted = MIN(ahead, data_size(data) - part.bytes_in_memory) / basic->size;
        size_t elements = MIN(wanted, (room - part.bytes_in_file) / size);
        part.elements += elements;
        part.bytes_in_memory += elements * basic->size;
        part.bytes_in_file += elements * size;
        cursor.offset += elements * basic->size;
        if (elements < wanted)
            break;
    }
    cursor_close(&cursor);
    return part;
}

/* The function may use the datatype's handle, even if the program has freed it. */
static int call_conversion(const struct representation *own, bool to_file, const struct data *data,
                           size_t elements, char *bytes)
{
    MPI_Datatype type = handle_for_callback(object_hand_out(data->type), false);
    int code = own->convert[to_file]
                   ? own->convert[to_file](data->buffer, type, (int)elements, bytes, 0, own->state)
                   : own->convert_large[to_file](data->buffer, type, (MPI_Count)elements, bytes, 0,
                                                 own->state);
    object_take_back(data->type);
    return code;
}

void convert_part(struct entry *entry, const struct representation *representation, bool to_file,
                  const struct data *data, struct element_tally part, char *bytes)
{
    const char *name = representation->name;
    if (!part.elements)
        return;
    if (representation == &external32) {
        convert_external32(to_file ? PACKING : UNPACKING, data, part.bytes_in_memory, bytes);
    } else if (representation->convert[to_file] && part.elements > INT_MAX) {
        reject(entry, MPI_ERR_VALUE_TOO_LARGE, "%zu elements need MPI_Register_datarep_c",
               part.elements);
    } else if (representation->convert[to_file] || representation->convert_large[to_file]) {
        int code = call_conversion(representation, to_file, data, part.elements, bytes);
        if (code)
            reject(entry, MPI_ERR_CONVERSION, "the conversion function of \"%s\" returned %d", name,
                   code);
    } else if (part.bytes_in_file != part.bytes_in_memory) {
        reject(entry, MPI_ERR_CONVERSION, "\"%s\" changes sizes, but has no conversion function",
               name);
    } else if (to_file) {
        data_pack(bytes, data, 0, part.bytes_in_memory);
    } else {
        data_unpack(data, bytes, 0, part.bytes_in_memory);
    }
}

static int register_representation(struct entry *entry, const char *name, struct representation own)
{
    struct file_defaults *defaults = enter_without_file(entry);
    if (!own.extent)
        reject(entry, MPI_ERR_ARG, "the extent function is null");
    if (!require_pointer(entry, name, "name"))
        return file_result(entry);
    if (!*name || (size_t)snprintf(own.name, sizeof own.name, "%s", name) >= sizeof own.name) {
        reject(entry, MPI_ERR_ARG, "the name is empty, or does not fit MPI_MAX_DATAREP_STRING");
        return file_result(entry);
    }
    pthread_mutex_lock(&entry->pe->lock);
    bool is_new = !find(defaults, name);
    if (is_new) {
        size_t last = defaults->representation_count++;
        defaults->representations =
            reallocate(defaults->representations, last + 1, sizeof *defaults->representations);
        defaults->representations[last] = memcpy(allocate(1, sizeof own), &own, sizeof own);
    }
    pthread_mutex_unlock(&entry->pe->lock);
    if (!is_new)
        reject(entry, MPI_ERR_DUP_DATAREP, "there is a representation \"%s\" already", name);
    return file_result(entry);
}

ROUTINE(MPI_Register_datarep, const char *datarep, MPI_Datarep_conversion_function *read_fn,
        MPI_Datarep_conversion_function *write_fn, MPI_Datarep_extent_function *extent_fn,
        void *extra_state)
{
    struct representation own = {
        .extent = extent_fn, .convert = {read_fn, write_fn}, .state = extra_state};
    return register_representation(ENTER(), datarep, own);
}

ROUTINE(MPI_Register_datarep_c, const char *datarep, MPI_Datarep_conversion_function_c *read_fn,
        MPI_Datarep_conversion_function_c *write_fn, MPI_Datarep_extent_function *extent_fn,
        void *extra_state)
{
    struct representation own = {
        .extent = extent_fn, .convert_large = {read_fn, write_fn}, .state = extra_state};
    return register_representation(ENTER(), datarep, own);
}
