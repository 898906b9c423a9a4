/* The exported solvers: ELPA's C functions, and the methods of its Fortran class under gfortran's
 * names. The class's table of methods is filled by the dynamic linker, and so points here.
 *
 * Each argument travels in an integer register, so passing on seven words serves all of them. */
#include "offer.h"

typedef void elpa_function(void *, void *, void *, void *, void *, void *, void *);

enum language { C, FORTRAN };

/* The arguments are (self, a, [b,] ev, [q,] [is_already_decomposed,] error). In Fortran `self`
 * points to a pair of the object and its table, and the flag is passed by reference. */
static void enter(struct elpa_entry *entry, enum language language, bool generalized, bool vectors,
                  void *const words[7])
{
    void *const *word = words;
    struct elpa_call call = {.entry = entry};
    call.handle = language == C ? *word++ : *(void **)*word++;
    call.a = *word++;
    call.b = generalized ? *word++ : NULL;
    call.ev = *word++;
    call.q = vectors ? *word++ : NULL;
    if (generalized)
        call.is_already_decomposed = language == C ? (int)(intptr_t)*word++ : *(const int *)*word++;
    call.error = *word;
    struct elpa_attempt attempt;
    elpa_function *const real = (elpa_function *)elpa_offer(&call, &attempt);
    if (!real)
        return;
    real(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
    elpa_passed_on(&call, &attempt);
}

#define ENTRY(symbol, name, TYPE, language, generalized, vectors)                                  \
    HOIST_API elpa_function symbol;                                                                \
    void symbol(void *self, void *a, void *third, void *fourth, void *fifth, void *sixth,          \
                void *seventh)                                                                     \
    {                                                                                              \
        static struct elpa_entry entry = {#symbol, #name, .type = (TYPE)};                         \
        enter(&entry, language, generalized, vectors,                                              \
              (void *[]){self, a, third, fourth, fifth, sixth, seventh});                          \
    }

#define LANGUAGES(name, infix, suffix, TYPE, ...)                                                  \
    ENTRY(name##infix##suffix, name##suffix, TYPE, C, __VA_ARGS__)                                 \
    ENTRY(__elpa_impl_MOD_##name##infix##suffix, name##suffix, TYPE, FORTRAN, __VA_ARGS__)

#define EVERY_TYPE(name, infix, ...)                                                               \
    LANGUAGES(name, infix, _f, HOIST_F32, __VA_ARGS__)                                             \
    LANGUAGES(name, infix, _d, HOIST_F64, __VA_ARGS__)                                             \
    LANGUAGES(name, infix, _fc, HOIST_C32, __VA_ARGS__)                                            \
    LANGUAGES(name, infix, _dc, HOIST_C64, __VA_ARGS__)

#define STANDARD(infix)                                                                            \
    EVERY_TYPE(elpa_eigenvalues, infix, false, false)                                              \
    EVERY_TYPE(elpa_eigenvectors, infix, false, true)

#define GENERALIZED(infix)                                                                         \
    EVERY_TYPE(elpa_generalized_eigenvalues, infix, true, false)                                   \
    EVERY_TYPE(elpa_generalized_eigenvectors, infix, true, true)

/* ELPA has renamed its solvers for arrays on the host, and kept their arguments. */
STANDARD()
STANDARD(_all_host_arrays)
STANDARD(_a_h_a)
GENERALIZED()
GENERALIZED(_a_h_a)
