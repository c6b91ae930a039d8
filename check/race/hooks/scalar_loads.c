/* The wrappers link this where the compiler copies a structure whole, as gcc can be told to. Clang
 * loads its members one by one, and those loads would look like uses. */
#include "check/race/hooks/hook.h"

__attribute__((constructor)) HOOK(void, shmemu_hook_scalar_loads, void)
{
    shmemu_check_announce_scalar_loads();
}
