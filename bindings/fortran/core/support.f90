! Strings, optional arguments, and the two ways in which a call can fail.
!
! No function here has a result of deferred length, which gfortran keeps in a static variable that
! threads would share.
module hoist_core_support
    use, intrinsic :: iso_c_binding
    use hoist_c_calls_base
    use hoist_c_calls_dense
    use hoist_c_calls_glue
    use hoist_c_calls_sparse
    implicit none

    integer, parameter :: i8 = c_int64_t

contains

    ! The text without its trailing blanks, for C.
    pure function to_c(text) result(chars)
        character(*), intent(in), optional :: text
        character(kind=c_char), allocatable :: chars(:)
        if (present(text)) then
            chars = transfer(trim(text)//c_null_char, [c_null_char])
        else
            chars = [c_null_char]
        end if
    end function

    pure function from_chars(chars) result(text)
        character(kind=c_char), intent(in) :: chars(:)
        character(size(chars)) :: text
        integer :: i
        text = ''
        do i = 1, size(chars)
            if (chars(i) == c_null_char) exit
            text(i:i) = chars(i)
        end do
    end function

    function from_pointer(address) result(text)
        type(c_ptr), intent(in) :: address
        character(c_strlen(address)) :: text
        character(kind=c_char), pointer :: chars(:)
        call c_f_pointer(address, chars, [len(text)])
        text = from_chars(chars)
    end function

    ! The argument or, if it is absent, `default` or else 0, which starts every enumeration.
    pure integer(c_int) function given(argument, default)
        integer(c_int), intent(in), optional :: argument, default
        given = 0
        if (present(default)) given = default
        if (present(argument)) given = argument
    end function

    pure integer(c_int) function flag(argument)
        logical, intent(in), optional :: argument
        flag = 0
        if (present(argument)) flag = merge(1, 0, argument)
    end function

    ! Notes the first thing that is wrong with a call; each # in `reason` stands for one of the
    ! numbers. The caller must then make the C call with a bad argument, so that every rank fails
    ! with this message.
    subroutine refuse(fine, reason, numbers)
        logical, intent(inout) :: fine
        character(*), intent(in) :: reason
        integer(i8), intent(in), optional :: numbers(:)
        character(400) :: text
        character(20) :: digits
        integer :: i, at, ignored
        if (.not. fine) return
        fine = .false.
        text = reason
        if (present(numbers)) then
            do i = 1, size(numbers)
                at = index(text, '#')
                write (digits, '(i0)') numbers(i)
                text = text(:at - 1)//trim(digits)//text(at + 1:)
            end do
        end if
        ignored = c_explain_refusal(to_c(text))
    end subroutine

    ! The choice or, after a refusal, a value that no enumeration has.
    pure integer(c_int) function vetted(choice, fine)
        integer(c_int), intent(in) :: choice
        logical, intent(in) :: fine
        vetted = merge(choice, -1_c_int, fine)
    end function

    ! Hands a status to the caller, or stops the job if it is a failure and the caller takes none.
    subroutine finish(routine, code, status)
        use, intrinsic :: iso_fortran_env, only: error_unit, output_unit
        character(*), intent(in) :: routine
        integer(c_int), intent(in) :: code
        integer(c_int), intent(out), optional :: status
        integer :: ignored
        if (present(status)) then
            status = code
        else if (code /= HOIST_OK) then
            flush (output_unit, iostat=ignored)
            write (error_unit, '(a)', iostat=ignored) &
                'hoist: '//routine//': '//from_pointer(c_error_message())
            flush (error_unit, iostat=ignored)
            call glue_stop()
        end if
    end subroutine
end module
