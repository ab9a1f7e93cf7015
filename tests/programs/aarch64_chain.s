// Never run: made-up samples point at the labels.
    .macro function name
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro push_frame size
    stp x29, x30, [sp, -\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset 29, -\size
    .cfi_offset 30, -\size + 8
    mov x29, sp
    .endm

function _start
    .cfi_undefined 30
    nop
    bl outer
    nop
end _start

function outer
    push_frame 48
    bl middle
    nop
end outer

function middle
    hint 25 // paciasp
    .cfi_window_save
    push_frame 32
    bl leaf
    nop
end middle

function leaf
    nop
    ret
end leaf

// As in the vdso and in musl, without an unwind entry.
    nop
    .type restorer, %function
restorer:
    mov x8, 139
    svc 0
    .size restorer, . - restorer
