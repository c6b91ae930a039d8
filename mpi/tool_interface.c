/* MPI_T, with no variables, events, sources or categories, as the standard allows. So no index,
 * name or handle of one is valid. Its errors are returned, and go to no handler. */
#include "mpi/object.h"

static int fail_with(struct call call, int code)
{
    return mpi_state(call)->tool_users ? code : MPI_T_ERR_NOT_INITIALIZED;
}

static int give_number(struct call call, int *result, int value)
{
    int error = fail_with(call, result ? MPI_SUCCESS : MPI_T_ERR_INVALID);
    if (!error)
        *result = value;
    return error;
}

static struct object *find_session(struct call call, MPI_T_pvar_session session)
{
    return handle_find(&mpi_state(call)->tables[OBJECT_TOOL_SESSION], (uintptr_t)session);
}

static int fail_in_session(struct call call, MPI_T_pvar_session session, int code)
{
    return fail_with(call, find_session(call, session) ? code : MPI_T_ERR_INVALID_SESSION);
}

ROUTINE(MPI_T_init_thread, int required, int *provided)
{
    if (!provided)
        return MPI_T_ERR_INVALID;
    mpi_state(this_call)->tool_users++;
    return give_number(this_call, provided, required);
}

ROUTINE(MPI_T_finalize)
{
    int error = fail_with(this_call, MPI_SUCCESS);
    if (!error)
        mpi_state(this_call)->tool_users--;
    return error;
}

ROUTINE(MPI_T_pvar_session_create, MPI_T_pvar_session *session)
{
    int error = fail_with(this_call, session ? MPI_SUCCESS : MPI_T_ERR_INVALID);
    if (error || !session)
        return error;
    struct object *made = object_new(OBJECT_TOOL_SESSION, sizeof *made, NULL);
    *session = made->handle;
    return MPI_SUCCESS;
}

