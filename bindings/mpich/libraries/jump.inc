/* For the assembler: a function that is one jump to another, with the arguments and the return
 * address left as they are. C cannot promise that. */
#define NAME(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

#if defined(__x86_64__)
#define JUMP(target) jmp *target@GOTPCREL(%rip)
#elif defined(__aarch64__)
#define JUMP(target) adrp x16, :got:target; ldr x16, [x16, :got_lo12:target]; br x16
#endif

    .section .note.GNU-stack, "", %progbits
    .text
