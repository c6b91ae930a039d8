#include "core/symbols/authorship.h"

#include "core/interpreter/sites.h"

#include <fnmatch.h>

static const char *const runtime_libraries[] = {
    "ld-linux*",    "linux-vdso*",   "libc.so*",        "libm.so*",        "libmvec.so*",
    "libdl.so*",    "librt.so*",     "libpthread.so*",  "libgcc_s.so*",    "libstdc++.so*",
    "libgomp.so*",  "libatomic.so*", "libgfortran.so*", "libquadmath.so*", "lib[alt]san.so*",
    "libubsan.so*", "libc++.so*",    "libc++abi.so*",   "libunwind.so*",   "libomp.so*",
    "libiomp5.so*", "libclang_rt.*", "libffi.so*",      "libpython3*",     NULL,
};

/* Of what may be linked into the program: our own two archives, then gcc's, LLVM's and glibc's. */
static const char *const runtime_sources[] = {
    "*/check/race/hooks/*",
    "*/process/start/*",
    "*/libstdc++-v3/*",
    "*/libgcc/*",
    "*/libgomp/*",
    "*/libgfortran/*",
    "*/libsanitizer/*",
    "*/libcxx/src/*",
    "*/libcxxabi/src/*",
    "*/compiler-rt/lib/*",
    "*/openmp/runtime/src/*",
    "*/sysdeps/*",
    "*/glibc-2.*/*",
    NULL,
};

static const char *const system_headers[] = {
    "*/usr/include/*",  "/usr/lib/*.h",          "*/include/c++/*",
    "*/include/bits/*", "*/include/*-linux-*/*", "*/lib/gcc/*",
    "*/lib64/gcc/*",    "*/lib/clang/*",         NULL,
};

/* C and C++ keep these for their libraries. */
static const char *const reserved_names[] = {"__*", "std::*", "_Unwind_*", NULL};

static bool matches_any(const char *const *patterns, const char *text)
{
    while (text && *patterns)
        if (fnmatch(*patterns++, text, 0) == 0)
            return true;
    return false;
}

static bool is_written_by_user(const struct location *location)
{
    if (location->path)
        return !matches_any(system_headers, location->path);
    return location->is_in_program && !matches_any(reserved_names, location->function);
}

/* The interpreter, and the extension modules that come with it or with a package. */
static bool is_pythons(const struct location *location, const char *module_path)
{
    static const char *const interpreters[] = {"python", "python3", "python3.*", NULL};
    static const char *const extensions[] = {"*.cpython-*.so", "*.abi3.so", NULL};
    if (location->is_in_program)
        return matches_any(interpreters, location->module);
    return matches_any(extensions, location->module) &&
           script_rank_of(module_path) != SCRIPT_IS_USERS;
}

void judge_authorship(struct location *location, const char *module_path)
{
    const struct location *outermost = location;
    while (outermost->inlined_into)
        outermost = outermost->inlined_into;
    bool is_runtime =
        location->is_in_runtime || is_pythons(location, module_path) ||
        matches_any(runtime_sources, outermost->path) ||
        (!location->is_in_program && matches_any(runtime_libraries, location->module));
    for (; location; location = location->inlined_into) {
        location->is_users = !is_runtime && is_written_by_user(location);
        if (!location->is_users)
            location->file = NULL;
    }
}
