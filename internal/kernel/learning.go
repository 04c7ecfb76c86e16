package kernel

import "math"

// The formulas of mixture-density networks and their training.

// Softmax sets p ∝ 2^logits, for as many as there are logits. p may be logits.
func Softmax(p, logits []Vec) {
	var sum Vec
	top := logits[0]
	Highest(logits, &top)
	Relative(logits, p, &top, &sum)
	DivideBy(p[:len(logits)], &sum)
}

// highestLane raises top to each x.
//
//kernel:planes
func highestLane(x float32, top *common) { *top = greater(*top, x) }

// relativeLane sets p = 2^(logit − top), with a floor, and adds each to sum.
//
//kernel:planes
func relativeLane(logit float32, p *float32, top common, sum *common) {
	*p = exp2(clamp(logit-top, LogFloor/2, 0))
	*sum += *p
}

// divideByLane divides each p by sum.
//
//kernel:planes
func divideByLane(p *float32, sum common) { *p /= sum }

// addShareLane adds a share of each x to its sum.
//
//kernel:planes
func addShareLane(sum *float32, x float32, share uniform) { *sum += x * share }

// width turns a network's output into a Gaussian's width, short of the least.
func width(output float32) float32 { return exp2(clamp(output, -20, 4)) }

// gaussianOutputsLane turns a network's outputs into means and widths in the target's units.
//
//kernel:planes
func gaussianOutputsLane(mean, sigma *float32, rawMean, logWidth float32, centre, spread, minSigma uniform) {
	*mean, *sigma = fma(rawMean, spread, centre), fma(width(logWidth), spread, minSigma)
}

// gaussianLikelihoodLane gives log₂ of each Gaussian's weight times its density at y, but for a constant. Also
//
//	rate = 1/σ    free = (σ − minSigma)/σ    residual = (y − mean)/σ
//
//kernel:planes
func gaussianLikelihoodLane(level, rate, free, residual *float32, logit, mean, logWidth float32, y common, minSigma uniform) {
	w := width(logWidth)
	sigma := w + minSigma
	*rate = 1 / sigma
	*free, *residual = w**rate, (y-mean)**rate
	*level = logit - log2(sigma) - math.Log2E/2*(*residual**residual)
}

// gaussianGradientLane gives the derivatives of the weighted loss, in bits. byLogit comes in as π, each
// Gaussian's weight. With q its posterior share of the target, and the rest from [GaussianLikelihood]:
//
//	byLogit = π − q    byMean = −q·residual·rate·log₂e    byWidth = q·(1 − residual²)·free
//
//kernel:planes
func gaussianGradientLane(byLogit, byMean, byWidth *float32, q, rate, free, residual float32, weight common) {
	pull := q * residual
	*byLogit = (*byLogit - q) * weight
	*byMean = -math.Log2E * pull * rate * weight
	*byWidth = (q - pull*residual) * free * weight
}

// allowedShareLane raises importance to each allowed, and adds allowed·p to share.
//
//kernel:planes
func allowedShareLane(p, allowed float32, importance, share *common) {
	*importance, *share = greater(*importance, allowed), *share+allowed*p
}

// classGradientLane turns each class's probability p into the derivative of the weighted loss by its logit.
// With a = 1 for the classes allowed, the loss is −importance·log₂ Σ a·p, and so that is importance·p·(1 − a/Σ a·p).
//
//kernel:planes
func classGradientLane(p *float32, allowed float32, importance, share, weight common) {
	*p *= (importance - allowed*(importance/atLeast(share, 1e-30))) * weight
}

// The shares of Adam's two running means that each step keeps.
const (
	Beta1 = 0.9
	Beta2 = 0.99
)

// adamLane makes one step of AdamW, with g = clip·grad, and clears grad:
//
//	first ← β₁·first + (1−β₁)·g    second ← β₂·second + (1−β₂)·g²    weight ← keep·weight − size·first/√second
//
//kernel:planes
func adamLane(weight, grad, first, second *float32, clip, keep, size uniform) {
	g := *grad * clip
	*first = Beta1**first + (1-Beta1)*g
	*second = clamp(Beta2**second+(1-Beta2)*(g*g), 1e-12, math.MaxFloat32)
	*weight = keep**weight - size*(*first/sqrt(*second))
	*grad = 0
}
