#include "core/system/bell.h"

#include "core/system/os.h"

void (*bell_listener)(struct bell *bell);

void bell_wake(struct bell *bell)
{
    atomic_store(&bell->has_sleepers, 0);
    bell->rings++;
    if (UNLIKELY(bell_listener != NULL))
        bell_listener(bell);
    os_wake_all(&bell->rings);
}
