#include "sparse/survey.h"

#include "gpu/run.h"
#include "sparse/remote_rows.h"

struct survey sparse_survey(const struct sparse_matrix *m)
{
    struct owners *owners = m->range.owners;
    struct scope scratch = scope_open(&owners->gpu);
    struct number counts[SURVEY_COUNTS];
    int64_t marks[2];
    struct number *sums = scope_device(&scratch, SURVEY_COUNTS, sizeof *sums);
    int64_t *zero_marks = scope_zeros(&scratch, 2, sizeof *zero_marks);
    const struct remote_rows remote = fetch_ghost_rows(m->halo, m, &scratch);
    GPU_RUN(owners->queue, m->range.type, survey_rows, .m = m->csr, .remote = remote.csr,
            .sums = sums, .zero_marks = zero_marks, .n = m->range.n, .first = m->range.first,
            .sum_count = SURVEY_COUNTS);
    owners_sum(owners, sums, SURVEY_COUNTS);
    gpu_download(owners->queue, marks, zero_marks, sizeof marks);
    owners_fetch(owners, counts, sums, sizeof counts);
    scope_close(&scratch);

    const double used = (double)sparse_global_rows(m) - counts[SURVEY_EMPTY].re;
    struct survey survey = {.hermitian = counts[SURVEY_UNSYMMETRIC].re == 0,
                            .balanced = counts[SURVEY_UNBALANCED].re == 0 && used > 0,
                            .dominant = 2 * counts[SURVEY_NOT_DOMINANT].re <= used,
                            .chain = counts[SURVEY_WIDE].re == 0 &&
                                     64 * counts[SURVEY_LEADING].re <= used,
                            .zero_row = marked_row(marks[0]),
                            .zero_in_use_row = marked_row(marks[1])};
    survey.any_zero = owners_reduce(owners, marks[0], MPI_MAX) != 0;
    survey.zero_in_use = owners_reduce(owners, marks[1], MPI_MAX) != 0;
    if (survey.hermitian)
        survey.sign = (counts[SURVEY_POSITIVE].re == used) - (counts[SURVEY_NEGATIVE].re == used);
    return survey;
}
