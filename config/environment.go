package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/suggest"
)

const variablePrefix = "PHOTOZ_"

// injected matches what Kubernetes sets in every pod for each service whose
// name starts with "photoz", such as PHOTOZ_SERVICE_HOST and PHOTOZ_PORT_80_TCP.
var injected = regexp.MustCompile(`_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?)=|_PORT=(tcp|udp|sctp)://`)

// Variable returns the name of the environment variable that sets a flag.
func Variable(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readEnvironment returns the settings in environ and the YAML file that it
// names. An empty variable counts as unset.
func readEnvironment(environ, known []string) (settings layer, file string, err error) {
	settings = layer{}
	for _, entry := range environ {
		variable, text, _ := strings.Cut(entry, "=")
		tail, ours := strings.CutPrefix(variable, variablePrefix)
		if !ours || text == "" {
			continue
		}
		switch name := flagName(tail); {
		case slices.Contains(known, name):
			settings[name] = givenValue{text: text, origin: variable}
		case name == "config":
			file = text
		case tail == "KERNEL": // read by the vector kernels as they start
		case !injected.MatchString(entry):
			advice := "unset it"
			if meant := suggest.Closest(name, slices.Concat(known, []string{"config", "kernel"})); meant != "" {
				advice = "did you mean " + Variable(meant) + "?"
			}
			return nil, "", fmt.Errorf("the environment variable %s is not a setting of photoz (%s)", variable, advice)
		}
	}
	return settings, file, nil
}
