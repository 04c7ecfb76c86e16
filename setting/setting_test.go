package setting_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/photoz/photoz/setting"
)

func ExampleExplain() {
	const unit setting.Name = "Unit"
	err := fmt.Errorf("a.csv: %w", setting.Errorf("column %q has no unit: give %s", "flux_g", unit.To("nJy")))
	fmt.Println(err)
	fmt.Println(setting.Explain(err, func(c setting.Choice) string {
		return strings.ToLower(string(c.Name)) + ": " + c.Value
	}))
	// Output:
	// a.csv: column "flux_g" has no unit: give Unit="nJy"
	// a.csv: column "flux_g" has no unit: give unit: nJy
}

func TestSettingsSurviveWrappingAndUsersTextDoesNotChange(t *testing.T) {
	const a, b setting.Name = "A", "B"
	inner := setting.Errorf("%s: column %q: %w", a, "A 100%s", io.EOF)
	outer := setting.Errorf("%w; or %v", fmt.Errorf("file A: %w", inner), setting.Errorf("try %s", b.To("1")))
	err := errors.Join(errors.New("A"), outer, setting.Errorf("%s again", b))

	got := setting.Explain(err, func(c setting.Choice) string { return "<" + string(c.Name) + c.Value + ">" })
	if want := "A\nfile A: <A>: column \"A 100%s\": EOF; or try <B1>\n<B> again"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var typed *setting.Error
	if !errors.Is(err, io.EOF) || !errors.As(err, &typed) {
		t.Fatal("the causes were lost")
	}
	if got, want := typed.Choices(), []setting.Choice{{Name: a}, {Name: b, Value: "1"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
