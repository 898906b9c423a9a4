/* A bad argument fails a batched call, which writes nothing and leaves the queue usable. */
#include "suites.h"

/* Makes the call with one field of a fresh copy of the arguments changed. */
#define REFUSED_WITH(change)                                                                       \
    do {                                                                                           \
        struct problem p = *laid->problem;                                                         \
        struct arguments arguments = laid->arguments;                                              \
        hoist_batch batch = *arguments.batches[operand];                                           \
        arguments.batches[operand] = &batch;                                                       \
        change;                                                                                    \
        describe("%s %s: %s, in operand %c of kind %d in memory %d", routine_names[p.routine],     \
                 type_names[laid->problem->type], #change, "ABC"[operand], batch.kind,             \
                 batch.memory);                                                                    \
        FAILS(issue(queue, &p, &arguments), HOIST_ERROR_ARGUMENT, "");                             \
    } while (0)

static void spoil_batch(hoist_queue *queue, const struct laid *laid, int operand)
{
    const hoist_batch_kind kind = laid->operands[operand].batch.kind;
    if (laid->problem->routine != PENCIL || operand == A)
        REFUSED_WITH(arguments.batches[operand] = NULL);
    REFUSED_WITH(batch.size = 0);
    REFUSED_WITH(batch.kind = (hoist_batch_kind)KINDS);
    REFUSED_WITH(batch.type = (hoist_type)SCALAR_TYPES);
    REFUSED_WITH(batch.memory = 2);
    REFUSED_WITH(batch.count = -1);
    REFUSED_WITH(batch.rows = -1);
    REFUSED_WITH(batch.columns = -1);
    REFUSED_WITH((batch.leading = batch.rows - 1, batch.member_leading = NULL));
    if (kind == HOIST_POINTERS) {
        REFUSED_WITH(batch.pointers = NULL);
        return;
    }
    REFUSED_WITH(batch.data = NULL);
    REFUSED_WITH(batch.stride = -1);
    REFUSED_WITH(batch.stride = INT64_MAX / 2);
    REFUSED_WITH(batch.leading = INT64_MAX / 2);
    if (kind == HOIST_INTERLEAVED)
        REFUSED_WITH(batch.stride = batch.count - 1);
    else if (is_written(laid->problem->routine, operand))
        REFUSED_WITH(batch.stride = 0);
}

static void spoil_agreement(hoist_queue *queue, const struct laid *laid, int operand)
{
    const enum routine routine = laid->problem->routine;
    if (is_in(routine, WITH_B)) {
        REFUSED_WITH(batch.count--);
        REFUSED_WITH(batch.type ^= 1);
        REFUSED_WITH(batch.memory ^= 1);
    }
    if (laid->operands[operand].batch.kind != HOIST_POINTERS && routine != LU && routine != QR)
        REFUSED_WITH(batch.rows--);
}

static void spoil_others(hoist_queue *queue, const struct laid *laid)
{
    const enum routine routine = laid->problem->routine;
    const int operand = A;
    FAILS(issue(NULL, laid->problem, &laid->arguments), HOIST_ERROR_ARGUMENT, "queue");
    if (routine != MULTIPLY || laid->operands[A].batch.kind == HOIST_POINTERS)
        REFUSED_WITH(arguments.info = NULL);
    if (is_in(routine, WITH_LIST))
        REFUSED_WITH(arguments.list = NULL);
    if (is_in(routine, HERMITIAN))
        REFUSED_WITH(p.triangle = 2);
    if (is_in(routine, EIGENPROBLEMS))
        REFUSED_WITH(p.job = 2);
    if (routine == PENCIL)
        REFUSED_WITH(p.pencil = 3);
    if (routine == LU_SOLVE || routine == MULTIPLY)
        REFUSED_WITH(p.op_a = 3);
    if (routine == MULTIPLY) {
        REFUSED_WITH(p.op_b = 3);
        REFUSED_WITH(arguments.alpha = NULL);
        REFUSED_WITH(arguments.beta = NULL);
    }
}

static struct problem plain_problem(enum routine routine, hoist_type type)
{
    struct problem p = problem_new(routine, type, 0, 4);
    p.alpha = 1;
    problem_fill(&p, (struct shape){5, 4, 3});
    return p;
}

static void bad_batch_arguments(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const struct problem p = plain_problem(routine, type);
    for (int way = 0; way < 2 * KINDS; way++) {
        const struct placement placement = placed(way / KINDS ? ON_DEVICE : ON_HOST, way % KINDS);
        struct laid *laid = lay(queue, &p, placement);
        for (int operand = 0; operand < operand_count(routine); operand++) {
            spoil_batch(queue, laid, operand);
            spoil_agreement(queue, laid, operand);
        }
        spoil_others(queue, laid);
        collect_nothing(laid);
        solve(queue, &p, placement);
    }
}

/* Only in checking mode can the host back end tell its two memories apart. */
static void pass_wrong_memory(enum routine routine, hoist_type type, enum place claimed,
                              enum place actual)
{
    hoist_queue *queue = open_queue("check=1");
    const struct problem problem = plain_problem(routine, type);
    struct laid *laid = lay(queue, &problem, placed(claimed, HOIST_STRIDED)),
                *other = lay(queue, &problem, placed(actual, HOIST_STRIDED));
    for (int operand = 0; operand < operand_count(routine); operand++) {
        REFUSED_WITH(batch.data = other->arguments.batches[operand]->data);
        REFUSED_WITH(arguments.info = other->arguments.info);
        if (is_in(routine, WITH_LIST))
            REFUSED_WITH(arguments.list = other->arguments.list);
    }
    collect_nothing(laid);
    collect_nothing(other);
    solve(queue, &problem, placed(claimed, HOIST_STRIDED));
    OK(hoist_queue_destroy(queue));
}

static void host_arrays_passed_as_device(hoist_queue *queue, enum routine routine, hoist_type type)
{
    (void)queue;
    pass_wrong_memory(routine, type, ON_DEVICE, ON_HOST);
}

static void device_arrays_passed_as_host(hoist_queue *queue, enum routine routine, hoist_type type)
{
    (void)queue;
    pass_wrong_memory(routine, type, ON_HOST, ON_DEVICE);
}

const struct queue_test misuse_tests[] = {EACH(bad_batch_arguments, ALL),
                                          EACH(host_arrays_passed_as_device, ALL),
                                          EACH(device_arrays_passed_as_host, ALL),
                                          {0}};
