#include "process/image/fixups.h"

#include "core/job/ending.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/symbols/modules.h"
#include "process/cpu.h"
#include "process/image/copies.h"
#include "process/image/descriptors.h"
#include "process/image/mapping.h"
#include "process/image/relocations.h"
#include "process/image/symbol_table.h"
#include "process/image/thread_locals.h"
#include "process/state.h"
#include "process/tasks.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <utarray.h>

struct fixup {
    enum {
        FIX_WORD,
        FIX_PACKED,   /* the file has the value in the place */
        FIX_VARIABLE, /* `size` bytes, from where the value points */
        FIX_RESOLVER, /* no word: the value is a function to call */
    } kind;
    uint32_t size;
    size_t place;
    uintptr_t value;                 /* an offset in the target, if there is one */
    const struct elf_object *target; /* a copied object, or NULL */
};

struct fixups {
    UT_array words, thread_locals, loose_symbols;
    const struct executable *executable;
    void *scopes[2];
    bool is_resident;
    bool asks_for_thread_locals;        /* in a way that lets the thread catch up */
    _Atomic unsigned *_Atomic reopened; /* by PE: the count of reopenings at its latest, or NULL */
};

const struct binder *fixups_binder;

/* Objects are noted one at a time. */
static struct fixups *being_noted;

/* The times that PEs have opened a library again, and those that this thread has heeded. */
static _Atomic unsigned reopenings;
static THREAD_LOCAL unsigned reopenings_applied;

/* An object's end counts as within it: the linker's `end` may point there. */
static struct fixup pointing_to(const void *address)
{
    const struct elf_object *target = object_at(address);
    if (!target)
        target = object_at((const void *)((uintptr_t)address - 1));
    if (!target || !target->copies)
        return (struct fixup){.value = (uintptr_t)address};
    return (struct fixup){.value = (uintptr_t)address - (uintptr_t)target->base, .target = target};
}

static void *word_at(const void *place)
{
    void *word;
    memcpy(&word, place, sizeof word);
    return word;
}

/* The loader fills each new thread's variables from the original's template, whatever its PE. */
static void add(const struct elf_object *object, const void *place, struct fixup fixup)
{
    struct fixups *fixups = being_noted;
    const ElfW(Phdr) *template = object_segment(object, PT_TLS);
    fixup.place = (uintptr_t)place - (uintptr_t)object->base;
    if (!template || fixup.place - template->p_vaddr >= template->p_filesz) {
        utarray_push_back(&fixups->words, &fixup);
        return;
    }
    if (fixup.kind == FIX_PACKED)
        fixup.value = (uintptr_t)word_at(place) - (uintptr_t)object->base;
    utarray_push_back(&fixups->thread_locals, &fixup);
}

/* The threads that a PE had before it opened the object catch up here. */
static void catch_up(void)
{
    int saved_errno = errno;
    if (this_thread)
        fixups_apply_thread_locals(this_pe->number);
    errno = saved_errno;
}

static void *own_tls_get_addr(struct tls_index *index)
{
    if (image_changes_applied != image_changes)
        catch_up();
    return __tls_get_addr(index);
}

/* A copy cannot bind a call on first use, since the loader would patch the original. */
static void *definition_of(const struct elf_object *object, const struct relocation *relocation)
{
    void *const *scopes = being_noted->scopes;
    void *word = word_at(relocation->place);
    if (relocation->kind != RELOCATION_CALL || object_at(word) != object)
        return word;
    void *found = object_resolve(object, relocation, scopes[0]);
    if (!found && scopes[1] != scopes[0])
        found = object_resolve(object, relocation, scopes[1]);
    /* An executable at a fixed address offers its own stub as the function's address. */
    if (object_at(found) == object && relocation->symbol->st_shndx == SHN_UNDEF)
        return executable_define(executables, object, relocation->name, NULL);
    return found;
}

static bool binds_to_itself(const ElfW(Sym) * symbol)
{
    return symbol->st_shndx != SHN_UNDEF && (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
                                             ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT);
}

