/* The collective calls that mpi4py and shmem4py make as the interpreter shuts down, however the
 * script has ended. After a failure they would wait for PEs that are still in the script.
 *
 * The exit status is not known until the interpreter is gone, so they are put off until `exit`.
 * After an uncaught exception they are not made, and the PE ends the job as one in C does. After
 * sys.exit with a status they are, since the others may only be slower (job_note_failing). */
#pragma once

void shutdown_note_exception(void);

/* For a call through that entry stub: what to call in its place, or NULL to make it now. */
const void *shutdown_postpone(const char *routine, void *stub);
