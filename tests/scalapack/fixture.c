/* Distributes guarded arrays over a BLACS grid, and calls the drop-in or the stock routine on them.
 */
#include "fixture.h"

#include "../../src/preload/preload.h"

#include <dlfcn.h>

enum { GUARD_BYTE = 0xff, GUARD_BYTES = 64 };

int pick(int count)
{
    return (int)draw(count);
}

const char *pick_letter(const char *letters)
{
    char *text = scratch(2, 1);
    *text = letters[pick((int)strlen(letters))];
    *text = (char)(pick(2) ? *text : *text - 'A' + 'a');
    return text;
}

struct placement anywhere(const struct setting *s)
{
    struct placement p = {0};
    for (int side = 0; side < 2; side++) {
        p.block[side] = pick(8) ? 1 + pick(6) : 64;
        p.source[side] = s->plain ? 0 : pick(s->grid.shape[side]);
        p.first[side] = s->plain ? 0 : pick(9);
        p.margin[side] = s->plain ? 0 : pick(4);
    }
    return p;
}

struct placement on_a_corner(const struct setting *s)
{
    struct placement p = anywhere(s);
    p.block[1] = p.block[0];
    for (int side = 0; side < 2; side++)
        p.first[side] = p.first[side] % 3 * p.block[0];
    return p;
}

struct placement beside(const struct setting *s, struct placement a)
{
    struct placement p = anywhere(s);
    const int later = s->plain ? 0 : pick(2), rows = s->grid.shape[0];
    p.block[0] = a.block[0];
    p.first[0] = a.first[0] + later * a.block[0];
    p.source[0] = (a.source[0] + rows - later) % rows;
    return p;
}

/* The row or column of the whole array that a local one is. */
static int global_index(const struct spread *x, int side, int local)
{
    const struct blacs_grid *grid = &x->setting->grid;
    const int block = x->descriptor[MB + side], count = grid->shape[side];
    const int distance = (grid->own[side] + count - x->descriptor[RSRC + side]) % count;
    return (local / block * count + distance) * block + local % block;
}

static int local_count(const struct spread *x, int side)
{
    int count = 0;
    while (global_index(x, side, count) < x->descriptor[ROWS + side])
        count++;
    return count;
}

static size_t local_bytes(const struct spread *x)
{
    return (size_t)x->descriptor[LLD] * (size_t)x->columns * entry_bytes(x->setting->type);
}

/* The entry of `w` that the local array's entry k stands for, or NULL. */
static value *counterpart(const struct spread *x, struct whole w, int k)
{
    const int i = global_index(x, 0, k % x->descriptor[LLD]) - (x->i - 1),
              j = global_index(x, 1, k / x->descriptor[LLD]) - (x->j - 1);
    return i >= 0 && i < x->m && j >= 0 && j < x->n ? &AT(w, i, j) : NULL;
}

static void set_entry(hoist_type type, void *array, int64_t k, value number)
{
    set_real(type, array, is_complex(type) ? 2 * k : k, creal(number));
    if (is_complex(type))
        set_real(type, array, 2 * k + 1, cimag(number));
}

value get_entry(hoist_type type, const void *array, int64_t k)
{
    if (!is_complex(type))
        return get_real(type, array, k);
    return get_real(type, array, 2 * k) + I * get_real(type, array, 2 * k + 1);
}

struct spread *spread_out(const struct setting *s, struct whole w, struct placement p)
{
    struct spread *x = scratch(1, sizeof *x);
    const int m = (int)w.m, n = (int)w.n;
    *x = (struct spread){s,
                         {1, s->grid.context, p.first[0] + m + p.margin[0],
                          p.first[1] + n + p.margin[1], p.block[0], p.block[1], p.source[0],
                          p.source[1]},
                         p.first[0] + 1,
                         p.first[1] + 1,
                         m,
                         .n = n};
    x->descriptor[LLD] = local_count(x, 0) + 1 + s->grid.own[1];
    x->columns = local_count(x, 1);
    x->local = guarded((int64_t)local_bytes(x), 1);
    for (int k = 0; k < x->descriptor[LLD] * x->columns; k++) {
        const value *entry = counterpart(x, w, k);
        if (entry)
            set_entry(s->type, x->local, k, *entry);
    }
    x->original = scratch((int64_t)local_bytes(x) + 1, 1);
    keep(x);
    return x;
}

static bool is_guard(const void *memory, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)memory)[i] != GUARD_BYTE)
            return false;
    return true;
}

struct whole gather(const struct spread *x)
{
    const struct whole w = whole_zero(x->m, x->n);
    const size_t bytes = entry_bytes(x->setting->type);
    for (int k = 0; k < x->descriptor[LLD] * x->columns; k++) {
        value *entry = counterpart(x, w, k);
        if (entry)
            *entry = get_entry(x->setting->type, x->local, k);
        else
            CHECK(is_guard((const char *)x->local + (size_t)k * bytes, bytes));
    }
    MPI_Allreduce(MPI_IN_PLACE, w.at, 2 * x->m * x->n, MPI_DOUBLE, MPI_SUM, x->setting->grid.comm);
    return w;
}