static struct definition find_in(const struct executable *executable,
                                 const struct elf_object *object,
                                 const struct relocation *relocation)
{
    if (binds_to_itself(relocation->symbol))
        return (struct definition){object, relocation->symbol};
    return executable_find(executable, NULL, relocation->name,
                           symbol_version(object, relocation->number));
}

static void *look_again_in(void *scope, const struct elf_object *object,
                           const struct relocation *relocation)
{
    if (scope == RTLD_DEFAULT) {
        struct definition found = find_in(being_noted->executable, object, relocation);
        return found.object ? symbol_address(found.object, found.symbol) : NULL;
    }
    /* dlsym knows one instance of a unique symbol, which may be in another executable. */
    void *found = object_resolve(object, relocation, scope);
    const struct elf_object *definer = object_at(found);
    bool is_anothers = definer && executable_with(definer) && !object_needs(object, definer) &&
                       !executable_has(being_noted->executable, definer);
    return (!found || is_anothers) && relocation->symbol->st_shndx != SHN_UNDEF
               ? symbol_address(object, relocation->symbol)
               : found;
}

static void *look_again(const struct elf_object *object, const struct relocation *relocation)
{
    void *const *scopes = being_noted->scopes;
    char *found = look_again_in(scopes[0], object, relocation);
    if (!found && scopes[1] != scopes[0])
        found = look_again_in(scopes[1], object, relocation);
    return found ? found + relocation->addend : NULL;
}

/* In place of the loader's own failure, which would first try the other executables. One function
 * serves for all names, so it can only list those that are unbound. */
static _Noreturn void call_undefined(void)
{
    enum { MOST_NAMED = 8 };
    const struct elf_object *caller = object_at(original_of(__builtin_return_address(0)));
    caller = caller && object_is_in_pe(caller, this_pe->number) ? caller : own_executable()->object;
    size_t count, named = 0;
    const char *names = "";
    for (const struct loose_symbol *symbol = fixups_loose_symbols(caller, &count); count--;
         symbol++)
        if (word_at(copy_base(caller, this_pe->number) + symbol->place) == (void *)call_undefined &&
            named++ < MOST_NAMED)
            names = format_text("%s%s%s", names, *names ? ", " : "", symbol->name);
    job_refuse("%s has called an undefined symbol on PE %d, %s%s%s", object_name(caller),
               this_pe->number, named > 1 ? "one of " : "", names,
               named > MOST_NAMED ? ", ..." : "");
}

static void note_symbol(const struct elf_object *object, const struct relocation *relocation)
{
    struct fixups *fixups = being_noted;
    const struct executable *executable = fixups->executable;
    bool is_linked = executable_has(executable, object);
    void *definition = has_several_executables() ? look_again(object, relocation)
                                                 : definition_of(object, relocation);
    const struct elf_object *definer = object_at(definition);
    bool is_unbound = relocation->kind == RELOCATION_CALL && !definition;
    if (is_unbound || (!definition && !is_linked && has_several_executables()) ||
        (definer && definer != object && !executable_has(executable, definer) &&
         !object_needs(object, definer))) {
        struct loose_symbol symbol = {(uintptr_t)relocation->place - (uintptr_t)object->base,
                                      relocation->addend,
                                      relocation->name,
                                      definer,
                                      relocation->kind == RELOCATION_CALL,
                                      ELF64_ST_BIND(relocation->symbol->st_info) == STB_WEAK ||
                                          relocation->symbol->st_shndx != SHN_UNDEF};
        utarray_push_back(&fixups->loose_symbols, &symbol);
    }
    fixups->is_resident |= ELF64_ST_BIND(relocation->symbol->st_info) == STB_GNU_UNIQUE ||
                           strstr(relocation->name, "__cxa_thread_atexit");

    bool asks_for_thread_locals = !is_linked && strcmp(relocation->name, "__tls_get_addr") == 0;
    fixups->asks_for_thread_locals |= asks_for_thread_locals;

    struct binding binding = {definition, false};
    if (is_unbound && has_several_executables())
        binding = (struct binding){(void *)call_undefined, true};
    else if (is_unbound) /* it leads to the loader, to fail as it would have */
        binding = (struct binding){word_at(relocation->place), true};
    else if (asks_for_thread_locals)
        binding = (struct binding){(void *)own_tls_get_addr, true};
    else if (relocation->kind != RELOCATION_OTHER)
        binding = fixups_binder->bind(executable, object, relocation->name, definition);
    add(object, relocation->place,
        binding.is_shared ? (struct fixup){.value = (uintptr_t)binding.address}
                          : pointing_to(binding.address));
}

