#include "core/findings/translate.h"

#include "core/findings/symmetric_object.h"

static const char *cure_for(struct place place)
{
    if (place.area != PLACE_NOWHERE && place.pe != this_pe->number)
        return "pass this PE's own address of the object; the PE argument chooses whose copy";
    if (place.area == PLACE_IMAGE)
        return "a variable that the library writes to cannot be const";
    if (!program_segments->count)
        return "allocate it with shmem_malloc; under shmemu_run only the heap is symmetric";
    if (this_pe->python)
        return "allocate it in the symmetric heap, as shmem4py's shmem.zeros and shmem.array do";
    return "make the variable global or static, or allocate it with shmem_malloc";
}

static const char *what_is_overrun(const void *address, bool is_in_heap)
{
    if (is_in_heap)
        return "the symmetric heap";
    const char *variable = object_near(address).name;
    return variable ? variable : "the global variables";
}

struct finding *untranslatable(struct call call, const char *role, const void *address,
                               size_t length, enum access access)
{
    struct place place = place_of(address);
    size_t room = symmetric_room(address, access);
    bool is_in_heap = place.area == PLACE_HEAP && place.pe == this_pe->number;
    struct finding *finding =
        room || is_in_heap
            ? finding_new(FINDING_OUT_OF_BOUNDS, "the %s of %s runs past the end of %s", role,
                          call.routine, what_is_overrun(address, is_in_heap))
            : finding_new(FINDING_NOT_SYMMETRIC, "the %s of %s is not a symmetric address", role,
                          call.routine);
    finding_site(finding, this_pe->number, call);
    finding_address(finding, address);
    if (room || is_in_heap) {
        finding_detail(finding, "the call covers %zu bytes from there", length);
        finding_help(finding, "check the index, the count and any stride; counts and strides are "
                              "in elements, not bytes");
    } else if (!address) {
        finding_help(finding, "allocate it first, and check whether shmem_malloc returned NULL");
    } else {
        finding_help(finding, "%s", cure_for(place));
    }
    return finding;
}

char *translate(struct call call, const char *role, const void *address, size_t length, int pe,
                enum access access)
{
    char *remote = translate_or_null(address, length, pe, access);
    if (!remote)
        finding_stop(untranslatable(call, role, address, length, access));
    return remote;
}
