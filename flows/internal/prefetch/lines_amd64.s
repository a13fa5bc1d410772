#include "textflag.h"

// func lines(at, size uintptr)
TEXT ·lines(SB), NOSPLIT, $0-16
	MOVQ at+0(FP), AX
	MOVQ size+8(FP), BX
	ADDQ AX, BX
	ANDQ $-64, AX

next:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), for which the assembler has no name
	ADDQ $64, AX
	CMPQ AX, BX
	JB   next
	RET