/* Code compiled without -fPIC has a library's variable moved into the executable. */
static void note_variable(const struct elf_object *object, const struct relocation *relocation)
{
    const char *version = symbol_needed_version(object, relocation->number);
    void *source = executable_define(being_noted->executable, object, relocation->name, version);
    struct fixup fixup = pointing_to(source);
    if (!fixup.target) { /* a shared object keeps up to date the one that it is bound to */
        void *kept = executable_define(executables, NULL, relocation->name, version);
        fixup.value = (uintptr_t)(kept ? kept : source ? source : relocation->place);
    }
    fixup.kind = FIX_VARIABLE;
    fixup.size = (uint32_t)relocation->size;
    add(object, relocation->place, fixup);
}

static void note_descriptor(const struct elf_object *object, void **place)
{
    descriptor_catch_up = catch_up;
    being_noted->asks_for_thread_locals = true;
    add(object, place, (struct fixup){.value = (uintptr_t)checking_descriptor_function});
    add(object, place + 1, (struct fixup){.value = (uintptr_t)place});
}

static void note_words(const struct elf_object *object, const struct relocation *relocation)
{
    if (relocation->type == CPU_TLSDESC && !executable_has(being_noted->executable, object)) {
        note_descriptor(object, relocation->place);
        return;
    }
    for (size_t word = 0; word < relocation->size / sizeof(void *); word++)
        add(object, relocation->place + word, pointing_to(word_at(relocation->place + word)));
}

/* It binds an object in the scope of the first executable to need it; a plugin, in all of them. */
static const struct elf_object *loaders_definer(const struct elf_object *object,
                                                const struct relocation *relocation)
{
    const struct executable *first = executable_with(object);
    if (first)
        return find_in(first, object, relocation).object;
    const struct elf_object *definer = NULL;
    FOR_EACH_EXECUTABLE(executable)
        definer = definer ? definer : find_in(executable, object, relocation).object;
    return definer;
}

static void note_thread_local(const struct elf_object *object, const struct relocation *relocation)
{
    struct definition found = {object, NULL};
    if (relocation->symbol)
        found = find_in(being_noted->executable, object, relocation);
    const struct elf_object *chosen =
        relocation->symbol ? loaders_definer(object, relocation) : object;
    if (!found.object && chosen && relocation->symbol->st_shndx != SHN_UNDEF)
        found = (struct definition){object, relocation->symbol};
    const struct elf_object *definer = found.object;
    bool is_fixed = definer && definer->thread_local_offset;
    if (!definer || (definer == chosen && !is_fixed)) {
        note_words(object, relocation);
        return;
    }
    uintptr_t offset = (found.symbol ? found.symbol->st_value : 0) + relocation->addend;
    void **place = relocation->place;
    if (relocation->type == CPU_DTPMOD)
        offset = definer->loaded.dlpi_tls_modid;
    else if (relocation->type != CPU_DTPOFF && is_fixed)
        offset += (uintptr_t)definer->thread_local_offset;
    else if (relocation->type != CPU_DTPOFF)
        job_refuse("%s uses the thread-local variable %s, which the job's executables have from "
                   "different libraries; give it one home, or different names",
                   object_name(object), relocation->name);
    if (relocation->type == CPU_TLSDESC)
        add(object, place++, (struct fixup){.value = (uintptr_t)fixed_descriptor_function});
    add(object, place, (struct fixup){.value = offset});
}

