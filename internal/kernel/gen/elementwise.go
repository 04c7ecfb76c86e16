package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanewise builds a kernel that turns each register x of a into that of dst.
// The body finds its other operands in args: the Vecs first, then the scalars.
func lanewise(name string, vectors, scalars []string, body func(m *machine, x reg.Register, args []Op)) routine {
	params := "dst, a V"
	for _, v := range vectors {
		params += ", " + v + " V"
	}
	for _, s := range scalars {
		params += ", " + s + " float32"
	}
	return routine{name, params, func(m *machine) {
		args := make([]Op, len(vectors)+len(scalars))
		for i, s := range scalars {
			args[len(vectors)+i] = m.scalar(s)
		}
		dst, a := pointer("dst"), pointer("a")
		var others []Mem
		for _, v := range vectors {
			others = append(others, pointer(v))
		}
		for v := range vecBytes / m.bytes {
			for i, p := range others {
				args[i] = m.at(p, 0, v)
			}
			x := m.load(m.at(a, 0, v))
			body(m, x, args)
			move(x, m.at(dst, 0, v))
			m.release(x)
		}
	}}
}

func binary(name string, instruction func(...Op)) routine {
	return lanewise(name, []string{"b"}, nil, func(_ *machine, x reg.Register, args []Op) { instruction(args[0], x, x) })
}

func elementwise() []routine {
	return []routine{
		binary("add", VADDPS), binary("sub", VSUBPS), binary("mul", VMULPS), binary("div", VDIVPS),
		binary("min", VMINPS), binary("max", VMAXPS),
		lanewise("sqrt", nil, nil, func(_ *machine, x reg.Register, _ []Op) { VSQRTPS(x, x) }),
		lanewise("log2", nil, nil, func(m *machine, x reg.Register, _ []Op) { m.log2(x) }),
		lanewise("exp2", nil, nil, func(m *machine, x reg.Register, _ []Op) {
			m.clamp(x, x, -126, 127)
			m.exp2(x, x, exp2Fine)
		}),
		lanewise("affine", nil, []string{"scale", "shift"}, func(_ *machine, x reg.Register, args []Op) {
			VFMADD213PS(args[1], args[0], x)
		}),
		lanewise("clamp", nil, []string{"low", "high"}, func(_ *machine, x reg.Register, args []Op) {
			VMAXPS(args[0], x, x)
			VMINPS(args[1], x, x)
		}),
		lanewise("combine", []string{"b"}, []string{"wa", "wb"}, func(_ *machine, x reg.Register, args []Op) {
			VMULPS(args[1], x, x)
			VFMADD231PS(args[0], args[2], x)
		}),
		lanewise("mulAdd", []string{"b", "c"}, nil, func(m *machine, x reg.Register, args []Op) {
			b := m.load(args[0])
			VFMADD213PS(args[1], b, x)
			m.release(b)
		}),
		lanewise("ifLess", []string{"b", "yes", "no"}, nil, func(m *machine, x reg.Register, args []Op) {
			no := m.load(args[2])
			m.ifLess(x, x, args[0], args[1], no)
			m.release(no)
		}),
		lanewise("below", nil, []string{"limit"}, func(m *machine, x reg.Register, args []Op) {
			no := m.vec()
			zero(no)
			m.ifLess(x, x, args[0], m.constant(1), no)
			m.release(no)
		}),
	}
}
