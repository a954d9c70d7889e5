# The linker shortens these calls, so the unit's range in DWARF runs into the next function.
    .section .text.start, "ax"
    .globl _start
    .type _start, @function
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la sp, stack_top
    call main
    li a7, 93
    ecall
    call main
    call main
    call main
    .size _start, . - _start

    .bss
    .balign 16
    .space 4096
stack_top:
