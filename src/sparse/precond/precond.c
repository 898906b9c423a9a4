/* What all preconditioners share in their set-up. */
#include "sparse/precond/precond.h"

struct linear_operator *precond_create(const struct precond_input *input,
                                       const struct precond_config *config,
                                       struct precond_report *report)
{
    struct owners *owners = input->matrix->op.range.owners;
    report->zero_row = -1;
    report->zero_is_pivot = false;
    if (config->type->check)
        config->type->check(input, report);
    if (owners_reduce(owners, report->zero_row, MPI_MAX) >= 0 || !owners_agree(owners))
        return NULL;
    return config->type->create(input, config, report);
}

struct linear_operator *precond_create_inner(const struct precond_input *outer,
                                             struct sparse_matrix *matrix,
                                             const struct precond_config *config)
{
    matrix = sparse_pack(sparse_retain(matrix));
    if (!matrix)
        return NULL;
    struct owners *owners = matrix->op.range.owners;
    const struct precond_input input = {matrix, matrix, sparse_find_properties(matrix),
                                        outer->spread, .block_size = 1};
    hoist_preconditioner_info levels = {0};
    struct precond_report report = {.info = &levels};
    struct linear_operator *op = precond_create(&input, config, &report);
    if (report.zero_row >= 0)
        fault_set_verbatim(
            owners->fault, HOIST_ERROR_ZERO_PIVOT,
            "an inner solver met a zero pivot in row %lld of its matrix of order %lld",
            (long long)matrix->op.range.first + report.zero_row,
            (long long)sparse_global_rows(matrix));
    sparse_release(matrix);
    return owners_agree(owners) ? op : operator_finish(op);
}

struct linear_operator *precond_create_for(const struct precond_input *input,
                                           struct sparse_matrix *matrix, int spread,
                                           const struct precond_config *config,
                                           struct precond_report *report,
                                           precond_constructor *create)
{
    struct precond_input changed = *input;
    struct linear_operator *op = NULL;
    changed.matrix = sparse_pack(matrix);
    changed.applied = input->applied != input->matrix
                          ? sparse_pack(sparse_transpose(changed.matrix))
                          : sparse_retain(changed.matrix);
    if (changed.applied) {
        changed.properties = sparse_find_properties(changed.matrix);
        changed.spread = spread;
        op = create(&changed, config, report);
    }
    sparse_release(changed.applied);
    sparse_release(changed.matrix);
    return op;
}

const struct precond_config *precond_inner(const struct precond_config *config, int index)
{
    return index < config->inner_count && config->inner[index].type ? &config->inner[index] : NULL;
}

void precond_check_diagonal(const struct precond_input *input, struct precond_report *report)
{
    report->zero_row = input->properties.zero_row;
}

struct linear_operator *precond_finish_factors(struct linear_operator *op, int64_t zero_row,
                                               struct precond_report *report)
{
    report->zero_row = zero_row;
    report->zero_is_pivot = true;
    if (owners_reduce(op->range.owners, zero_row, MPI_MAX) < 0)
        return operator_finish(op);
    operator_release(op);
    return NULL;
}

void precond_report_level(struct precond_report *report, const struct sparse_matrix *matrix)
{
    const struct vector_space *rows = &matrix->op.range;
    hoist_preconditioner_info *info = report->info;
    info->rows[info->levels] = sparse_global_rows(matrix);
    info->entries[info->levels] = sparse_global_entries(matrix);
    info->owners[info->levels] = (int)owners_reduce(rows->owners, rows->n > 0, MPI_SUM);
    info->levels++;
}
