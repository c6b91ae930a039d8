/* Local variables. The unwinder finds a frame and its registers, and debug information says where
 * each of the function's variables lies from them. */
#include "explain/reader.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

/* As DWARF numbers the registers. Only those that a call preserves are known in an outer frame. */
#if defined(__aarch64__)
enum { STACK_POINTER = 31, PRESERVED_REGISTERS = 0x3ff80000, PUSHES_ARGUMENTS = false };
#else
enum { STACK_POINTER = 7, PRESERVED_REGISTERS = 0xf048, PUSHES_ARGUMENTS = true };
#endif

static bool is_preserved(int number)
{
    return (unsigned)PRESERVED_REGISTERS >> number & 1;
}

struct frame_search {
    uintptr_t address;
    const void *return_address;
    struct stack_frame *frame;
};

/* A frame's top is known only when its caller is reached. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct frame_search *search = argument;
    struct stack_frame *frame = search->frame;
    uintptr_t bottom = _Unwind_GetCFA(context);
    if (search->return_address ? frame->return_address == search->return_address
                               : bottom > search->address) {
        frame->bases[FRAME_TOP] = bottom;
        return _URC_END_OF_STACK;
    }
    frame->return_address = (const void *)_Unwind_GetIP(context);
    frame->bottom = frame->bases[STACK_POINTER] = bottom;
    for (int number = 0; number < FRAME_TOP; number++)
        if (is_preserved(number))
            frame->bases[number] = _Unwind_GetGR(context, number);
    return _URC_NO_REASON;
}

bool frame_of(const void *address, const void *return_address, struct stack_frame *frame)
{
    *frame = (struct stack_frame){0};
    _Unwind_Backtrace(visit_frame,
                      &(struct frame_search){(uintptr_t)address, return_address, frame});
    return frame->return_address && frame->bases[FRAME_TOP];
}

/* The frame's size at an instruction, and where it took that size. 0 if it is not measured from the
 * stack pointer. */
static size_t frame_size_at(struct debug_file *file, size_t code_offset, Dwarf_Addr *since)
{
    Dwarf_Addr bias;
    Dwarf_CFI *table = dwfl_module_eh_cfi(file->module, &bias);
    Dwarf_Frame *row;
    if (!table || dwarf_cfi_addrframe(table, code_offset, &row) != 0)
        return 0;
    Dwarf_Op *steps;
    size_t count;
    dwarf_frame_info(row, since, NULL, NULL);
    bool is_known = dwarf_frame_cfa(row, &steps, &count) == 0 && count == 1 &&
                    steps->atom == DW_OP_bregx && steps->number == STACK_POINTER;
    size_t size = is_known ? steps->number2 : 0;
    free(row);
    return size;
}

/* Locations count from where the stack pointer was before a call's arguments were pushed. Returns
 * how far it has moved since, or -1 if those pushes cannot be told from the prologue's. */
static ptrdiff_t bytes_pushed(struct debug_file *file, size_t code_offset)
{
    enum { PUSH = 8, ALIGNMENT = 16 };
    if (!PUSHES_ARGUMENTS)
        return 0;
    Dwarf_Addr since = 0;
    size_t at_call = frame_size_at(file, code_offset, &since), size = at_call;
    while (size > PUSH && frame_size_at(file, since - 1, &since) == size - PUSH)
        size -= PUSH;
    return size && size % ALIGNMENT == 0 ? (ptrdiff_t)(at_call - size) : -1;
}

/* The attribute's location at an instruction, if it has so many steps. */
static const Dwarf_Op *steps_of(Dwarf_Die *die, unsigned name, size_t code_offset, size_t wanted)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    bool is_found = dwarf_attr(die, name, &attribute) &&
                    dwarf_getlocation_addr(&attribute, code_offset, &steps, &count, 1) == 1 &&
                    count == wanted;
    return is_found ? steps : NULL;
}

static const Dwarf_Op *simple_location(Dwarf_Die *die, unsigned name, size_t code_offset)
{
    return steps_of(die, name, code_offset, 1);
}

/* The same if the attribute's value is what that place holds. */
static const Dwarf_Op *indirect_location(Dwarf_Die *die, unsigned name, size_t code_offset)
{
    const Dwarf_Op *steps = steps_of(die, name, code_offset, 2);
    return steps && steps[1].atom == DW_OP_deref ? steps : NULL;
}

/* As one step. clang 19 adds a constant to the frame's top, which becomes that step's operand. */
static Dwarf_Op frame_base_of(Dwarf_Die *function, size_t code_offset)
{
    const Dwarf_Op *steps = steps_of(function, DW_AT_frame_base, code_offset, 3);
    if (steps && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_consts &&
        steps[2].atom == DW_OP_plus)
        return (Dwarf_Op){.atom = DW_OP_call_frame_cfa, .number = steps[1].number};
    steps = simple_location(function, DW_AT_frame_base, code_offset);
    return steps ? *steps : (Dwarf_Op){.atom = DW_OP_nop};
}

