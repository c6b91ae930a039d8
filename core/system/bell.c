#include "core/system/bell.h"

#include "core/system/os.h"

void bell_wake(struct bell *bell)
{
    atomic_store(&bell->has_sleepers, 0);
    bell->rings++;
    os_wake_all(&bell->rings);
}
