module loops
    use iso_c_binding
    implicit none
    integer(c_int), parameter :: INCR_READ = 1, INCR_WRITE = 2
    type, bind(c) :: incr_loop_array
        type(c_ptr) :: data = c_null_ptr
        integer(c_size_t) :: bytes = 0
        integer(c_int) :: flags = 0
    end type
    type, bind(c) :: incr_piece
        integer(c_size_t) :: first, count, columns
        type(c_ptr) :: arg, arrays(8)
    end type
    type, bind(c) :: incr_loop_spec  ! as far as `source`
        type(c_ptr) :: name = c_null_ptr
        integer(c_size_t) :: items = 0, columns = 0, align = 0
        type(incr_loop_array) :: arrays(8)
        type(c_ptr) :: arg = c_null_ptr
        integer(c_size_t) :: arg_size = 0
        type(c_funptr) :: cpu = c_null_funptr
        type(c_ptr) :: source = c_null_ptr
    end type
    interface
        integer(c_int) function starpu_init(conf) bind(c)
            import
            type(c_ptr), value :: conf
        end function
        subroutine starpu_shutdown() bind(c)
        end subroutine
        integer(c_int) function incr_for_sized(spec, spec_bytes) bind(c)
            import
            type(incr_loop_spec), intent(in) :: spec
            integer(c_size_t), value :: spec_bytes
        end function
    end interface
contains
    recursive subroutine saxpy(piece) bind(c)
        type(incr_piece), intent(in) :: piece
        real(c_float), pointer :: a, x(:), y(:)
        call c_f_pointer(piece%arg, a)
        call c_f_pointer(piece%arrays(1), x, [piece%count])
        call c_f_pointer(piece%arrays(2), y, [piece%count])
        y = y + a * x
    end subroutine
end module

program main
    use loops
    implicit none
    real(c_float), target :: a = 2, x(100000) = 1, y(100000) = 3
    character(200, c_char), target :: source = &
        '__kernel void saxpy(__global const float *x, __global float *y, float a)' // &
        '{ y[get_global_id(0)] += a * x[get_global_id(0)]; }' // c_null_char
    type(incr_loop_spec) :: spec

    spec%items = size(x)
    spec%arrays(1) = incr_loop_array(c_loc(x), c_sizeof(a), INCR_READ)
    spec%arrays(2) = incr_loop_array(c_loc(y), c_sizeof(a), INCR_READ + INCR_WRITE)
    spec%arg = c_loc(a)
    spec%arg_size = c_sizeof(a)
    spec%cpu = c_funloc(saxpy)
    spec%source = c_loc(source)
    if (starpu_init(c_null_ptr) /= 0) error stop
    if (incr_for_sized(spec, c_sizeof(spec)) /= 0) error stop
    call starpu_shutdown()
    print '(i0, 1x, i0)', nint(y(1)), nint(y(size(y)))
end program
