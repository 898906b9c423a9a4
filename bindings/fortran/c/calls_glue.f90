! The functions of glue.c, and one of the C library.
module hoist_c_calls_glue
    use, intrinsic :: iso_c_binding
    implicit none

    interface
        ! Makes a context. `copy` is a duplicate of `comm`, which glue_close frees.
        integer(c_int) function glue_open(comm, options, context, copy, rank) &
                bind(c, name='hoist_glue_open')
            import
            integer(c_int), value, intent(in) :: comm
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(inout) :: context
            integer(c_int), intent(inout) :: copy, rank
        end function
        subroutine glue_close(copy) bind(c, name='hoist_glue_close')
            import
            integer(c_int), value, intent(in) :: copy
        end subroutine
        ! Replaces each number by the largest over the ranks.
        subroutine glue_maximum(copy, numbers, count) bind(c, name='hoist_glue_maximum')
            import
            integer(c_int), value, intent(in) :: copy, count
            integer(c_int), intent(inout) :: numbers(*)
        end subroutine
        ! Gives a BLACS grid's rows and columns and this rank's place, or returns 0 without BLACS.
        integer(c_int) function glue_grid(grid, place) bind(c, name='hoist_glue_grid')
            import
            integer(c_int), value, intent(in) :: grid
            integer(c_int), intent(inout) :: place(4)
        end function
        ! Copies a matrix. The steps are in bytes, from one row and from one column to the next.
        subroutine glue_copy(to, to_steps, from, from_steps, extents, entry_bytes) &
                bind(c, name='hoist_glue_copy')
            import
            type(c_ptr), value, intent(in), target :: to, from
            integer(c_int64_t), intent(in) :: to_steps(2), from_steps(2), extents(2)
            integer(c_int64_t), value, intent(in) :: entry_bytes
        end subroutine
        ! Ends the whole job with a failure.
        subroutine glue_stop() bind(c, name='hoist_glue_stop')
        end subroutine
        pure integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
            import
            type(c_ptr), value, intent(in) :: text
        end function
    end interface
end module
