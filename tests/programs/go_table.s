# The least that passes for a program of Go 1.20: one function, with a frame and an inlined call.
        .text
text:   .skip 32
end:
        .section .gopclntab, "a"
        .p2align 3
table:  .long 0xfffffff1
        .byte 0, 0, 1, 8
        .quad 1, 1, 0, names - table, units - table, files - table, values - table, index - table
names:  .asciz "main.outer"
inner:  .asciz "main.inner"
units:  .long 0
files:  .asciz "/made/up.go"
values: .byte 0
sizes:  .byte 2, 4, 32, 24, 31, 4, 0
file:   .byte 2, 32, 0
lines:  .byte 22, 16, 20, 16, 0
inlined: .byte 0, 16, 2, 16, 0
        .p2align 3
index:  .long 0, outer - index, end - text, 0
outer:  .long 0, 0, 0, 0, sizes - values, file - values, lines - values, 3, 0, 9
        .byte 0, 0, 0, 4
        .long 0, 0, inlined - values, -1, -1, -1, 0
calls:  .long 0, inner - names, 8, 19

        .section .noptrdata, "aw"
        .p2align 3
        .quad table
        .skip 16 * 8
        .quad 2, 2, 0, text, end, text
        .skip 17 * 8
        .quad calls

        .section .note.GNU-stack
