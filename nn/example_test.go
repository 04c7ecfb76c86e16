package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/photoz/photoz/nn"
)

// A committee learns y = x².
func Example() {
	var train, validation nn.Examples
	for i := range 200 {
		set, x := &train, float32(i)/100
		if i%4 == 0 {
			set = &validation
		}
		set.X, set.Y = append(set.X, x), append(set.Y, x*x)
	}
	committee, err := nn.TrainCommittee(context.Background(), train, validation, nn.CommitteeOptions{Architecture: nn.Architecture{1, 6, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", committee.Predict([]float32{1, 1.4}))
	// Output: [1.0 2.0]
}
