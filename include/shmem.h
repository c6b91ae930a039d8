/* OpenSHMEM 1.6, as shmemu provides it.
 *
 * This file has the constants and the untyped routines, and sketches each typed family. The typed
 * prototypes (shmem_int_put and a thousand more) are in shmem_typed.h, and the C11 type-generic
 * names (shmem_put) in shmem_generic.h.
 *
 * In the sketches, T is a type and NAME its name in routines: long long is longlong, uint32_t is
 * uint32. Counts and strides are in elements. A routine marked [ctx] also exists as shmem_ctx_...,
 * with a context as its first argument; `pe` is then a number in the context's team. */
#ifndef SHMEM_H
#define SHMEM_H

#include <stddef.h>
#include <stdint.h>

/* Compile with -DSHMEMU_WARN_DEPRECATED to be told of routines that the standard has replaced. */
#ifdef SHMEMU_WARN_DEPRECATED
#define SHMEMU_DEPRECATED __attribute__((__deprecated__))
#else
#define SHMEMU_DEPRECATED
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Setup and queries ---- */

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "shmemu"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

void shmem_init(void); /* provides SHMEM_THREAD_MULTIPLE */
int shmem_init_thread(int requested, int *provided);
void shmem_finalize(void);
__attribute__((__noreturn__)) void shmem_global_exit(int status);
void shmem_query_initialized(int *initialized);
void shmem_query_thread(int *provided);
int shmem_my_pe(void);
int shmem_n_pes(void);
int shmem_pe_accessible(int pe);
int shmem_addr_accessible(const void *addr, int pe);
void shmem_info_get_version(int *major, int *minor);
void shmem_info_get_name(char *name);
void shmem_pcontrol(int level, ...);

/* ---- The symmetric heap: every PE calls these, with the same arguments ---- */

#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

void *shmem_malloc(size_t size);
void *shmem_calloc(size_t count, size_t size);
void *shmem_align(size_t alignment, size_t size);
void *shmem_malloc_with_hints(size_t size, long hints);
void *shmem_realloc(void *ptr, size_t size);
void shmem_free(void *ptr);

/* ---- Teams ---- */

typedef struct shmemu_team *shmem_team_t;
typedef struct {
    int num_contexts;
} shmem_team_config_t;

#define SHMEM_TEAM_INVALID ((shmem_team_t)0)
#define SHMEM_TEAM_WORLD ((shmem_team_t)1)
#define SHMEM_TEAM_SHARED ((shmem_team_t)2)
#define SHMEM_TEAM_NUM_CONTEXTS 1L

int shmem_team_my_pe(shmem_team_t team);
int shmem_team_n_pes(shmem_team_t team);
int shmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config);
int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
                             const shmem_team_config_t *config, long config_mask,
                             shmem_team_t *new_team);
int shmem_team_split_2d(shmem_team_t parent_team, int xrange,
                        const shmem_team_config_t *xaxis_config, long xaxis_mask,
                        shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                        long yaxis_mask, shmem_team_t *yaxis_team);
void shmem_team_destroy(shmem_team_t team);

/* ---- Pointers to another PE's copy of an object, for plain loads and stores ---- */

void *shmem_ptr(const void *dest, int pe);
void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe);

/* ---- Contexts: each is ordered and completed on its own ---- */

typedef struct shmemu_context *shmem_ctx_t;
typedef struct {
    size_t total_ops;
} shmem_ctx_session_config_t;

#define SHMEM_CTX_INVALID ((shmem_ctx_t)0)
#define SHMEM_CTX_DEFAULT ((shmem_ctx_t)3)
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L
#define SHMEM_CTX_SESSION_BATCH 1L
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L

int shmem_ctx_create(long options, shmem_ctx_t *ctx);
int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx);
void shmem_ctx_destroy(shmem_ctx_t ctx);
int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team);
void shmem_ctx_session_start(shmem_ctx_t ctx, long options,
                             const shmem_ctx_session_config_t *config, long config_mask);
void shmem_ctx_session_stop(shmem_ctx_t ctx);

/* ---- Remote memory access [ctx] ----
 *
 *   void shmem_NAME_p(T *dest, T value, int pe)
 *   T    shmem_NAME_g(const T *source, int pe)
 *   void shmem_NAME_put, _get, _put_nbi, _get_nbi(T *dest, const T *source, size_t nelems, int pe)
 *   void shmem_NAME_iput, _iget(dest, source, ptrdiff_t dst, ptrdiff_t sst, nelems, pe)
 *   void shmem_NAME_ibput, _ibget(dest, source, dst, sst, size_t bsize, size_t nblocks, pe)
 *
 * The last three lines also come by size in bits (8 to 128), as in shmem_put64 and shmem_iget32.
 * shmem_putmem and shmem_getmem count bytes. */

/* ---- Atomics [ctx] ----
 *
 *   T    shmem_NAME_atomic_fetch(const T *source, int pe)
 *   T    shmem_NAME_atomic_swap, _fetch_add(T *dest, T value, int pe)
 *   T    shmem_NAME_atomic_fetch_and, _fetch_or, _fetch_xor(T *dest, T value, int pe)
 *   T    shmem_NAME_atomic_compare_swap(T *dest, T cond, T value, int pe)
 *   T    shmem_NAME_atomic_fetch_inc(T *dest, int pe)
 *   void shmem_NAME_atomic_set, _add, _and, _or, _xor(T *dest, T value, int pe)
 *   void shmem_NAME_atomic_inc(T *dest, int pe)
 *
 * Each that returns T has an _nbi form, which takes `T *fetch` first and delivers there. */

