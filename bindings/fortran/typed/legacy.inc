! External subroutines for Fortran 77, on arrays of SCALAR. The dense ones take LAPACK's arguments,
! less the workspace. A negative INFO is a negated status.

subroutine PICK(hoist_sgetrf, hoist_dgetrf, hoist_cgetrf, hoist_zgetrf) (m, n, a, lda, ipiv, info)
    use hoist_core_legacy
    implicit none
    integer(c_int), intent(in) :: m, n, lda
    SCALAR, intent(inout), target :: a(*)
    integer(c_int), intent(inout), target :: ipiv(*)
    integer(c_int), intent(out) :: info
    integer(i8) :: found
    found = 0
    info = c_getrf(TAG, int(m, i8), int(n, i8), c_loc(a), int(lda, i8), c_loc(ipiv), found)
    info = legacy_info(info, found)
end subroutine

subroutine PICK(hoist_sgetrs, hoist_dgetrs, hoist_cgetrs, hoist_zgetrs) &
        (trans, n, nrhs, a, lda, ipiv, b, ldb, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: trans
    integer(c_int), intent(in) :: n, nrhs, lda, ldb
    SCALAR, intent(in), target :: a(*)
    integer(c_int), intent(in), target :: ipiv(*)
    SCALAR, intent(inout), target :: b(*)
    integer(c_int), intent(out) :: info
    logical :: fine
    fine = .true.
    info = -c_getrs(TAG, letter(fine, 'TRANS', trans, 'NTC'), int(n, i8), int(nrhs, i8), c_loc(a), &
                    int(lda, i8), c_loc(ipiv), c_loc(b), int(ldb, i8))
end subroutine

subroutine PICK(hoist_sgesv, hoist_dgesv, hoist_cgesv, hoist_zgesv) &
        (n, nrhs, a, lda, ipiv, b, ldb, info)
    use hoist_core_legacy
    implicit none
    integer(c_int), intent(in) :: n, nrhs, lda, ldb
    SCALAR, intent(inout), target :: a(*), b(*)
    integer(c_int), intent(inout), target :: ipiv(*)
    integer(c_int), intent(out) :: info
    integer(i8) :: found
    found = 0
    info = c_gesv(TAG, int(n, i8), int(nrhs, i8), c_loc(a), int(lda, i8), c_loc(ipiv), c_loc(b), &
                  int(ldb, i8), found)
    info = legacy_info(info, found)
end subroutine

subroutine PICK(hoist_spotrf, hoist_dpotrf, hoist_cpotrf, hoist_zpotrf) (uplo, n, a, lda, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: uplo
    integer(c_int), intent(in) :: n, lda
    SCALAR, intent(inout), target :: a(*)
    integer(c_int), intent(out) :: info
    integer(i8) :: found
    logical :: fine
    fine = .true.
    found = 0
    info = c_potrf(TAG, letter(fine, 'UPLO', uplo, 'LU'), int(n, i8), c_loc(a), int(lda, i8), found)
    info = legacy_info(info, found)
end subroutine

subroutine PICK(hoist_spotrs, hoist_dpotrs, hoist_cpotrs, hoist_zpotrs) &
        (uplo, n, nrhs, a, lda, b, ldb, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: uplo
    integer(c_int), intent(in) :: n, nrhs, lda, ldb
    SCALAR, intent(in), target :: a(*)
    SCALAR, intent(inout), target :: b(*)
    integer(c_int), intent(out) :: info
    logical :: fine
    fine = .true.
    info = -c_potrs(TAG, letter(fine, 'UPLO', uplo, 'LU'), int(n, i8), int(nrhs, i8), c_loc(a), &
                    int(lda, i8), c_loc(b), int(ldb, i8))
end subroutine

subroutine PICK(hoist_sposv, hoist_dposv, hoist_cposv, hoist_zposv) &
        (uplo, n, nrhs, a, lda, b, ldb, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: uplo
    integer(c_int), intent(in) :: n, nrhs, lda, ldb
    SCALAR, intent(inout), target :: a(*), b(*)
    integer(c_int), intent(out) :: info
    integer(i8) :: found
    logical :: fine
    fine = .true.
    found = 0
    info = c_posv(TAG, letter(fine, 'UPLO', uplo, 'LU'), int(n, i8), int(nrhs, i8), c_loc(a), &
                  int(lda, i8), c_loc(b), int(ldb, i8), found)
    info = legacy_info(info, found)
end subroutine

subroutine PICK(hoist_sgels, hoist_dgels, hoist_cgels, hoist_zgels) &
        (trans, m, n, nrhs, a, lda, b, ldb, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: trans
    integer(c_int), intent(in) :: m, n, nrhs, lda, ldb
    SCALAR, intent(inout), target :: a(*), b(*)
    integer(c_int), intent(out) :: info
    integer(i8) :: found
    logical :: fine
    fine = .true.
    found = 0
    info = c_gels(TAG, letter(fine, 'TRANS', trans, 'NTC'), int(m, i8), int(n, i8), int(nrhs, i8), &
                  c_loc(a), int(lda, i8), c_loc(b), int(ldb, i8), found)
    info = legacy_info(info, found)
end subroutine

subroutine PICK(hoist_ssyev, hoist_dsyev, hoist_cheev, hoist_zheev) (jobz, uplo, n, a, lda, w, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: jobz, uplo
    integer(c_int), intent(in) :: n, lda
    SCALAR, intent(inout), target :: a(*)
    real(PRECISION_KIND), intent(inout), target :: w(*)
    integer(c_int), intent(out) :: info
    integer(c_int) :: job, triangle
    logical :: fine
    fine = .true.
    job = letter(fine, 'JOBZ', jobz, 'NV')
    triangle = letter(fine, 'UPLO', uplo, 'LU')
    info = -c_heev(TAG, job, triangle, int(n, i8), c_loc(a), int(lda, i8), c_loc(w))
end subroutine

subroutine PICK(hoist_ssygv, hoist_dsygv, hoist_chegv, hoist_zhegv) &
        (itype, jobz, uplo, n, a, lda, b, ldb, w, info)
    use hoist_core_legacy
    implicit none
    character, intent(in) :: jobz, uplo
    integer(c_int), intent(in) :: itype, n, lda, ldb
    SCALAR, intent(inout), target :: a(*), b(*)
    real(PRECISION_KIND), intent(inout), target :: w(*)
    integer(c_int), intent(out) :: info
    integer(c_int) :: job, triangle
    integer(i8) :: found
    logical :: fine
    fine = .true.
    found = 0
    if (itype < 1 .or. itype > 3) &
        call refuse(fine, 'ITYPE is #, but must be 1, 2 or 3', [int(itype, i8)])
    job = letter(fine, 'JOBZ', jobz, 'NV')
    triangle = letter(fine, 'UPLO', uplo, 'LU')
    info = c_hegv(TAG, max(itype, 0) - 1, job, triangle, int(n, i8), c_loc(a), int(lda, i8), &
                  c_loc(b), int(ldb, i8), c_loc(w), found)
    info = legacy_info(info, found)
end subroutine

subroutine PICK(hoist_scsr_setup, hoist_dcsr_setup, hoist_ccsr_setup, hoist_zcsr_setup) &
        (comm, n, ia, ja, a, options, handle, info)
    use hoist_core_legacy
    implicit none
    integer(c_int), intent(in) :: comm, n
    integer(c_int), intent(in), target :: ia(*), ja(*)
    SCALAR, intent(in), target :: a(*)
    character(*), intent(in) :: options
    integer(i8), intent(out) :: handle
    integer(c_int), intent(out) :: info
    type(array_ref) :: values
    values%address = c_loc(a)
    values%type = TAG
    if (n > 0) values%rows = ia(n + 1) - 1_i8
    call open_system(comm, n, c_loc(ia), c_loc(ja), values, options, handle, info)
end subroutine

subroutine PICK(hoist_scsr_update, hoist_dcsr_update, hoist_ccsr_update, hoist_zcsr_update) &
        (handle, a, info)
    use hoist_core_legacy
    use hoist_refs
    implicit none
    integer(i8), intent(in) :: handle
    SCALAR, intent(in), target :: a(*)
    integer(c_int), intent(out) :: info
    type(legacy_system) :: system
    system = system_of(handle)
    call set_values_from_array(system%matrix, ref(a(:system%matrix%entries)), info)
    info = -info
end subroutine

! INFO is 0 if the system was solved, and otherwise the negated reason, which is positive.
subroutine PICK(hoist_scsr_solve, hoist_dcsr_solve, hoist_ccsr_solve, hoist_zcsr_solve) &
        (handle, b, x, iterations, residual, info)
    use hoist_core_legacy
    use hoist_refs
    implicit none
    integer(i8), intent(in) :: handle
    SCALAR, intent(in), target :: b(*)
    SCALAR, intent(inout), target :: x(*)
    integer(c_int), intent(out) :: iterations, info
    real(PRECISION_KIND), intent(out) :: residual
    type(legacy_system) :: system
    type(hoist_result) :: result
    system = system_of(handle)
    call solve_vector(system%solver, ref(b(:system%solver%rows)), ref(x(:system%solver%rows)), &
                      result, status=info)
    iterations = int(min(result%iterations, int(huge(iterations), i8)), c_int)
    residual = real(result%residual_norm, PRECISION_KIND)
    info = legacy_info(info, max(-int(result%reason, i8), 0_i8))
end subroutine