ROUTINE(MPI_T_pvar_session_free, MPI_T_pvar_session *session)
{
    if (!session)
        return fail_with(this_call, MPI_T_ERR_INVALID);
    int error = fail_in_session(this_call, *session, MPI_SUCCESS);
    if (error)
        return error;
    object_take_back(find_session(this_call, *session));
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

#define TAKES_ALL_HANDLES(name)                                                              \
    ROUTINE(name, MPI_T_pvar_session session, MPI_T_pvar_handle handle)                      \
    {                                                                                        \
        return fail_in_session(this_call, session,                                           \
                               handle == MPI_T_PVAR_ALL_HANDLES ? MPI_SUCCESS                \
                                                                : MPI_T_ERR_INVALID_HANDLE); \
    }
#define COUNTS_NONE(name)                         \
    ROUTINE(name, int *number)                    \
    {                                             \
        return give_number(this_call, number, 0); \
    }
#define FAILS(error, name, ...)                         \
    ROUTINE(name, __VA_ARGS__)                          \
    {                                                   \
        return fail_with(this_call, MPI_T_ERR_##error); \
    }
#define FAILS_IN_SESSION(error, name, ...)                             \
    ROUTINE(name, __VA_ARGS__)                                         \
    {                                                                  \
        return fail_in_session(this_call, session, MPI_T_ERR_##error); \
    }

TAKES_ALL_HANDLES(MPI_T_pvar_start)
TAKES_ALL_HANDLES(MPI_T_pvar_stop)
TAKES_ALL_HANDLES(MPI_T_pvar_reset)

COUNTS_NONE(MPI_T_cvar_get_num)
COUNTS_NONE(MPI_T_pvar_get_num)
COUNTS_NONE(MPI_T_source_get_num)
COUNTS_NONE(MPI_T_event_get_num)
COUNTS_NONE(MPI_T_category_changed)
COUNTS_NONE(MPI_T_category_get_num)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

FAILS(INVALID_NAME, MPI_T_cvar_get_index, const char *name, int *cvar_index)
FAILS(INVALID_NAME, MPI_T_pvar_get_index, const char *name, int var_class, int *pvar_index)
FAILS(INVALID_NAME, MPI_T_event_get_index, const char *name, int *event_index)
FAILS(INVALID_NAME, MPI_T_category_get_index, const char *name, int *cat_index)

FAILS(INVALID_INDEX, MPI_T_cvar_get_info, int cvar_index, char *name, int *name_len, int *verbosity,
      MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
      int *scope)
FAILS(INVALID_INDEX, MPI_T_cvar_handle_alloc, int cvar_index, void *obj_handle,
      MPI_T_cvar_handle *handle, int *count)
FAILS(INVALID_INDEX, MPI_T_pvar_get_info, int pvar_index, char *name, int *name_len, int *verbosity,
      int *var_class, MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len,
      int *bind, int *readonly, int *continuous, int *atomic)
FAILS(INVALID_INDEX, MPI_T_source_get_info, int source_index, char *name, int *name_len, char *desc,
      int *desc_len, MPI_T_source_order *ordering, MPI_Count *ticks_per_second,
      MPI_Count *max_ticks, MPI_Info *info)
FAILS(INVALID_INDEX, MPI_T_source_get_timestamp, int source_index, MPI_Count *timestamp)
FAILS(INVALID_INDEX, MPI_T_event_get_info, int event_index, char *name, int *name_len,
      int *verbosity, MPI_Datatype *array_of_datatypes, MPI_Aint *array_of_displacements,
      int *num_elements, MPI_T_enum *enumtype, MPI_Info *info, char *desc, int *desc_len, int *bind)
FAILS(INVALID_INDEX, MPI_T_event_handle_alloc, int event_index, void *obj_handle, MPI_Info info,
      MPI_T_event_registration *event_registration)
FAILS(INVALID_INDEX, MPI_T_category_get_categories, int cat_index, int len, int indices[])
FAILS(INVALID_INDEX, MPI_T_category_get_cvars, int cat_index, int len, int indices[])
FAILS(INVALID_INDEX, MPI_T_category_get_events, int cat_index, int len, int indices[])
FAILS(INVALID_INDEX, MPI_T_category_get_info, int cat_index, char *name, int *name_len, char *desc,
      int *desc_len, int *num_cvars, int *num_pvars, int *num_categories)
FAILS(INVALID_INDEX, MPI_T_category_get_num_events, int cat_index, int *num_events)
FAILS(INVALID_INDEX, MPI_T_category_get_pvars, int cat_index, int len, int indices[])

FAILS(INVALID_HANDLE, MPI_T_enum_get_info, MPI_T_enum enumtype, int *num, char *name, int *name_len)
FAILS(INVALID_HANDLE, MPI_T_enum_get_item, MPI_T_enum enumtype, int index, int *value, char *name,
      int *name_len)
FAILS(INVALID_HANDLE, MPI_T_cvar_handle_free, MPI_T_cvar_handle *handle)
FAILS(INVALID_HANDLE, MPI_T_cvar_read, MPI_T_cvar_handle handle, void *buf)
FAILS(INVALID_HANDLE, MPI_T_cvar_write, MPI_T_cvar_handle handle, const void *buf)
FAILS(INVALID_HANDLE, MPI_T_event_callback_get_info, MPI_T_event_registration event_registration,
      MPI_T_cb_safety cb_safety, MPI_Info *info_used)
FAILS(INVALID_HANDLE, MPI_T_event_callback_set_info, MPI_T_event_registration event_registration,
      MPI_T_cb_safety cb_safety, MPI_Info info)
FAILS(INVALID_HANDLE, MPI_T_event_copy, MPI_T_event_instance event_instance, void *buffer)
FAILS(INVALID_HANDLE, MPI_T_event_get_source, MPI_T_event_instance event_instance,
      int *source_index)
FAILS(INVALID_HANDLE, MPI_T_event_get_timestamp, MPI_T_event_instance event_instance,
      MPI_Count *event_timestamp)
FAILS(INVALID_HANDLE, MPI_T_event_handle_free, MPI_T_event_registration event_registration,
      void *user_data, MPI_T_event_free_cb_function *free_cb_function)
FAILS(INVALID_HANDLE, MPI_T_event_handle_get_info, MPI_T_event_registration event_registration,
      MPI_Info *info_used)
FAILS(INVALID_HANDLE, MPI_T_event_handle_set_info, MPI_T_event_registration event_registration,
      MPI_Info info)
FAILS(INVALID_HANDLE, MPI_T_event_read, MPI_T_event_instance event_instance, int element_index,
      void *buffer)
FAILS(INVALID_HANDLE, MPI_T_event_register_callback, MPI_T_event_registration event_registration,
      MPI_T_cb_safety cb_safety, MPI_Info info, void *user_data,
      MPI_T_event_cb_function *event_cb_function)
FAILS(INVALID_HANDLE, MPI_T_event_set_dropped_handler, MPI_T_event_registration event_registration,
      MPI_T_event_dropped_cb_function *dropped_cb_function)

FAILS_IN_SESSION(INVALID_INDEX, MPI_T_pvar_handle_alloc, MPI_T_pvar_session session, int pvar_index,
                 void *obj_handle, MPI_T_pvar_handle *handle, int *count)
FAILS_IN_SESSION(INVALID_HANDLE, MPI_T_pvar_handle_free, MPI_T_pvar_session session,
                 MPI_T_pvar_handle *handle)
FAILS_IN_SESSION(INVALID_HANDLE, MPI_T_pvar_read, MPI_T_pvar_session session,
                 MPI_T_pvar_handle handle, void *buf)
FAILS_IN_SESSION(INVALID_HANDLE, MPI_T_pvar_readreset, MPI_T_pvar_session session,
                 MPI_T_pvar_handle handle, void *buf)
FAILS_IN_SESSION(INVALID_HANDLE, MPI_T_pvar_write, MPI_T_pvar_session session,
                 MPI_T_pvar_handle handle, const void *buf)
// NOLINTEND(misc-unused-parameters)
