/* Where MPI's standard is stricter than its libraries. By default shmemu allows what they allow,
 * and under --check only what the standard promises. This is the whole list, and the one place in
 * mpi/ that asks for the mode. The rules that both APIs share are in check/. */
#pragma once

#include "core/job/job.h"
#include "mpi/abi.h"

#include <mpi.h>

static ALWAYS_INLINE bool follows_standard_strictly(void)
{
    return UNLIKELY(job.options.check);
}

/* Messages. */

/* Small standard sends return before their receives are posted. */
static ALWAYS_INLINE bool sends_may_be_buffered(void)
{
    return !follows_standard_strictly();
}

/* Once a deadlock has been reported, a send that still waits for its receive leaves a copy. */
static ALWAYS_INLINE bool waiting_sends_leave_copies(void)
{
    return UNLIKELY(job.is_lenient);
}

static ALWAYS_INLINE bool ready_sends_need_receives(void)
{
    return follows_standard_strictly();
}

/* Real libraries need less than MPI_BSEND_OVERHEAD, and differ in how much. */
static ALWAYS_INLINE size_t attached_bytes_per_send(void)
{
    return follows_standard_strictly() ? (size_t)bsend_overhead() : 1;
}

/* A buffered message keeps its room until synchronization shows its sender that the receive has
 * begun. Otherwise a fast receiver would hide a buffer that is too small. */
static ALWAYS_INLINE bool attached_bytes_need_receipts(void)
{
    return follows_standard_strictly();
}

/* The two sides of a message, a collective or a window's access agree on basic types. */
static ALWAYS_INLINE bool signatures_must_match(void)
{
    return follows_standard_strictly();
}

/* See mpi/datatypes/buffer_rules.h. */
static ALWAYS_INLINE bool buffers_must_suit_datatypes(void)
{
    return follows_standard_strictly();
}

/* A communicator's hints, such as mpi_assert_no_any_tag, are true. */
static ALWAYS_INLINE bool assertions_must_hold(void)
{
    return follows_standard_strictly();
}

/* None is open at MPI_Finalize. */
static ALWAYS_INLINE bool requests_must_be_completed(void)
{
    return follows_standard_strictly();
}

/* By MPI_Finalize each has been received, and each receive has had its message. */
static ALWAYS_INLINE bool messages_must_be_matched(void)
{
    return follows_standard_strictly();
}

/* Collectives. */

/* A blocking collective does not match a nonblocking one, nor a plain form its v form. */
static ALWAYS_INLINE bool routines_must_match(void)
{
    return follows_standard_strictly();
}

/* A rank that only sends a little returns before the others have come. */
static ALWAYS_INLINE bool senders_may_leave_early(void)
{
    return !follows_standard_strictly();
}

/* The routines that make persistent collectives may wait for every member. */
static ALWAYS_INLINE bool persistent_collectives_meet_when_made(void)
{
    return follows_standard_strictly();
}

static ALWAYS_INLINE bool local_reductions_need_two_buffers(void)
{
    return follows_standard_strictly();
}

/* Epochs. */

/* After a lock or MPI_Win_start, the last fence allows no further access. */
static ALWAYS_INLINE bool other_epochs_end_a_fence(void)
{
    return follows_standard_strictly();
}

/* The standard lets MPI_Win_start wait for the posts. Otherwise each access waits for its own. */
static ALWAYS_INLINE bool start_waits_for_posts(void)
{
    return follows_standard_strictly();
}

/* Assertions are true, and a fence completes the accesses of its epoch (windows/epoch_rules.h). */
static ALWAYS_INLINE bool epochs_are_audited(void)
{
    return follows_standard_strictly();
}

/* Datatypes. */

/* A subarray has an element in each dimension, and a block of no elements still has a datatype. */
static ALWAYS_INLINE bool empty_data_must_be_well_formed(void)
{
    return follows_standard_strictly();
}

/* Files. */

/* The etypes of a file's views have one extent on all ranks. */
static ALWAYS_INLINE bool etypes_must_match(void)
{
    return follows_standard_strictly();
}

/* Handles. */

/* While attributes keep a keyval alive, libraries let a copy of its key be freed again. */
static ALWAYS_INLINE bool keyvals_may_be_freed_twice(void)
{
    return !follows_standard_strictly();
}

/* A block from MPI_Alloc_mem bounds its buffers, and may not be freed while it is in use. */
static ALWAYS_INLINE bool allocations_are_tracked(void)
{
    return follows_standard_strictly();
}

static ALWAYS_INLINE bool comms_end_with_their_sessions(void)
{
    return follows_standard_strictly();
}

/* The standard allows a leak, so it is a warning. */
static ALWAYS_INLINE bool leaks_are_reported(void)
{
    return follows_standard_strictly();
}

/* Ending. */

static ALWAYS_INLINE bool finalize_must_be_called(void)
{
    return follows_standard_strictly();
}
