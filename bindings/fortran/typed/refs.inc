! Takes the type off an array of SCALAR, whose tag is TAG. `ref` serves for the length of a call.
! `kept` takes a pointer, which a compiler may not replace by a temporary copy.
    use hoist_core_arrays
    implicit none
    private
    public :: ref, kept

    interface ref
        module procedure ref_vector, ref_matrix
    end interface
    interface kept
        module procedure kept_vector, kept_matrix
    end interface

contains

    type(array_ref) function ref_vector(x) result(r)
        SCALAR, intent(in), target :: x(:)
        r = array_ref(type=TAG, rank=1, rows=size(x, kind=i8), columns=1, &
                      entry_bytes=storage_size(x)/8)
        if (r%rows > 0) call locate(r, c_loc(x(1)), c_loc(x(min(2_i8, r%rows))), c_loc(x(1)))
    end function

    type(array_ref) function ref_matrix(x) result(r)
        SCALAR, intent(in), target :: x(:, :)
        r = array_ref(type=TAG, rank=2, rows=size(x, 1, i8), columns=size(x, 2, i8), &
                      entry_bytes=storage_size(x)/8)
        if (r%rows > 0 .and. r%columns > 0) call locate(r, c_loc(x(1, 1)), &
            c_loc(x(min(2_i8, r%rows), 1)), c_loc(x(1, min(2_i8, r%columns))))
    end function

    type(array_ref) function kept_vector(x) result(r)
        SCALAR, intent(in), pointer :: x(:)
        integer(i8) :: i
        r = array_ref(type=TAG, rank=1, columns=1, entry_bytes=storage_size(x)/8)
        if (.not. associated(x)) return
        r%rows = size(x, kind=i8)
        i = lbound(x, 1, i8)
        if (r%rows > 0) call locate(r, c_loc(x(i)), c_loc(x(i + NEXT_ROW(r%rows))), c_loc(x(i)))
    end function

    type(array_ref) function kept_matrix(x) result(r)
        SCALAR, intent(in), pointer :: x(:, :)
        integer(i8) :: i, j
        r = array_ref(type=TAG, rank=2, entry_bytes=storage_size(x)/8)
        if (.not. associated(x)) return
        r%rows = size(x, 1, i8)
        r%columns = size(x, 2, i8)
        i = lbound(x, 1, i8)
        j = lbound(x, 2, i8)
        if (r%rows > 0 .and. r%columns > 0) call locate(r, c_loc(x(i, j)), &
            c_loc(x(i + NEXT_ROW(r%rows), j)), c_loc(x(i, j + min(1_i8, r%columns - 1))))
    end function
