/* The bodies of the kernels in krylov.h. A NaN passes through them into the residual norm. */

/* Whether a quadratic form is zero or has changed its sign. */
BODY bool lost_sign(double now, double before)
{
    return now == 0 || (now > 0 && before < 0) || (now < 0 && before > 0);
}

/* alpha = r^H z / p^H q */
BODY void cg_step_length_body(const struct cg_args *a, int64_t item)
{
    struct cg_scalars *s = a->s + item;
    if (lost_sign(s->rz.re, s->last_rz))
        s->stop = HOIST_DIVERGED_INDEFINITE_PRECONDITIONER;
    else if (lost_sign(s->pq.re, s->last_pq))
        s->stop = HOIST_DIVERGED_INDEFINITE_MATRIX;
    s->alpha = s->stop ? number_real(0) : number_scale(1 / s->pq.re, s->rz);
    s->last_rz = s->rz.re;
    s->last_pq = s->pq.re;
}

/* beta = r^H z / (the last r^H z) or, flexibly, -q^H z / p^H q.
 *
 * The flexible form needs r orthogonal to the last direction. A step that leaves little but its own
 * rounding has lost that, so the recurrence starts afresh. */
BODY void cg_direction_body(const struct cg_args *a, int64_t item)
{
    struct cg_scalars *s = a->s + item;
    s->beta = a->flexible ? number_scale(-1 / s->pq.re, s->qz) : number_real(s->rz.re / s->last_rz);
    if (a->flexible && fabs(s->rz.re) <= a->epsilon * fabs(s->last_rz))
        s->beta = number_real(0);
}

/* alpha = rho / shadow^H v */
BODY void bicgstab_alpha_body(const struct bicgstab_args *a, int64_t item)
{
    struct bicgstab_scalars *s = a->s + item;
    if (number_magnitude(s->shadow_v) == 0 || number_magnitude(s->rho) == 0)
        s->stop = HOIST_DIVERGED_BREAKDOWN;
    s->alpha = s->stop ? number_real(0) : number_divide(s->rho, s->shadow_v);
    s->last_rho = s->rho;
}

/* omega = t^H r / t^H t */
BODY void bicgstab_omega_body(const struct bicgstab_args *a, int64_t item)
{
    struct bicgstab_scalars *s = a->s + item;
    s->omega = s->stop || s->tt.re == 0 ? number_real(0)
                                        : number_scale(1 / s->tt.re, number_conjugate(s->rt));
}

/* beta = (rho / the last rho) (alpha / omega), for p = r + beta p - beta omega v */
BODY void bicgstab_direction_body(const struct bicgstab_args *a, int64_t item)
{
    struct bicgstab_scalars *s = a->s + item;
    if (number_magnitude(s->omega) == 0) {
        s->stop = HOIST_DIVERGED_BREAKDOWN;
        s->of_p = s->of_v = number_real(0);
        return;
    }
    s->of_p =
        number_multiply(number_divide(s->rho, s->last_rho), number_divide(s->alpha, s->omega));
    s->of_v = number_scale(-1, number_multiply(s->of_p, s->omega));
}

BODY void minres_start_body(const struct minres_args *a, int64_t item)
{
    struct minres_scalars *s = a->s + item;
    if (s->uz.re == 0)
        s->stop = HOIST_DIVERGED_INDEFINITE_PRECONDITIONER;
    s->sign = s->uz.re < 0 ? -1 : 1;
    s->beta = s->phi_bar = s->stop ? 1 : sqrt(fabs(s->uz.re));
    s->cosine = -1;
}

/* The Lanczos vectors u and z = M u are kept at length beta, not normalized. */
BODY void minres_lanczos_body(const struct minres_args *a, int64_t item)
{
    struct minres_scalars *s = a->s + item;
    s->alpha = s->zq.re / (s->beta * s->beta);
    s->lanczos[0] = number_real(s->sign / s->beta);
    s->lanczos[1] = number_real(-s->alpha / s->beta);
    s->lanczos[2] = number_real(s->last_beta == 0 ? 0 : -s->beta / s->last_beta);
}

/* One Givens rotation of the QR factorization of the Lanczos matrix. */
BODY void minres_rotate_body(const struct minres_args *a, int64_t item)
{
    struct minres_scalars *s = a->s + item;
    const double square = s->sign * s->uz.re, beta = sqrt(fabs(square));
    const double delta = s->cosine * s->delta_bar + s->sine * s->alpha;
    const double gamma_bar = s->sine * s->delta_bar - s->cosine * s->alpha;
    const double gamma = hypot(gamma_bar, beta);
    if (square < 0 && beta > REAL_EPSILON * fabs(s->alpha))
        s->stop = HOIST_DIVERGED_INDEFINITE_PRECONDITIONER;
    else if (gamma == 0 && !s->stop)
        s->stop = HOIST_DIVERGED_BREAKDOWN;
    if (s->stop) {
        s->phi = number_real(0);
        return;
    }
    s->direction[0] = number_real(s->sign / (s->beta * gamma));
    s->direction[1] = number_real(-delta / gamma);
    s->direction[2] = number_real(-s->epsilon / gamma);
    const double of_1 = s->direction[1].re, of_2 = s->direction[2].re;
    const double w01 = of_1 * s->w11 + of_2 * s->w12;
    const double w00 = 1 / (gamma * gamma) + of_1 * w01 + of_2 * (of_1 * s->w12 + of_2 * s->w22);
    s->w22 = s->w11;
    s->w12 = w01;
    s->w11 = w00;
    s->matrix_size = fmax(s->matrix_size, hypot(s->alpha, beta));
    s->epsilon = s->sine * beta;
    s->delta_bar = -s->cosine * beta;
    s->cosine = gamma_bar / gamma;
    s->sine = beta / gamma;
    s->phi = number_real(s->cosine * s->phi_bar);
    s->correction_size = hypot(s->correction_size, s->phi.re * sqrt(fabs(w00)));
    s->residual[0] = number_real(s->sine * s->sine);
    s->residual[1] = number_real(-s->phi.re / gamma);
    s->phi_bar *= s->sine;
    s->last_beta = s->beta;
    s->beta = beta;
}

BODY void gmres_start_body(const struct gmres_args *a, int64_t item)
{
    struct gmres_scalars *s = a->s + item;
    s->norm = sqrt(s->ww.re);
    s->scale = number_real(s->norm == 0 ? 0 : 1 / s->norm);
    a->rhs[0] = number_real(s->norm);
}

/* (x, y) = (conj(c) x + s y, c y - s x), with s real. */
BODY void rotate_pair(struct number c, double s, struct number *x, struct number *y)
{
    const struct number top =
        number_add(number_multiply(number_conjugate(c), *x), number_scale(s, *y));
    *y = number_add(number_multiply(c, *y), number_scale(-s, *x));
    *x = top;
}

/* Applies the earlier Givens rotations to a new column of the Hessenberg matrix, and makes the
 * next. */
BODY void gmres_rotate_body(const struct gmres_args *a, int64_t item)
{
    struct gmres_scalars *s = a->s + item;
    const int j = a->column;
    struct number *h = a->triangle + (int64_t)j * (j + 1) / 2;
    const double below = sqrt(s->ww.re);
    double square = s->ww.re;
    for (int i = 0; i <= j; i++) {
        h[i] = a->twice ? number_add(a->first[i], a->second[i]) : a->first[i];
        square += h[i].re * h[i].re + h[i].im * h[i].im;
    }
    if (!a->twice) {
        const double drift = (s->drift + REAL_EPSILON) * sqrt(square) / below;
        s->again = !(drift * drift <= REAL_EPSILON);
        if (s->again)
            return;
        s->drift = drift;
    }
    for (int i = 0; i < j; i++)
        rotate_pair(a->cosines[i], a->sines[i].re, &h[i], &h[i + 1]);

    const double pivot = hypot(number_magnitude(h[j]), below), noise = REAL_EPSILON * sqrt(square);
    if (pivot <= noise && noise <= DBL_MAX) {
        s->stop = HOIST_DIVERGED_BREAKDOWN;
        return;
    }
    a->cosines[j] = number_scale(1 / pivot, h[j]);
    a->sines[j] = number_real(below / pivot);
    h[j] = number_real(pivot);
    a->rhs[j + 1] = number_real(0);
    rotate_pair(a->cosines[j], a->sines[j].re, &a->rhs[j], &a->rhs[j + 1]);
    s->norm = number_magnitude(a->rhs[j + 1]);
    s->exhausted = below <= noise;
    s->scale = number_real(s->exhausted ? 0 : 1 / below);
}

/* y = R^-1 g, by back substitution */
BODY void gmres_solve_body(const struct gmres_args *a, int64_t item)
{
    struct number *y = a->coefficients + item;
    for (int i = 0; i < a->column; i++)
        y[i] = a->rhs[i];
    for (int j = a->column - 1; j >= 0; j--) {
        const struct number *h = a->triangle + (int64_t)j * (j + 1) / 2;
        y[j] = number_scale(1 / h[j].re, y[j]);
        for (int i = 0; i < j; i++)
            y[i] = number_add(y[i], number_scale(-1, number_multiply(h[i], y[j])));
    }
}
