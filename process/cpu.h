/* What process/ must know of the processor: its relocations, a jump, and a signal's registers. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* The tags of packed relocations, which elf.h has only from glibc 2.36 on. */
enum { CPU_DT_RELRSZ = 35, CPU_DT_RELR = 36 };

/* Where a signal interrupted a thread. A system call that will be restarted is the next
 * instruction again, and one that will not has left its result. */
struct interruption {
    const unsigned char *next_instruction;
    long call, first_argument, second_argument, third_argument, result;
};

#if defined(__x86_64__)

enum {
    CPU_ABSOLUTE = R_X86_64_64,
    CPU_COPY = R_X86_64_COPY,
    CPU_DTPMOD = R_X86_64_DTPMOD64,
    CPU_DTPOFF = R_X86_64_DTPOFF64,
    CPU_GLOB_DAT = R_X86_64_GLOB_DAT,
    CPU_IRELATIVE = R_X86_64_IRELATIVE,
    CPU_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    CPU_RELATIVE = R_X86_64_RELATIVE,
    CPU_TLSDESC = R_X86_64_TLSDESC,
    CPU_TPOFF = R_X86_64_TPOFF64,
};

#define CPU_SYSTEM_CALL "\x0f\x05"
/* To the address that follows it: endbr64; jmp *0(%rip) */
#define CPU_JUMP "\xf3\x0f\x1e\xfa\xff\x25\0\0\0\0"
/* With no header, thread-local variables lie below the thread pointer. */
enum { CPU_THREAD_VECTOR_WORD = 1, CPU_THREAD_HEADER_SIZE = 0, CPU_THREAD_POINTER_ALIGNMENT = 64 };

/* A client request, by the instructions of valgrind.h, which do nothing on a real processor. */
static inline void cpu_ask_valgrind(const uintptr_t request[6])
{
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n"
                     "xchgq %%rbx, %%rbx"
                     :
                     : "a"(request)
                     : "rdx", "cc", "memory");
}

static inline struct interruption cpu_interruption(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct interruption){(const unsigned char *)registers[REG_RIP],
                                 registers[REG_RAX],
                                 registers[REG_RDI],
                                 registers[REG_RSI],
                                 registers[REG_RDX],
                                 registers[REG_RAX]};
}

/* The thread goes on after the system call that is its next instruction. */
static inline void cpu_skip_system_call(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RIP] += (greg_t)sizeof CPU_SYSTEM_CALL - 1;
    context->uc_mcontext.gregs[REG_RAX] = result;
}

#elif defined(__aarch64__)

enum {
    CPU_ABSOLUTE = R_AARCH64_ABS64,
    CPU_COPY = R_AARCH64_COPY,
    CPU_DTPMOD = R_AARCH64_TLS_DTPMOD,
    CPU_DTPOFF = R_AARCH64_TLS_DTPREL,
    CPU_GLOB_DAT = R_AARCH64_GLOB_DAT,
    CPU_IRELATIVE = R_AARCH64_IRELATIVE,
    CPU_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
    CPU_RELATIVE = R_AARCH64_RELATIVE,
    CPU_TLSDESC = R_AARCH64_TLSDESC,
    CPU_TPOFF = R_AARCH64_TLS_TPREL,
};

#define CPU_SYSTEM_CALL "\x01\x00\x00\xd4"
/* ldr x16, .+8; br x16 */
#define CPU_JUMP "\x50\0\0\x58\0\x02\x1f\xd6"
enum { CPU_THREAD_VECTOR_WORD = 0, CPU_THREAD_HEADER_SIZE = 16, CPU_THREAD_POINTER_ALIGNMENT = 16 };

static inline void cpu_ask_valgrind(const uintptr_t request[6])
{
    __asm__ volatile("mov x4, %0\n"
                     "ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     :
                     : "r"(request)
                     : "x3", "x4", "cc", "memory");
}

static inline struct interruption cpu_interruption(const ucontext_t *context)
{
    const unsigned long long *registers = context->uc_mcontext.regs;
    return (struct interruption){(const unsigned char *)context->uc_mcontext.pc,
                                 (long)registers[8],
                                 (long)registers[0],
                                 (long)registers[1],
                                 (long)registers[2],
                                 (long)registers[0]};
}

static inline void cpu_skip_system_call(ucontext_t *context, long result)
{
    context->uc_mcontext.pc += sizeof CPU_SYSTEM_CALL - 1;
    context->uc_mcontext.regs[0] = (unsigned long long)result;
}

#else
#error "shmemu runs on x86-64 and aarch64"
#endif

/* The block that lists the calling thread's thread-local storage. libc points to its second entry.
 */
static inline void *cpu_thread_vector(void)
{
    enum { ENTRY_SIZE = 2 * sizeof(void *) };
    return ((char **)__builtin_thread_pointer())[CPU_THREAD_VECTOR_WORD] - ENTRY_SIZE;
}

/* Where that list points to a module's block. */
static inline void **cpu_thread_block(size_t module)
{
    return (void **)cpu_thread_vector() + 2 * (module + 1);
}
