package kernel

// The formulas of one operation. In each, dst may be one of the operands.

// addLane sets dst = a + b.
//
//kernel:lanewise
func addLane(dst *float32, a, b float32) { *dst = a + b }

// subLane sets dst = a − b.
//
//kernel:lanewise
func subLane(dst *float32, a, b float32) { *dst = a - b }

// mulLane sets dst = a·b.
//
//kernel:lanewise
func mulLane(dst *float32, a, b float32) { *dst = a * b }

// divLane sets dst = a/b.
//
//kernel:lanewise
func divLane(dst *float32, a, b float32) { *dst = a / b }

// minLane sets dst to the lesser of a and b, and to b if either is NaN.
//
//kernel:lanewise
func minLane(dst *float32, a, b float32) { *dst = lesser(a, b) }

// maxLane sets dst to the greater of a and b, and to b if either is NaN.
//
//kernel:lanewise
func maxLane(dst *float32, a, b float32) { *dst = greater(a, b) }

// sqrtLane sets dst = √a.
//
//kernel:lanewise
func sqrtLane(dst *float32, a float32) { *dst = sqrt(a) }

// exp2Lane sets dst = 2^a, with a first clamped to [−126, 127].
//
//kernel:lanewise
func exp2Lane(dst *float32, a float32) { *dst = exp2(clamp(a, -126, 127)) }

// log2Lane sets dst = log₂ a, which stays within [−126, 128] for any a.
//
//kernel:lanewise
func log2Lane(dst *float32, a float32) { *dst = log2(a) }

// affineLane sets dst = a·scale + shift.
//
//kernel:lanewise
func affineLane(dst *float32, a float32, scale, shift uniform) { *dst = fma(a, scale, shift) }

// clampLane limits a to [low, high]. NaN becomes low.
//
//kernel:lanewise
func clampLane(dst *float32, a float32, low, high uniform) { *dst = clamp(a, low, high) }

// combineLane sets dst = a·wa + b·wb.
//
//kernel:lanewise
func combineLane(dst *float32, a, b float32, wa, wb uniform) { *dst = a*wa + b*wb }

// mulAddLane sets dst = a·b + c.
//
//kernel:lanewise
func mulAddLane(dst *float32, a, b, c float32) { *dst = a*b + c }

// ifLessLane sets dst to yes where a < b, and to no elsewhere.
//
//kernel:lanewise
func ifLessLane(dst *float32, a, b, yes, no float32) { *dst = ifLess(a, b, yes, no) }

// belowLane sets dst to 1 where a < limit, and to 0 elsewhere.
//
//kernel:lanewise
func belowLane(dst *float32, a float32, limit uniform) { *dst = ifLess(a, limit, 1, 0) }

// fillLane sets every lane of dst to value.
//
//kernel:lanewise
func fillLane(dst *float32, value uniform) { *dst = value }

// nearestLane rounds a to a whole number.
//
//kernel:lanewise
func nearestLane(dst *float32, a float32) { *dst = floor(a + 0.5) }
