#include "process/image/descriptors.h"

THREAD_LOCAL unsigned image_changes_applied;
void (*descriptor_catch_up)(void);

#define FUNCTION(name, code)                                                        \
    __asm__(".pushsection .text\n.balign 16\n.globl " #name "\n.hidden " #name "\n" \
            ".type " #name ", %function\n" #name ":\n" code "\n.popsection")

/* clang-format off */
#if defined(__x86_64__)

FUNCTION(fixed_descriptor_function, "endbr64; movq 8(%rax), %rax; ret");

/* The mask 0xe7 is for the floating-point and vector registers, which fit in a page. */
FUNCTION(checking_descriptor_function,
    "   endbr64; pushq %rdi\n"
    "   movq image_changes_applied@gottpoff(%rip), %rdi; movl %fs:(%rdi), %edi\n"
    "   cmpl image_changes(%rip), %edi; popq %rdi; jne 2f\n"
    "1: movq 8(%rax), %rax; jmp *(%rax)\n"
    "2: .irp r, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp; pushq %\\r; .endr\n"
    "   movq %rsp, %rbp; subq $4096, %rsp; andq $-64, %rsp\n"
    "   .irp at, 512, 520, 528, 536, 544, 552, 560, 568; movq $0, \\at(%rsp); .endr\n"
    "   movl $1, %eax; cpuid; btl $27, %ecx; jnc 3f\n" /* whether it has xsave */
    "   movl $0xe7, %eax; xorl %edx, %edx; xsave (%rsp)\n"
    "   call *descriptor_catch_up(%rip)\n"
    "   movl $0xe7, %eax; xorl %edx, %edx; xrstor (%rsp); jmp 4f\n"
    "3: fxsave (%rsp); call *descriptor_catch_up(%rip); fxrstor (%rsp)\n"
    "4: movq %rbp, %rsp\n"
    "   .irp r, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax; popq %\\r; .endr\n"
    "   jmp 1b");

#elif defined(__aarch64__)

FUNCTION(fixed_descriptor_function, "hint 34; ldr x0, [x0, 8]; ret");

#define EACH_GENERAL ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n"
#define EACH_VECTOR ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24," \
                    "25,26,27,28,29,30,31\n"

FUNCTION(checking_descriptor_function,
    "   hint 34; stp x1, x2, [sp, -32]!; str x30, [sp, 16]\n"
    "   adrp x1, :gottprel:image_changes_applied\n"
    "   ldr x1, [x1, :gottprel_lo12:image_changes_applied]\n"
    "   mrs x2, tpidr_el0; ldr w1, [x2, x1]\n"
    "   adrp x2, image_changes; ldr w2, [x2, :lo12:image_changes]\n"
    "   cmp w1, w2; b.ne 2f\n"
    "1: ldr x0, [x0, 8]; ldr x1, [x0]; blr x1\n"
    "   ldr x30, [sp, 16]; ldp x1, x2, [sp], 32; ret\n"
    "2: sub sp, sp, 672\n"
    EACH_GENERAL "str x\\n, [sp, 512 + 8 * \\n]\n.endr\n"
    EACH_VECTOR "str q\\n, [sp, 16 * \\n]\n.endr\n"
    "   adrp x1, descriptor_catch_up; ldr x1, [x1, :lo12:descriptor_catch_up]; blr x1\n"
    EACH_VECTOR "ldr q\\n, [sp, 16 * \\n]\n.endr\n"
    EACH_GENERAL "ldr x\\n, [sp, 512 + 8 * \\n]\n.endr\n"
    "   add sp, sp, 672; b 1b");

#endif
/* clang-format on */