bool is_untouched(const struct spread *x)
{
    return memcmp(x->local, x->original, local_bytes(x)) == 0;
}

void keep(const struct spread *x)
{
    memcpy(x->original, x->local, local_bytes(x));
}

void restore(const struct spread *x)
{
    memcpy(x->local, x->original, local_bytes(x));
}

void overwrite(const struct spread *x, int top, int bottom, int left, int right, value entry)
{
    const struct whole marks = whole_zero(x->m, x->n);
    for (int64_t j = left; j < right; j++)
        for (int64_t i = top; i < bottom; i++)
            AT(marks, i, j) = 1;
    for (int k = 0; k < x->descriptor[LLD] * x->columns; k++) {
        const value *mark = counterpart(x, marks, k);
        if (mark && *mark != 0)
            set_entry(x->setting->type, x->local, k, entry);
    }
}

int *integer(int number)
{
    int *place = scratch(1, sizeof *place);
    *place = number;
    return place;
}

void *scalar(hoist_type type, value number)
{
    void *place = scratch(1, sizeof number);
    set_entry(type, place, 0, number);
    return place;
}

static struct guard {
    const char *bytes;
    const struct guard *older;
} const *guards;

void *guarded(int64_t count, size_t size)
{
    const size_t bytes = (size_t)count * size;
    char *memory = scratch((int64_t)bytes + GUARD_BYTES, 1);
    struct guard *guard = scratch(1, sizeof *guard);
    *guard = (struct guard){memory + bytes, guards};
    guards = guard;
    return memset(memory, GUARD_BYTE, bytes + GUARD_BYTES);
}

void end_trial(void)
{
    guards = NULL;
    free_scratch();
}

static struct {
    int count, served;
    char what[16];
} notes;

/* The drop-in tells this function of every call, as it tells `hoist run`. */
void hoist_run_record(const struct run_call *call)
{
    notes.count++;
    notes.served = call->served;
    snprintf(notes.what, sizeof notes.what, "%s_", call->routine);
}

static any_function find(void *library, const char *symbol)
{
    any_function function;
    const void *address = dlsym(library, symbol);
    CHECK(address);
    memcpy(&function, &address, sizeof function);
    return function;
}

static void *stock_library(void)
{
    static void *library;
    Dl_info file;
    if (!library && dladdr(dlsym(RTLD_DEFAULT, "pdlapiv_"), &file))
        library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    CHECK(library);
    return library;
}

any_function stock_function(hoist_type type, const char *stem)
{
    char symbol[16];
    snprintf(symbol, sizeof symbol, "p%c%s_", "sdcz"[type], stem);
    return find(stock_library(), symbol);
}

static int call_in(void *library, const struct invocation *call)
{
    int info = call->routine <= TRSM ? 0 : INT32_MIN;
    struct invocation whole = *call;
    whole.info = call->routine <= TRSM ? NULL : &info;
    call_function(find(library, call_symbol(call)), &whole);
    return info;
}

int invoke_stock(const struct invocation *call)
{
    return call_in(stock_library(), call);
}

int attempt(const struct invocation *call, bool *served)
{
    notes.count = 0;
    const int info = call_in(RTLD_DEFAULT, call);
    /* What a routine calls after it was passed on is not the program's call. */
    CHECK(notes.count == 1 && strcmp(notes.what, call_symbol(call)) == 0);
    *served = notes.served;
    for (const struct guard *guard = guards; *served && guard; guard = guard->older)
        CHECK(is_guard(guard->bytes, GUARD_BYTES));
    return info;
}

int invoke(const struct invocation *call, bool served)
{
    bool taken;
    const int info = attempt(call, &taken);
    if (taken != served)
        fail_check(__FILE__, __LINE__, "%s was %s, with INFO %d", call_symbol(call),
                   taken ? "served" : "passed on", info);
    return info;
}

void add_workspace(struct invocation *call)
{
    const hoist_type type = call->type;
    const bool reals = is_complex(type) && call->routine >= SYEV,
               integers = call->routine == GETRI || call->routine > SYEV;
    call->work = scratch(3, sizeof(value));
    call->lwork = integer(-1);
    const bool uncounted_reals = is_complex(type) && call->routine == GESVD;
    call->rwork = reals || uncounted_reals ? scratch(3, sizeof(double)) : NULL;
    call->lrwork = reals ? call->lwork : NULL;
    call->iwork = integers ? scratch(3, sizeof(int)) : NULL;
    call->liwork = integers ? call->lwork : NULL;
    CHECK(invoke(call, false) == 0);
    call->lwork = integer((int)get_real(type, call->work, 0));
    /* The first entry is written even on a rank that needs none. */
    call->work = guarded(larger(*call->lwork, 1), entry_bytes(type));
    if (reals) {
        call->lrwork = integer((int)get_real(type, call->rwork, 0));
        call->rwork = guarded(*call->lrwork, entry_bytes(type) / 2);
    }
    if (uncounted_reals)
        call->rwork = guarded((int64_t)get_real(type, call->rwork, 0), entry_bytes(type) / 2);
    if (integers) {
        call->liwork = integer(call->iwork[0]);
        call->iwork = guarded(*call->liwork, sizeof(int));
    }
}