/* Sets the base and the offset. False if they depend on something that is not known. */
static bool place(struct local *local, const Dwarf_Op *step, const Dwarf_Op *frame_base,
                  ptrdiff_t pushed)
{
    unsigned atom = step ? step->atom : DW_OP_nop;
    if (atom == DW_OP_call_frame_cfa) {
        local->base = FRAME_TOP;
        local->variable.offset = step->number;
        return true;
    }
    if (atom == DW_OP_fbreg) {
        bool is_known = place(local, frame_base, NULL, pushed);
        local->is_in_register = false;
        local->variable.offset += step->number;
        return is_known;
    }
    if (atom < DW_OP_reg0 || atom > DW_OP_breg31)
        return false;
    local->is_in_register = atom <= DW_OP_reg31;
    local->base = (int)(atom - (local->is_in_register ? DW_OP_reg0 : DW_OP_breg0));
    local->variable.offset = local->is_in_register ? 0 : step->number;
    if (local->base != STACK_POINTER)
        return is_preserved(local->base);
    local->variable.offset += (size_t)pushed;
    return pushed >= 0;
}

static bool has_one_location(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return dwarf_attr(die, DW_AT_location, &attribute) &&
           dwarf_whatform(&attribute) == DW_FORM_exprloc;
}

static bool add_dimension(struct varying_array *array, Dwarf_Die *range, size_t code_offset,
                          const Dwarf_Op *frame_base, ptrdiff_t pushed)
{
    Dwarf_Attribute attribute;
    Dwarf_Word last_index;
    if (dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &attribute), &last_index) == 0) {
        array->unit *= last_index + 1;
        return true;
    }
    struct local word = {0};
    if (array->dimensions == MOST_VARYING_DIMENSIONS ||
        !place(&word, indirect_location(range, DW_AT_upper_bound, code_offset), frame_base, pushed))
        return false;
    array->last_indices[array->dimensions++] = (struct frame_slot){word.base, word.variable.offset};
    return true;
}

/* Only gcc, when it does not optimize, keeps such an array's address and lengths in the frame. */
static bool place_varying_array(struct local *local, Dwarf_Die *die, size_t code_offset,
                                const Dwarf_Op *frame_base, ptrdiff_t pushed)
{
    Dwarf_Die type, element, range;
    if (is_fortran(die) || !type_of(die, &type) || dwarf_tag(&type) != DW_TAG_array_type ||
        !type_of(&type, &element) ||
        !place(local, indirect_location(die, DW_AT_location, code_offset), frame_base, pushed))
        return false;
    local->varying.unit = size_of_type(&element);
    for (int end = dwarf_child(&type, &range); !end; end = dwarf_siblingof(&range, &range))
        if (!add_dimension(&local->varying, &range, code_offset, frame_base, pushed))
            return false;
    return local->varying.unit && local->varying.dimensions;
}

/* gcc lists its flags. clang describes a function's calls only when it optimizes. */
static bool may_share_slots(const char *producer, Dwarf_Die *function)
{
    if (strstr(producer, "clang"))
        return dwarf_hasattr(function, DW_AT_call_all_calls) ||
               dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
    if (!strstr(producer, " -g"))
        return true;
    const char *level = "0";
    for (const char *flag = producer; (flag = strstr(flag, " -O"));)
        level = flag += strlen(" -O");
    return *level != '0' && !strstr(producer, " -fstack-reuse=none");
}

/* The stack protector, which is on by default in Ubuntu, has gcc lay a frame out as its optimizer
 * would. */
static bool protector_shares_slots(const char *producer)
{
    return strstr(producer, " -fstack-protector") && !strstr(producer, " -fstack-reuse=none");
}

struct local *read_locals(struct debug_file *file, size_t code_offset, size_t *count)
{
    struct scopes scopes;
    *count = 0;
    if (!find_scopes(file, code_offset, &scopes) || !scopes.count)
        return NULL;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&scopes.unit, DW_AT_producer, &attribute));
    producer = producer ? producer : "";
    Dwarf_Die *owner = &scopes.dies[0], die;
    Dwarf_Op frame_base = frame_base_of(owner, code_offset);
    ptrdiff_t pushed = bytes_pushed(file, code_offset);
    bool shares_slots = may_share_slots(producer, owner);

    struct local *locals = NULL;
    for (Dwarf_Die *scope = owner; scope < scopes.dies + scopes.count; scope++) {
        owner = is_function(scope) ? scope : owner;
        const char *function = function_name(owner);
        for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
            struct local local = {.function = function, .may_share_slot = shares_slots};
            int tag = dwarf_tag(&die);
            /* A dummy argument of Fortran's is its caller's memory, whatever size it declares. */
            if (tag != DW_TAG_variable && (tag != DW_TAG_formal_parameter || is_fortran(&die)))
                continue;
            const Dwarf_Op *step = simple_location(&die, DW_AT_location, code_offset);
            if (step ? !place(&local, step, &frame_base, pushed)
                     : shares_slots || !has_one_location(&die) ||
                           !place_varying_array(&local, &die, code_offset, &frame_base, pushed))
                continue;
            local.may_share_slot |= step && protector_shares_slots(producer);
            /* gcc follows a value to wherever a copy of it is, even into another variable. */
            bool trusts_lists = strstr(producer, "clang") && pushed <= 0;
            local.is_only_value = local.is_in_register || !(trusts_lists || has_one_location(&die));
            local.variable.size = local.varying.unit ? 0 : size_of_variable(&die);
            describe_variable(&die, &local.variable);
            struct local *grown = local.variable.name && function
                                      ? reallocarray(locals, *count + 1, sizeof *locals)
                                      : NULL;
            if (grown)
                (locals = grown)[(*count)++] = local;
        }
    }
    return keep_allocated(locals);
}
