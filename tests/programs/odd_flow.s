# What compilers never write, but glibc and OpenSSL do.
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm
        .macro end name
        .size \name, . - \name
        .endm

        .text
function past_lock
0:      test %esi, %esi
        je 1f
        lock
1:      cmpxchg %edx, (%rdi)
        jne 0b
        ret
end past_lock

function into_neighbour
        test %edi, %edi
        jne inside_neighbour
        js 1f
        nop
1:      ret
end into_neighbour

function neighbour
        xor %eax, %eax
inside_neighbour:
        inc %eax
        ret
end neighbour

# Each island of data looks like the start of a ten-byte movabs.
function among_data
        jmp after_first_island
        .byte 0x48, 0xb8
after_first_island:
        dec %edi
        jmp after_second_island
        .byte 0x48, 0xb8
after_second_island:
        test %edi, %edi
        jne after_first_island
        .fill 10, 1, 0x90
        ret
end among_data

function known_by_sample
        jmp *%rdi
        .byte 0x48, 0xb8
sampled:
        dec %esi
        jne sampled
        .fill 10, 1, 0x90
        ret
end known_by_sample

# An exception handler that goes on in the middle of a loop.
function with_landing_pad
0:      call neighbour
1:      dec %ebx
        jne 0b
        ret
        mov %rax, %rdi
        jmp 1b
end with_landing_pad

# If the call returned, this would be a loop.
function after_abort
        jmp 1f
0:      call abort@PLT
1:      test %edi, %edi
        js 0b
        ret
end after_abort

        .section .note.GNU-stack, "", @progbits
