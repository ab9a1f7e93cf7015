# Functions without unwind entries, in the styles that assembly is written in. Each counts down its
# argument, and may be sampled at any instruction.
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm
        .macro count_down
1:      imul %rdx, %rdx
        dec %rdi
        jnz 1b
        .endm
        .macro end name
        .size \name, . - \name
        .p2align 4
        .endm

function plain
        count_down
        ret
end plain

function saves_registers
        push %rbp
        push %r12
        sub $40, %rsp
        count_down
        add $40, %rsp
        pop %r12
        pop %rbp
        ret
end saves_registers

function keeps_frame
        push %rbp
        mov %rsp, %rbp
        and $-32, %rsp
        count_down
        leave
        ret
end keeps_frame

function realigns_by_register
        mov %rsp, %rax
        and $-64, %rsp
        count_down
        mov %rax, %rsp
        ret
end realigns_by_register

function realigns_by_slot
        push %rbx
        mov %rsp, %rax
        and $-64, %rsp
        sub $64, %rsp
        mov %rax, 32(%rsp)
        xor %eax, %eax
        count_down
        mov 32(%rsp), %rsp
        pop %rbx
        ret
end realigns_by_slot

function calls_plain
        push %rbx
        call plain
        pop %rbx
        ret
end calls_plain

        .section .note.GNU-stack
