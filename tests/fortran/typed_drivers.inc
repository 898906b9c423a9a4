    ! The drivers, through the module and through the external subroutines.
    subroutine test_drivers()
        SCALAR :: a(n, n), x(n, 2), big(2*n, n + 1), none(0, 0)
        integer :: pivots(2*n), info
        a = general
        x = sides
        if (rank > 0) a = 0
        call hoist_gesv(a, x, info)
        call solves(general, x, 'gesv')

        big = -7
        big(2::2, n:1:-1) = general
        call hoist_getrf(big(2::2, n:1:-1), pivots(::2), info)
        call same(big(2::2, n:1:-1), a, 'getrf on a strided, reversed section')
        call same(big(1::2, :), -7 + 0*big(1::2, :), 'the gaps of a section')
        x = sides
        call hoist_getrs(a, pivots(::2), x(:, 1), op=HOIST_CONJUGATE_TRANSPOSE)
        call hoist_getrs(a, pivots(::2), x(:, 2:), op=HOIST_CONJUGATE_TRANSPOSE)
        call solves(adjoint(general), x, 'getrs')

        big(:n, :n) = hermitian
        x = sides
        call hoist_potrf(big(:n, :n), info, HOIST_UPPER)
        call hoist_potrs(big(:n, :n), x, HOIST_UPPER)
        call solves(hermitian, x, 'potrf and potrs on a padded section')
        a = hermitian
        x = sides
        if (rank == 1) then
            call hoist_posv(none, x(:0, 1), info)
        else
            call hoist_posv(a, x, info)
            call solves(hermitian, x, 'posv')
        end if
        call check(info == 0, 'info of posv')
        a = hermitian
        a(4, 4) = -1
        call hoist_potrf(a, info)
        call check(info == 4, 'info of an indefinite matrix')

        a = general
        x = sides
        call hoist_gels(a(:, :4), x, info)
        call fits(x, 'gels')
        a = adjoint(general)
        x = sides
        call hoist_gels(a(:4, :), x, info, HOIST_CONJUGATE_TRANSPOSE)
        call fits(x, 'gels with the adjoint')
    end subroutine

    subroutine test_eigen_drivers()
        SCALAR :: a(n, n), b(n, n)
        real(wp) :: w(n), alone(n)
        integer :: info
        a = hermitian
        call hoist_heev(HOIST_VALUES_ONLY, a, alone, HOIST_UPPER)
        call hoist_heev(HOIST_VALUES_AND_VECTORS, a, w)
        call are_pairs(a, w, .false., 'heev')
        call same_vector(one*alone, one*w, 'heev without vectors')
        a = hermitian
        b = mass
        call hoist_hegv(HOIST_VALUES_AND_VECTORS, a, b, w, info, HOIST_UPPER)
        call are_pairs(a, w, .true., 'hegv')
        a = hermitian
        b = mass
        call hoist_hegv(HOIST_VALUES_AND_VECTORS, a, b, w, info, pencil=HOIST_BAX)
        call same(times(mass, times(hermitian, a(:, n:))), w(n)*a(:, n:), 'hegv of type 3')
        call check(info == 0 .and. maxval(abs(a(:, n))) > 0.1, 'a vector of type 3')
    end subroutine

#define GETRF PICK(hoist_sgetrf, hoist_dgetrf, hoist_cgetrf, hoist_zgetrf)
#define GETRS PICK(hoist_sgetrs, hoist_dgetrs, hoist_cgetrs, hoist_zgetrs)
#define GESV PICK(hoist_sgesv, hoist_dgesv, hoist_cgesv, hoist_zgesv)
#define POTRF PICK(hoist_spotrf, hoist_dpotrf, hoist_cpotrf, hoist_zpotrf)
#define POTRS PICK(hoist_spotrs, hoist_dpotrs, hoist_cpotrs, hoist_zpotrs)
#define POSV PICK(hoist_sposv, hoist_dposv, hoist_cposv, hoist_zposv)
#define GELS PICK(hoist_sgels, hoist_dgels, hoist_cgels, hoist_zgels)
#define HEEV PICK(hoist_ssyev, hoist_dsyev, hoist_cheev, hoist_zheev)
#define HEGV PICK(hoist_ssygv, hoist_dsygv, hoist_chegv, hoist_zhegv)
    subroutine test_externals()
        SCALAR :: a(n, n), b(n, n), x(n, 2)
        real(wp) :: w(n)
        integer :: pivots(n), info
        a = general
        x = sides
        call GESV(n, 2, a, n, pivots, x, n, info)
        call solves(general, x, 'external gesv')
        a = general
        x = sides
        call GETRF(n, n, a, n, pivots, info)
        call GETRS('t', n, 2, a, n, pivots, x, n, info)
        call solves(transpose(general), x, 'external getrf and getrs')
        a = hermitian
        x = sides
        call POSV('U', n, 2, a, n, x, n, info)
        call solves(hermitian, x, 'external posv')
        a = hermitian
        x = sides
        call POTRF('L', n, a, n, info)
        call POTRS('L', n, 2, a, n, x, n, info)
        call solves(hermitian, x, 'external potrf and potrs')
        a = general
        x = sides
        call GELS('N', n, 4, 2, a, n, x, n, info)
        call fits(x, 'external gels')
        a = hermitian
        call HEEV('V', 'U', n, a, n, w, info)
        call are_pairs(a, w, .false., 'external heev')
        a = hermitian
        b = mass
        call HEGV(1, 'V', 'L', n, a, n, b, n, w, info)
        call are_pairs(a, w, .true., 'external hegv')
        call check(info == 0, 'external info')
        b = -mass
        call HEGV(1, 'N', 'L', n, a, n, b, n, w, info)
        call check(info == n + 1, 'external info of an indefinite b')
        call HEEV(merge('X', 'V', rank == ranks - 1), 'U', n, a, n, w, info)
        call refused(-info, "JOBZ is 'X'")
    end subroutine
