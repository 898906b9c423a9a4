program snippet
    implicit none
    double precision :: a(2, 2), values(2)
    a = reshape([2, 1, 1, 2], [2, 2])
    block
#include "drivers_2.snippet"
    end block
    if (.not. all(abs(values - [1, 3]) + abs(a(1, :)**2 - 0.5d0) < 1d-14)) error stop 1
end program
