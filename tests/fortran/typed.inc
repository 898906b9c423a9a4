#define SCALAR PICK(real(wp), real(wp), complex(wp), complex(wp))
#define TAG PICK(HOIST_F32, HOIST_F64, HOIST_C32, HOIST_C64)
#define CONJUGATE(x) PICK((x), (x), conjg(x), conjg(x))

module PICK(suites_f32, suites_f64, suites_c32, suites_c64)
    use checks
    implicit none
    private
    public :: run

    integer, parameter :: wp = PICK(c_float, c_double, c_float, c_double), n = 9
    SCALAR, parameter :: one = 1, twist = PICK(0.5_wp, 0.5_wp, (0.5_wp, 0.25_wp), (0.5_wp, 0.25_wp))
    ! A well conditioned matrix, two Hermitian definite ones, and two right-hand sides.
    SCALAR :: general(n, n), hermitian(n, n), mass(n, n), sides(n, 2)

    type, extends(PICK(hoist_operator_f32,hoist_operator_f64,hoist_operator_c32,hoist_operator_c64)) &
        :: scaling
        SCALAR :: factor = 1
        integer :: calls = 0, outcome = 0
    contains
        procedure :: apply => scale_vector
    end type

contains

    subroutine run()
        integer :: i, j
        suite = PICK('f32', 'f64', 'c32', 'c64')
        do j = 1, n
            do i = 1, n
                general(i, j) = twist**(i + 2*j - 3) + sin(real(i*i + 3*j, wp))/2
            end do
            general(modulo(j + 2, n) + 1, j) = 5
        end do
        hermitian = times(adjoint(general), general)/25
        mass = times(general, adjoint(general))/25
        sides = general(:, 2:3) + twist
        call test_drivers()
        call test_eigen_drivers()
        call test_externals()
        call test_dense()
        call test_batches()
        call test_sparse()
        call test_halo()
    end subroutine

    function adjoint(a)
        SCALAR, intent(in) :: a(:, :)
        SCALAR :: adjoint(size(a, 2), size(a, 1))
        adjoint = transpose(CONJUGATE(a))
    end function

    function times(a, b)
        SCALAR, intent(in) :: a(:, :), b(:, :)
        SCALAR :: times(size(a, 1), size(b, 2))
        times = matmul(a, b)
    end function

    ! NaN fails this.
    subroutine same(got, wanted, what)
        SCALAR, intent(in) :: got(:, :), wanted(:, :)
        character(*), intent(in) :: what
        call check(all(abs(got - wanted) < 2000*epsilon(1.0_wp)), what)
    end subroutine

    subroutine same_vector(got, wanted, what)
        SCALAR, intent(in) :: got(:), wanted(:)
        character(*), intent(in) :: what
        call check(all(abs(got - wanted) < 2000*epsilon(1.0_wp)), what)
    end subroutine

    ! op(a) x = sides, for a square a.
    subroutine solves(a, x, what)
        SCALAR, intent(in) :: a(n, n), x(n, 2)
        character(*), intent(in) :: what
        call same(times(a, x), sides, what)
    end subroutine

    ! x minimizes the residual for the first four columns of `general`.
    subroutine fits(x, what)
        SCALAR, intent(in) :: x(n, 2)
        character(*), intent(in) :: what
        call same(times(adjoint(general(:, :4)), times(general(:, :4), x(:4, :))), &
                  times(adjoint(general(:, :4)), sides), what)
    end subroutine

    ! hermitian z = b z w, with z^H b z = I, where b is `mass` or the identity.
    subroutine are_pairs(z, w, generalized, what)
        SCALAR, intent(in) :: z(n, n)
        real(wp), intent(in) :: w(n)
        logical, intent(in) :: generalized
        character(*), intent(in) :: what
        SCALAR :: bz(n, n), lambda(n, n), identity(n, n)
        integer :: i
        identity = 0
        lambda = 0
        do i = 1, n
            identity(i, i) = 1
            lambda(i, i) = w(i)
        end do
        bz = z
        if (generalized) bz = times(mass, z)
        call same(times(hermitian, z), times(bz, lambda), what)
        call same(times(adjoint(z), bz), identity, what)
        call check(all(w(2:) >= w(:n - 1)), what)
    end subroutine

#include "typed_drivers.inc"
#include "typed_dense.inc"
#include "typed_sparse.inc"
end module

#undef SCALAR
#undef TAG
#undef CONJUGATE
#undef PICK