static bool is_thread_local(const struct relocation *relocation)
{
    size_t type = relocation->type;
    return type == CPU_DTPMOD || type == CPU_DTPOFF || type == CPU_TPOFF || type == CPU_TLSDESC;
}

static void note_relative(const struct elf_object *object, const struct relocation *relocation)
{
    void *method =
        object == libc_object ? fixups_binder->replace_pointer(word_at(relocation->place)) : NULL;
    add(object, relocation->place,
        method ? (struct fixup){.value = (uintptr_t)method}
               : (struct fixup){.kind = relocation->is_packed ? FIX_PACKED : FIX_WORD,
                                .value = relocation->addend,
                                .target = object});
}

/* libc's resolvers pick string functions, which are shared. One that picks nothing is there for its
 * effect, such as setting the thresholds of memcpy. */
static void note_resolved(const struct elf_object *object, const struct relocation *relocation)
{
    uintptr_t picked = (uintptr_t)word_at(relocation->place);
    add(object, relocation->place,
        picked
            ? (struct fixup){.value = picked}
            : (struct fixup){.kind = FIX_RESOLVER, .value = relocation->addend, .target = object});
}

static void note_relocation(const struct elf_object *object, const struct relocation *relocation)
{
    if (relocation->kind == RELOCATION_RELATIVE) {
        note_relative(object, relocation);
    } else if (relocation->kind == RELOCATION_COPY) {
        note_variable(object, relocation);
    } else if (relocation->kind == RELOCATION_RESOLVED && object == libc_object) {
        note_resolved(object, relocation);
    } else if (relocation->symbol && !is_thread_local(relocation)) {
        note_symbol(object, relocation);
    } else if (is_thread_local(relocation) && has_several_executables()) {
        note_thread_local(object, relocation);
    } else {
        note_words(object, relocation);
    }
}

void fixups_note(const struct elf_object *object, const struct executable *executable,
                 void *first_scope, void *second_scope)
{
    static const UT_icd fixup_type = {.sz = sizeof(struct fixup)};
    static const UT_icd symbol_type = {.sz = sizeof(struct loose_symbol)};
    struct fixups *fixups = allocate(1, sizeof *fixups);
    utarray_init(&fixups->words, &fixup_type);
    utarray_init(&fixups->thread_locals, &fixup_type);
    utarray_init(&fixups->loose_symbols, &symbol_type);
    fixups->executable = executable;
    fixups->scopes[0] = first_scope;
    fixups->scopes[1] = second_scope;
    fixups->is_resident = object_value(object, DT_FLAGS_1) & DF_1_NODELETE;
    object->copies->fixups[executable->number] = being_noted = fixups;
    object_visit_relocations(object, note_relocation);
}

void fixups_free(const struct elf_object *object)
{
    FOR_EACH_EXECUTABLE(executable) {
        struct fixups *fixups = object->copies->fixups[executable->number];
        if (!fixups)
            continue;
        utarray_done(&fixups->words);
        utarray_done(&fixups->loose_symbols);
    }
}

static struct fixups *fixups_for(const struct elf_object *object, int pe)
{
    return object->copies->fixups[job.pes[pe].executable];
}

static uintptr_t value_for(const struct fixup *fixup, int pe)
{
    return fixup->value + (fixup->target ? (uintptr_t)copy_base(fixup->target, pe) : 0);
}

static void apply(const struct fixup *fixup, char *base, int pe)
{
    uintptr_t value = value_for(fixup, pe);
    if (fixup->kind == FIX_PACKED)
        value += (uintptr_t)word_at(base + fixup->place);
    if (fixup->kind == FIX_VARIABLE)
        memmove(base + fixup->place, (void *)value, fixup->size);
    else if (fixup->kind != FIX_RESOLVER)
        memcpy(base + fixup->place, &value, sizeof value);
}

