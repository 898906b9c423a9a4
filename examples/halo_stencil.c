/* Smooths two fields on a periodic grid with a five-point stencil. Each rank holds a strip of rows,
 * and updates the inner ones while the rows above and below its strip are on their way. */
#include <hoist/halo.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 32, COLUMNS = 128, FIELDS = 2, STEPS = 50 };

/* The rank's own rows, and then its two rows of ghosts. */
enum { ABOVE = ROWS, BELOW = ROWS + 1 };
struct strip {
    double at[ROWS + 2][COLUMNS][FIELDS];
};

static void check(const hoist_status status)
{
    if (status != HOIST_OK) {
        fprintf(stderr, "%s\n", hoist_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static hoist_halo *describe_ghosts(hoist_context *const context, const int64_t first_row,
                                   const int64_t all_rows)
{
    int64_t indices[2 * COLUMNS];
    for (int j = 0; j < COLUMNS; j++) {
        indices[j] = (first_row + all_rows - 1) % all_rows * COLUMNS + j;
        indices[COLUMNS + j] = (first_row + ROWS) % all_rows * COLUMNS + j;
    }
    const hoist_halo_layout layout = {.size = sizeof layout,
                                      .type = HOIST_F64,
                                      .components = FIELDS,
                                      .owned = (int64_t)ROWS * COLUMNS,
                                      .ghosts = sizeof indices / sizeof *indices,
                                      .ghost_indices = indices};
    hoist_halo *halo;
    check(hoist_halo_create(context, &layout, NULL, &halo));
    return halo;
}

static void smooth_row(const struct strip *const u, struct strip *const next, const int i)
{
    const int up = i == 0 ? ABOVE : i - 1, down = i == ROWS - 1 ? BELOW : i + 1;
    for (int j = 0; j < COLUMNS; j++) {
        const int left = (j + COLUMNS - 1) % COLUMNS, right = (j + 1) % COLUMNS;
        for (int f = 0; f < FIELDS; f++) {
            const double around =
                u->at[up][j][f] + u->at[down][j][f] + u->at[i][left][f] + u->at[i][right][f];
            next->at[i][j][f] = u->at[i][j][f] / 2 + around / 8;
        }
    }
}

static void smooth(hoist_halo *const halo, struct strip *const u, struct strip *const next)
{
    check(hoist_halo_forward_begin(halo, HOIST_HOST, u->at[0], u->at[ABOVE]));
    for (int i = 1; i < ROWS - 1; i++)
        smooth_row(u, next, i);
    check(hoist_halo_end(halo));
    smooth_row(u, next, 0);
    smooth_row(u, next, ROWS - 1);
}

/* Each field is a plane wave, which a step only damps. */
static double exact(const int64_t row, const int64_t all_rows, const int column, const int field,
                    const int steps)
{
    const double turn = 2 * acos(-1) * (field + 1);
    const double down = turn / (double)all_rows, across = turn / COLUMNS;
    const double damping = 0.5 + (cos(down) + cos(across)) / 4;
    return pow(damping, steps) * sin(down * (double)row + across * column);
}

int main(int argc, char **argv)
{
    static struct strip u[2];
    int rank, size, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int64_t first_row = (int64_t)rank * ROWS, all_rows = (int64_t)size * ROWS;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            for (int f = 0; f < FIELDS; f++)
                u[0].at[i][j][f] = exact(first_row + i, all_rows, j, f, 0);

    hoist_context *context;
    check(hoist_context_create(MPI_COMM_WORLD, NULL, &context));
    hoist_halo *const halo = describe_ghosts(context, first_row, all_rows);
    for (int step = 0; step < STEPS; step++)
        smooth(halo, &u[step % 2], &u[(step + 1) % 2]);
    check(hoist_halo_destroy(halo));
    check(hoist_context_destroy(context));

    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            for (int f = 0; f < FIELDS; f++)
                wrong += !(fabs(u[STEPS % 2].at[i][j][f] -
                                exact(first_row + i, all_rows, j, f, STEPS)) < 1e-12);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d steps on %lld by %d points, %d wrong values\n", STEPS, (long long)all_rows,
               COLUMNS, wrong);
    MPI_Finalize();
    return wrong != 0;
}
