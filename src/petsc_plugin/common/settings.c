/* Reads -hoist_ options into Hoist's own option strings, and refuses those that nothing would read.
 */
#include "common/settings.h"

#include "common/run_link.h"

#include <petsc/private/petscimpl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define STEM "hoist_"
#define SPACES " \t\n\v\f\r"

enum { TEXT_SIZE = 1024 };

/* The PETSc option that takes the place of one of Hoist's, or NULL. */
static const char *petsc_equivalent(const char *name)
{
    static const char *const pairs[][2] = {
        {"rtol", "ksp_rtol"},      {"atol", "ksp_atol"},
        {"dtol", "ksp_divtol"},    {"max_iterations", "ksp_max_it"},
        {"norm", "ksp_norm_type"}, {"guess", "ksp_initial_guess_nonzero"},
    };
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(pairs); i++)
        if (strcmp(name, pairs[i][0]) == 0)
            return pairs[i][1];
    return NULL;
}

static PetscErrorCode describe(int index, hoist_option *option)
{
    PetscFunctionBegin;
    *option = (hoist_option){.size = sizeof *option};
    PetscCall(check_status(PETSC_COMM_SELF, hoist_option_describe(index, option)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist's own parser judges the name and the value; the error adds the option as it was typed. */
static PetscErrorCode check_word(MPI_Comm comm, const char *prefix, const char *name,
                                 const char *value)
{
    char word[2 * TEXT_SIZE];

    PetscFunctionBegin;
    PetscCheck(*value && strlen(value) < TEXT_SIZE - 1 && !strpbrk(value, SPACES), comm,
               PETSC_ERR_ARG_WRONG,
               "-%s" STEM "%s needs one value, without spaces and shorter than %d characters",
               prefix, name, TEXT_SIZE - 1);
    snprintf(word, sizeof word, "%s=%s", name, value);
    PetscCheck(hoist_options_check(word) == HOIST_OK, comm, PETSC_ERR_ARG_WRONG,
               "-%s" STEM "%s: %s", prefix, name, hoist_error_message());
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A switch takes PETSc's spellings, such as `true` or no value at all. */
static PetscErrorCode read_option(const hoist_option *option, option_items PetscOptionsObject,
                                  char **stored)
{
    const char *current = *stored ? *stored : option->default_value;
    char flag[TEXT_SIZE], help[TEXT_SIZE], value[TEXT_SIZE] = "";
    PetscBool given = PETSC_FALSE;

    PetscFunctionBegin;
    snprintf(flag, sizeof flag, "-" STEM "%s", option->name);
    if (strcmp(option->values, "0|1") == 0) {
        PetscBool on = strcmp(current, "1") == 0 ? PETSC_TRUE : PETSC_FALSE;
        PetscCall(PetscOptionsBool(flag, option->help, "Hoist", on, &on, &given));
        value[0] = on ? '1' : '0';
    } else {
        snprintf(help, sizeof help, "%s: %s", option->help, option->values);
        PetscCall(PetscOptionsString(flag, help, "Hoist", current, value, sizeof value, &given));
    }
    if (given) {
        const char *prefix = PetscOptionsObject->prefix ? PetscOptionsObject->prefix : "";
        PetscCall(check_word(PetscOptionsObject->comm, prefix, option->name, value));
        PetscCall(PetscFree(*stored));
        PetscCall(PetscStrallocpy(value, stored));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode append_word(char **words, const char *name, const char *value)
{
    const char *before = *words ? *words : "";
    const size_t size = strlen(before) + strlen(name) + strlen(value) + sizeof "= ";
    char *longer;

    PetscFunctionBegin;
    PetscCall(PetscMalloc1(size, &longer));
    snprintf(longer, size, "%s%s=%s ", before, name, value);
    PetscCall(PetscFree(*words));
    *words = longer;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode settings_read(struct settings *settings, hoist_option_scope scope,
                             option_items PetscOptionsObject)
{
    const int count = hoist_option_count();

    PetscFunctionBegin;
    if (!settings->values)
        PetscCall(PetscCalloc1(count, &settings->values));
    PetscCall(PetscFree(settings->words));
    for (int i = 0; i < count; i++) {
        hoist_option option;
        PetscCall(describe(i, &option));
        if (option.scope != scope || petsc_equivalent(option.name))
            continue;
        PetscCall(read_option(&option, PetscOptionsObject, &settings->values[i]));
        if (settings->values[i])
            PetscCall(append_word(&settings->words, option.name, settings->values[i]));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *last_value(const char *words, const char *name)
{
    const size_t length = strlen(name);
    const char *value = NULL;
    for (const char *word = words; word && *word; word += strspn(word, SPACES)) {
        if (strncmp(word, name, length) == 0 && word[length] == '=')
            value = word + length + 1;
        word += strcspn(word, SPACES);
    }
    return value;
}

const char *settings_find(const struct settings *settings, const char *name)
{
    const char *value = last_value(settings->words, name);
    return value ? value : last_value(getenv("HOIST_OPTIONS"), name);
}

PetscErrorCode settings_clear(struct settings *settings)
{
    PetscFunctionBegin;
    for (int i = 0; settings->values && i < hoist_option_count(); i++)
        PetscCall(PetscFree(settings->values[i]));
    PetscCall(PetscFree(settings->values));
    PetscCall(PetscFree(settings->words));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Accepts a name that some object with this prefix can read. PETSc ignores the case of names. */
static PetscErrorCode check_name(MPI_Comm comm, const char *prefix, const char *name)
{
    PetscFunctionBegin;
    for (int i = 0; i < hoist_option_count(); i++) {
        hoist_option option;
        PetscCall(describe(i, &option));
        if (strcasecmp(name, option.name) != 0)
            continue;
        const char *equivalent = petsc_equivalent(option.name);
        PetscCheck(!equivalent, comm, PETSC_ERR_ARG_WRONG,
                   "-%s" STEM "%s: Hoist takes this from the KSP; use -%s%s", prefix, name, prefix,
                   equivalent);
        PetscCheck(strcmp(option.name, "offload_min") != 0 || run_has_take(), comm,
                   PETSC_ERR_ARG_WRONG,
                   "-%s" STEM "%s: this is for hoist run --take; the ScaLAPACK drop-in reads it "
                   "from HOIST_OPTIONS",
                   prefix, name);
        PetscCheck(!*prefix || option.scope != HOIST_SCOPE_CONTEXT, comm, PETSC_ERR_ARG_WRONG,
                   "-%s" STEM "%s: this option holds for the whole program; use -" STEM "%s",
                   prefix, name, name);
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(check_word(comm, prefix, name, "0"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* What follows the prefix in a key, or NULL. As in PETSc, the key may leave out the prefix's
 * numbers: mg_levels_ stands for mg_levels_2_. */
static const char *after_prefix(const char *key, const char *prefix)
{
    while (*prefix) {
        const size_t letters = strcspn(prefix, "_"), length = letters + (prefix[letters] != '\0');
        if (strncasecmp(key, prefix, length) == 0)
            key += length;
        else if (strspn(prefix, "0123456789") != letters)
            return NULL;
        prefix += length;
    }
    return key;
}

/* Programs may choose "hoist_" as the prefix of a solver of their own, so keys that go on as
 * PETSc's or SLEPc's solver options are not Hoist's. */
static bool is_foreign(const char *name)
{
    static const char *const objects[] = {"eps_", "st_", "bv_", "ds_", "rg_"};
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(objects); i++)
        if (strncmp(name, objects[i], strlen(objects[i])) == 0)
            return true;
    return strstr(name, "ksp_") || strstr(name, "pc_") || strstr(name, STEM);
}

static PetscErrorCode check_key(MPI_Comm comm, const char *key, const char *prefix)
{
    const char *rest = after_prefix(key, prefix);
    char typed_prefix[TEXT_SIZE];

    PetscFunctionBegin;
    if (!rest || strncasecmp(rest, STEM, strlen(STEM)) != 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    const char *name = rest + strlen(STEM);
    snprintf(typed_prefix, sizeof typed_prefix, "%.*s", (int)(rest - key), key);
    if (!is_foreign(name))
        PetscCall(check_name(comm, typed_prefix, name));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode settings_reject_unknown(PetscObject object)
{
    PetscErrorCode error = PETSC_SUCCESS;
    PetscInt count;
    char **keys, **values;

    PetscFunctionBegin;
    PetscCall(PetscOptionsLeftGet(object->options, &count, &keys, &values));
    for (PetscInt i = 0; i < count && !error; i++) {
        error = check_key(comm_of(object), keys[i], "");
        if (!error && object->prefix)
            error = check_key(comm_of(object), keys[i], object->prefix);
    }
    PetscCall(PetscOptionsLeftRestore(object->options, &count, &keys, &values));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}