/* ---- Signals ----
 *
 *   void shmem_NAME_put_signal, _put_signal_nbi(dest, source, nelems, uint64_t *sig_addr,
 *                                               uint64_t signal, int sig_op, int pe)        [ctx]
 *
 * Also by size, and as shmem_putmem_signal. */

#define SHMEM_SIGNAL_SET 1
#define SHMEM_SIGNAL_ADD 2

void shmem_signal_set(uint64_t *sig_addr, uint64_t signal, int pe);
void shmem_signal_add(uint64_t *sig_addr, uint64_t signal, int pe);
void shmem_ctx_signal_set(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe);
void shmem_ctx_signal_add(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe);
uint64_t shmem_signal_fetch(const uint64_t *sig_addr);
uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value);

/* ---- Collectives ----
 *
 *   int shmem_NAME_broadcast(shmem_team_t team, T *dest, const T *source, nelems, int PE_root)
 *   int shmem_NAME_collect, _fcollect, _alltoall(team, dest, source, size_t nelems)
 *   int shmem_NAME_alltoalls(team, dest, source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems)
 *   int shmem_NAME_OP_reduce(team, dest, source, nreduce)    OP: and or xor max min sum prod
 *   int shmem_NAME_sum_inscan, _sum_exscan(team, dest, source, size_t nelems)
 *
 * The first three lines also count bytes, as in shmem_broadcastmem. */

void shmem_barrier_all(void); /* shmem_quiet, then shmem_sync_all */
void shmem_sync_all(void);
int shmem_team_sync(shmem_team_t team);

/* ---- Waiting for this PE's own variables ----
 *
 *   void   shmem_NAME_wait_until(T *ivar, int cmp, T cmp_value)
 *   void   shmem_NAME_wait_until_all(T *ivars, size_t nelems, const int *status, cmp, cmp_value)
 *   size_t shmem_NAME_wait_until_any(ivars, nelems, status, cmp, cmp_value)
 *   size_t shmem_NAME_wait_until_some(ivars, nelems, size_t *indices, status, cmp, cmp_value)
 *
 * The last three have _vector forms, with a value for each variable. Each has a _test twin that
 * does not wait, such as shmem_NAME_test_any. */

#define SHMEM_CMP_EQ 1
#define SHMEM_CMP_NE 2
#define SHMEM_CMP_GT 3
#define SHMEM_CMP_GE 4
#define SHMEM_CMP_LT 5
#define SHMEM_CMP_LE 6

/* ---- Ordering: a fence orders deliveries to each PE, a quiet completes them ---- */

void shmem_fence(void);
void shmem_quiet(void);
void shmem_pe_quiet(const int *target_pes, size_t npes);
void shmem_ctx_fence(shmem_ctx_t ctx);
void shmem_ctx_quiet(shmem_ctx_t ctx);
void shmem_ctx_pe_quiet(shmem_ctx_t ctx, const int *target_pes, size_t npes);

/* ---- Locks: a symmetric long that starts as 0; first come, first served ---- */

void shmem_set_lock(long *lock);
int shmem_test_lock(long *lock); /* 0 if it took the lock */
void shmem_clear_lock(long *lock);

/* ---- Deprecated ----
 *
 *   shmem_NAME_fetch, _set, _swap, _cswap, _fadd, _finc, _add, _inc     now with _atomic_
 *   shmem_NAME_wait(T *ivar, T cmp_value)                               waits while they are equal
 *
 * Collectives on an active set take (int PE_start, int logPE_stride, int PE_size, long *pSync) in
 * place of a team: shmem_broadcast32 and 64, and likewise collect, fcollect, alltoall and
 * alltoalls; and shmem_NAME_OP_to_all, which takes `T *pWrk` before pSync. */

#define SHMEM_SYNC_VALUE (-1L)
#define SHMEM_SYNC_SIZE 16
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 8

#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE

SHMEMU_DEPRECATED void start_pes(int npes);
SHMEMU_DEPRECATED int _my_pe(void);
SHMEMU_DEPRECATED int _num_pes(void);
SHMEMU_DEPRECATED void *shmalloc(size_t size);
SHMEMU_DEPRECATED void *shmemalign(size_t alignment, size_t size);
SHMEMU_DEPRECATED void *shrealloc(void *ptr, size_t size);
SHMEMU_DEPRECATED void shfree(void *ptr);
SHMEMU_DEPRECATED void shmem_barrier(int PE_start, int logPE_stride, int PE_size, long *pSync);
SHMEMU_DEPRECATED void shmem_sync(int PE_start, int logPE_stride, int PE_size, long *pSync);
SHMEMU_DEPRECATED void shmem_wait(long *ivar, long cmp_value);
SHMEMU_DEPRECATED void shmem_wait_until(long *ivar, int cmp, long cmp_value);
SHMEMU_DEPRECATED long shmem_swap(long *dest, long value, int pe);

/* Caches are coherent, so these have nothing to do. */
SHMEMU_DEPRECATED void shmem_clear_cache_inv(void);
SHMEMU_DEPRECATED void shmem_set_cache_inv(void);
SHMEMU_DEPRECATED void shmem_udcflush(void);
SHMEMU_DEPRECATED void shmem_clear_cache_line_inv(void *dest);
SHMEMU_DEPRECATED void shmem_set_cache_line_inv(void *dest);
SHMEMU_DEPRECATED void shmem_udcflush_line(void *dest);

#include "shmem_typed.h"
#ifdef Py_PYTHON_H
#include "shmem_python.h"
#endif

#pragma GCC visibility pop
#ifdef __cplusplus
}
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "shmem_generic.h"
#endif
#endif
