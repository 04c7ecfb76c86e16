package kernel

// Summit refines index, the place of each row's highest value, by the parabola
// through it and its neighbours. At an end of the plane it stays there.
func Summit(dst *Vec, values []Vec, index *Vec) {
	var left, top, right, fall Vec
	Gather(&top, values, index)
	Affine(&left, index, 1, -1)
	Gather(&left, values, &left)
	Affine(&right, index, 1, 1)
	Gather(&right, values, &right)
	Sub(&left, &top, &left)
	Sub(&right, &top, &right)
	Combine(&fall, &left, &right, 2, 2)
	Clamp(&fall, &fall, 1e-30, 1e38)
	Sub(&left, &left, &right)
	Div(&left, &left, &fall)
	Add(dst, index, &left)
	Clamp(dst, dst, 0, float32(len(values)-1))
}

// Interpolate reads a plane at fractional places, linearly, and level beyond its ends.
func Interpolate(dst *Vec, values []Vec, place *Vec) {
	var whole, fraction, low, high Vec
	Clamp(&fraction, place, 0, float32(len(values)-1))
	for i, x := range &fraction {
		whole[i] = float32(int32(x))
	}
	Sub(&fraction, &fraction, &whole)
	bracket(&low, &high, values, &whole)
	MulAdd(dst, &high, &fraction, &low)
}

// Invert finds the fractional place at which an ascending plane reaches target.
func Invert(dst *Vec, values []Vec, target *Vec) {
	var whole, low, rise Vec
	Search(&whole, values[:len(values)-1], target)
	bracket(&low, &rise, values, &whole)
	Sub(&low, target, &low)
	Div(&low, &low, &rise)
	Clamp(&low, &low, 0, 1)
	Add(dst, &whole, &low)
}

// bracket gives the value at a whole place, and the rise from it to the next.
func bracket(value, rise *Vec, values []Vec, place *Vec) {
	Gather(value, values, place)
	Gather(rise, values[1:], place)
	Sub(rise, rise, value)
}
