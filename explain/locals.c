/* Local variables. The unwinder finds the frame that holds an address, and debug information says
 * where each of the function's variables lies from the frame's base. */
#include "explain/reader.h"

#include <dwarf.h>
#include <unwind.h>

/* As DWARF numbers the registers. */
#if defined(__aarch64__)
enum { FRAME_POINTER = 29, STACK_POINTER = 31 };
#else
enum { FRAME_POINTER = 6, STACK_POINTER = 7 };
#endif

struct frame_search {
    uintptr_t address;
    struct stack_frame *frame;
};

/* A frame's top is known only when its caller is reached. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct frame_search *search = argument;
    uintptr_t bottom = _Unwind_GetCFA(context);
    if (bottom > search->address) {
        search->frame->top = bottom;
        return _URC_END_OF_STACK;
    }
    *search->frame = (struct stack_frame){.return_address = (const void *)_Unwind_GetIP(context),
                                          .bottom = bottom,
                                          .frame_pointer = _Unwind_GetGR(context, FRAME_POINTER)};
    return _URC_NO_REASON;
}

bool frame_of(const void *address, struct stack_frame *frame)
{
    *frame = (struct stack_frame){0};
    _Unwind_Backtrace(visit_frame, &(struct frame_search){(uintptr_t)address, frame});
    return frame->return_address && frame->top;
}

/* The attribute's location at an instruction, if it is a single step. */
static const Dwarf_Op *simple_location(Dwarf_Die *die, unsigned name, size_t code_offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    bool is_simple = dwarf_attr(die, name, &attribute) &&
                     dwarf_getlocation_addr(&attribute, code_offset, &steps, &count, 1) == 1 &&
                     count == 1;
    return is_simple ? steps : NULL;
}

/* 0 if it depends on a register that is not known. */
static uintptr_t evaluate(const Dwarf_Op *step, const struct stack_frame *frame, uintptr_t base)
{
    switch (step ? step->atom : DW_OP_nop) {
    case DW_OP_call_frame_cfa:
        return frame->top;
    case DW_OP_fbreg:
        return base + step->number;
    case DW_OP_reg0 + FRAME_POINTER:
    case DW_OP_breg0 + FRAME_POINTER:
        return frame->frame_pointer + step->number;
    case DW_OP_reg0 + STACK_POINTER:
    case DW_OP_breg0 + STACK_POINTER:
        return frame->bottom + step->number;
    default:
        return 0;
    }
}

bool local_of(struct debug_file *file, size_t code_offset, const struct stack_frame *frame,
              uintptr_t address, struct variable *variable, const char **function)
{
    struct scopes scopes;
    if (!find_scopes(file, code_offset, &scopes) || !scopes.count)
        return false;
    Dwarf_Die *owner = &scopes.dies[0], die;
    uintptr_t base = evaluate(simple_location(owner, DW_AT_frame_base, code_offset), frame, 0);
    for (Dwarf_Die *scope = owner; scope < scopes.dies + scopes.count; scope++) {
        owner = is_function(scope) ? scope : owner;
        for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
            const Dwarf_Op *step = simple_location(&die, DW_AT_location, code_offset);
            if (!step || (step->atom >= DW_OP_reg0 && step->atom <= DW_OP_reg31))
                continue; /* it is not in memory */
            *variable = (struct variable){.offset = evaluate(step, frame, base),
                                          .size = size_of_variable(&die)};
            if (address - variable->offset < variable->size) {
                describe_variable(&die, variable);
                *function = function_name(owner);
                return variable->name && *function;
            }
        }
    }
    return false;
}
