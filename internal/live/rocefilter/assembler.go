package rocefilter

import "golang.org/x/net/bpf"

// assembler lets jumps name their targets. Classic BPF jumps only forward, and at most 255
// instructions on a condition, which is several times the length of the whole filter.
type assembler struct{ program []bpf.Instruction }

// label holds the positions of the jumps that wait for it to be placed.
type label struct{ jumps []int }

func (a *assembler) emit(instructions ...bpf.Instruction) {
	a.program = append(a.program, instructions...)
}

func (a *assembler) jump(to *label) {
	to.jumps = append(to.jumps, len(a.program))
	a.emit(bpf.Jump{})
}

func (a *assembler) jumpIf(test bpf.JumpTest, value uint32, to *label) {
	to.jumps = append(to.jumps, len(a.program))
	a.emit(bpf.JumpIf{Cond: test, Val: value})
}

// place points the label's jumps at the next instruction.
func (a *assembler) place(l *label) {
	for _, at := range l.jumps {
		skip := len(a.program) - at - 1
		if jump, ok := a.program[at].(bpf.JumpIf); ok {
			jump.SkipTrue = uint8(skip)
			a.program[at] = jump
		} else {
			a.program[at] = bpf.Jump{Skip: uint32(skip)}
		}
	}
}