void fixups_apply(const struct elf_object *object, int pe)
{
    const UT_array *words = &fixups_for(object, pe)->words;
    const struct fixup *first = utarray_front(words);
    char *base = copy_base(object, pe);
    bool is_original = base == object->base;
    if (is_original)
        object_unprotect(object);
    else
        mapping_clear_tail(object, base);
    for (size_t index = 0; index < utarray_len(words); index++)
        if (!is_original || first[index].kind != FIX_PACKED)
            apply(&first[index], base, pe);
    for (size_t index = 0; object == libc_object && index < utarray_len(words); index++)
        if (first[index].kind == FIX_RESOLVER)
            ((void (*)(void))value_for(&first[index], pe))();
    if (is_original)
        object_protect(object);
}

/* A word that is no longer the template's was patched before, or has been set since. */
static void apply_to_block(const struct elf_object *object, int pe, char *block)
{
    const UT_array *list = &fixups_for(object, pe)->thread_locals;
    const struct fixup *first = utarray_front(list);
    for (size_t index = 0; index < utarray_len(list); index++) {
        char *place = block + first[index].place - object_segment(object, PT_TLS)->p_vaddr;
        uintptr_t value = value_for(&first[index], pe);
        if (word_at(place) == word_at(object->base + first[index].place))
            memcpy(place, &value, sizeof value);
    }
}

/* As the loader does, since code reaches these without asking. */
static void begin_static_thread_locals(const struct elf_object *object, bool is_again)
{
    ptrdiff_t offset = (char *)thread_local_address(object, 0) - (char *)__builtin_thread_pointer();
    copies_hold();
    for (const struct task *task = own_state()->tasks; task; task = task->next) {
        char *pointer = task->thread_pointer;
        if (!pointer || (is_in_child() && task != own_task()))
            continue;
        if (is_again)
            thread_locals_renew(object, pointer + offset);
        apply_to_block(object, this_pe->number, pointer + offset);
    }
    copies_let_go();
}

void fixups_begin_thread_locals(const struct elf_object *object, bool is_again)
{
    struct fixups *fixups = fixups_for(object, this_pe->number);
    if (!object->loaded.dlpi_tls_modid || (!is_again && !utarray_len(&fixups->thread_locals)))
        return;
    if (thread_locals_are_static(object)) {
        begin_static_thread_locals(object, is_again);
    } else if (is_again && !fixups->asks_for_thread_locals) {
        /* A thread that does not ask would catch up only after it has used them. */
        thread_locals_renew(object, thread_local_address(object, 0));
    } else if (is_again) {
        if (!fixups->reopened)
            fixups->reopened = allocate((size_t)job.npes, sizeof *fixups->reopened);
        /* In this order, so that a thread which has seen the count has seen the library's too. */
        fixups->reopened[this_pe->number] = reopenings + 1;
        reopenings++;
    }
}

void fixups_apply_thread_locals(int pe)
{
    image_changes_applied = image_changes;
    unsigned earlier = reopenings_applied;
    reopenings_applied = reopenings;
    copies_hold();
    FOR_EACH_OBJECT(object) {
        if (!object_is_in_pe(object, pe))
            continue;
        const struct fixups *fixups = fixups_for(object, pe);
        const _Atomic unsigned *reopened = fixups->reopened;
        if (reopened && reopened[pe] > earlier)
            thread_locals_renew(object, thread_local_address(object, 0));
        if (utarray_len(&fixups->thread_locals))
            apply_to_block(object, pe, thread_local_address(object, 0));
    }
    copies_let_go();
}

const struct loose_symbol *fixups_loose_symbols(const struct elf_object *object, size_t *count)
{
    *count = utarray_len(&fixups_for(object, this_pe->number)->loose_symbols);
    return utarray_front(&fixups_for(object, this_pe->number)->loose_symbols);
}

bool fixups_show_resident(const struct elf_object *object)
{
    return fixups_for(object, this_pe->number)->is_resident;
}
