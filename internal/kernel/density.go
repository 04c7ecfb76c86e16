package kernel

// The formulas of densities on a grid. A plane has a Vec for each point.
//
// A density's cdf holds the sum of the points before each one, and half of that one. So the
// integral by trapezoids of unit width is cdf[z] − cdf[0]. A total starts from what it holds.

// LogFloor is log₂ of the least relative probability. It keeps every density
// positive, and products of two of them clear of subnormal numbers.
const LogFloor = -60

// probability is 2^x, and at least 2^LogFloor.
func probability(x float32) float32 { return roughExp2(atLeast(x, LogFloor)) }

// mixLane sets dst = a·wa + b·wb.
//
//kernel:planes
func mixLane(dst *float32, a, b float32, wa, wb common) { *dst = a*wa + b*wb }

// gentlerBendLane gives half the lesser of the curvatures at b and at c, of four values in a row, from 0 to most.
//
//kernel:planes
func gentlerBendLane(bend *float32, a, b, c, d float32, most uniform) {
	*bend = 0.5 * clamp(lesser((b-a)+(b-c), (c-b)+(c-d)), 0, most)
}

func line(from, to, t float32) float32 { return from + t*(to-from) }

// parabola goes the share t of the way from one level to the next: (1 − t)·from + t·to + t·(1 − t)·bend.
func parabola(from, to, bend, t float32) float32 { return from + t*((to-from+bend)-t*bend) }

// fitDensityLane sets dst = sum·2^(power·(level − peak)), and cumulates it. Each point is the share t of the
// way between two coarse ones, along a parabola for the level and a line for the sum.
//
//kernel:planes
func fitDensityLane(dst, cdf *float32, total *common, level, nextLevel, bend, sum, nextSum coarse, t perPoint, peak, power common) {
	p := line(sum, nextSum, t) * probability(power*(parabola(level, nextLevel, bend, t)-peak))
	*dst, *cdf, *total = p, *total+0.5*p, *total+p
}

// temperLane multiplies p by 2^(power·(level − peak)), with the level of [FitDensity], and adds it to total.
//
//kernel:planes
func temperLane(p *float32, total *common, level, nextLevel, bend coarse, t perPoint, peak, power common) {
	*p *= probability(power * (parabola(level, nextLevel, bend, t) - peak))
	*total += *p
}

// NoScore is below the level of any fit.
const NoScore = -1e30

// mergeScoresLane adds the probability of a coarse fit, as [FitDensity] follows it, to that of sum·2^level.
// A row whose keep is not positive is left as it is.
//
//kernel:planes
func mergeScoresLane(level, sum *float32, coarseLevel, nextLevel, bend, coarseSum, nextSum coarse, t perPoint, keep common) {
	other, otherSum := ifLess(0, keep, parabola(coarseLevel, nextLevel, bend, t), NoScore), ifLess(0, keep, line(coarseSum, nextSum, t), 0)
	top := greater(*level, other)
	*level, *sum = top, *sum*probability(*level-top)+otherSum*probability(other-top)
}

// blendLane cumulates q = p·own + other·share, and adds q·arm to moment. It leaves q·scale
// in p, raises best to that, and then sets index to the point's number.
//
//kernel:planes
func blendLane(p, cdf *float32, other float32, own, share common, scale, arm, number perPoint, total, moment, index, best *common) {
	q := *p*own + other*share
	*p, *cdf, *total, *moment = q*scale, *total+0.5*q, *total+q, *moment+q*arm
	*index, *best = ifLess(*best, *p, number, *index), atLeast(*best, *p)
}

// normaliseLane multiplies p by scale, and sets it to rest if it is then under least·unit, but not 0.
//
//kernel:planes
func normaliseLane(p *float32, scale common, unit perPoint, least, rest uniform) {
	scaled := *p * scale
	*p = ifLess(scaled, least*unit, ifLess(0, *p, rest, 0), scaled)
}

// gapsLane turns each place into its scaled distance from the next, lowers least to that, and leaves a copy in tightest.
//
//kernel:planes
func gapsLane(place, tightest *float32, next float32, scale perPoint, least *common) {
	*place = (next - *place) * scale
	*least = lesser(*place, *least)
	*tightest = *least
}

// valleyLane raises depth to gap/max(left, right), if the gap is at least wide, and then lowers right to the gap.
//
//kernel:lanewise
func valleyLane(depth, right *float32, gap, left float32, wide uniform) {
	*depth, *right = ifLess(gap, wide, *depth, greater(gap/greater(left, *right), *depth)), lesser(*right, gap)
}
