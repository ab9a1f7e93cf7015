# Symbols and code that profilers get wrong. It is linked as a library, and never run.
	.text

	.macro function name
	.type \name, @function
\name:
	.endm

	.globl exported
	.weak weak_alias
	function weak_alias
	function __local_alias
	function exported
	.cfi_startproc
	call strlen@PLT
	jne exported.cold
	ret
	.cfi_endproc
	.size exported, .-exported
	.size weak_alias, .-exported
	.size __local_alias, .-exported

	function hidden_first
	.cfi_startproc
	add $1, %eax
	ret
	.cfi_endproc
	.size hidden_first, .-hidden_first

	function hidden_second
	.cfi_startproc
	sub $2, %eax
	ret
	.cfi_endproc
	.size hidden_second, .-hidden_second

	function without_size
	.fill 8, 1, 0x90
	ret

	function skips_lock
	je 1f
	lock
1:	cmpxchg %ecx, (%rdi)
	jne exported
	jmp 2f
	.byte 0x06, 0x0f, 0xff
2:	ret
	.size skips_lock, .-skips_lock

	.fill 16, 1, 0xcc

	function exported.cold
	ud2
	.size exported.cold, .-exported.cold

	.section .note.GNU-stack, "", @progbits
