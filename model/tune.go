package model

import (
	"os"
	"strconv"
	"strings"
)

var Debug string
var tune = map[string]float64{}
var tuned struct {
	shallow, hide, noerr float64
	colour               float32
}

func init() { SetTune(os.Getenv("TUNE")) }
func SetTune(s string) map[string]float64 {
	tune = map[string]float64{"K": 4, "epochs": 120, "batches": 2, "rate": 6e-3, "decay": 0.05, "h1": 64, "h2": 64, "h3": 32, "perfold": 1, "members": 5,
		"errfloor": 0.3, "mark": 2, "typew": 0.3, "shallow": 0.12, "hide": 0.12, "noerr": 0.05}
	for _, f := range strings.Fields(s) {
		k, v, _ := strings.Cut(f, "=")
		tune[k], _ = strconv.ParseFloat(v, 64)
	}
	tuned.shallow, tuned.hide, tuned.noerr, tuned.colour = tune["shallow"], tune["hide"], tune["noerr"], float32(tune["colour"])
	return tune
}
