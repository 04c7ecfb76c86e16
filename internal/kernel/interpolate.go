package kernel

// Summit refines index, the place of each row's highest value, by the parabola
// through it and its neighbours. At an end of the plane it stays there.
func Summit(dst *Vec, values []Vec, index *Vec) {
	var left, top, right Vec
	Gather(&top, values, index)
	Affine(&left, index, 1, -1)
	Gather(&left, values, &left)
	Gather(&right, values[min(1, len(values)-1):], index)
	Vertex(dst, index, &left, &top, &right, float32(len(values)-1))
}

// vertexLane finds the top of the parabola through three values around index, within [0, last].
//
//kernel:lanewise
func vertexLane(dst *float32, index, left, top, right float32, last uniform) {
	rise, fall := top-left, top-right
	*dst = clamp(index+(rise-fall)/clamp(2*(rise+fall), 1e-30, 1e38), 0, last)
}

// Interpolate reads a plane at fractional places, linearly, and level beyond its ends.
func Interpolate(dst *Vec, values []Vec, place *Vec) {
	var within, low, high Vec
	Clamp(&within, place, 0, float32(len(values)-1))
	Gather(&low, values, &within)
	Gather(&high, values[1:], &within)
	Between(dst, &within, &low, &high)
}

// betweenLane goes from low to high by the fractional part of place.
//
//kernel:lanewise
func betweenLane(dst *float32, place, low, high float32) {
	*dst = line(low, high, place-floor(place))
}
