package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/photoz/photoz/internal/suggest"
)

const maxSettingsBytes = 1 << 20

// quotedWord matches a word of the file that the parser repeats in a message. It may be a password.
var quotedWord = regexp.MustCompile(` '[\w-]+'`)

// settingsFile walks YAML nodes instead of decoding them, so that each value
// keeps its text: the label 007 is not 7, and the band N is not false.
type settingsFile struct {
	path     string
	commands map[string]*pflag.FlagSet
	sections map[string]layer // by command; "" is the top of the file
}

func readSettingsFile(path string, commands map[string]*pflag.FlagSet, known []string) (map[string]layer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSettingsBytes+1))
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	if len(text) > maxSettingsBytes {
		return nil, fmt.Errorf("%s is over 1 MiB, too large for a file of settings; is it the right file for --config?", path)
	}
	f := settingsFile{path: path, commands: commands, sections: map[string]layer{}}
	return f.sections, f.parse(text, known)
}

func (f settingsFile) parse(text []byte, known []string) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			problem := quotedWord.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "")
			return fmt.Errorf("%s is not valid YAML: %s; indent with spaces, put a plain space after each colon, and put values with punctuation in quotes",
				f.path, problem)
		}
		if err := f.readSection("", document.Content[0], known); err != nil {
			return err
		}
	}
}

// readSection reads the settings of one command, or for "" those of all.
func (f settingsFile) readSection(command string, node *yaml.Node, known []string) error {
	if node = followAlias(node); isUnset(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("%s: expected lines of the form \"setting: value\", with a space after the colon", f.at(node))
	}
	if f.sections[command] != nil {
		return fmt.Errorf("%s: a second document, or a second section for one command; join the two", f.at(node))
	}
	settings := layer{}
	f.sections[command] = settings
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], followAlias(pair[1])
		name := flagName(key.Value)
		_, twice := settings[name]
		var err error
		switch flags := f.commands[name]; {
		case command == "" && flags != nil && (value.Kind == yaml.MappingNode || !slices.Contains(known, name)):
			err = f.readSection(name, value, settingNames(flags))
		case !slices.Contains(known, name):
			err = f.unknownKey(command, key, known)
		case twice:
			err = fmt.Errorf("%s: %s is set twice; keep one", f.at(key), name)
		case !isUnset(value):
			settings[name], err = f.readValue(fmt.Sprintf("%s: %s", f.at(key), name), value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f settingsFile) unknownKey(command string, key *yaml.Node, known []string) error {
	typed, owner := withoutValue(key.Value), command
	if command == "" {
		owner, known = "photoz", slices.Concat(known, slices.Sorted(maps.Keys(f.commands)))
	}
	return fmt.Errorf("%s: %q is not a setting of %s%s", f.at(key), typed, owner, suggest.Hint(flagName(typed), known))
}

// readValue reads text, a list, or a mapping as the items KEY=VALUE.
func (f settingsFile) readValue(origin string, node *yaml.Node) (givenValue, error) {
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" || node.Anchor != "" && node.Kind == yaml.ScalarNode && node.Value == "" {
		return givenValue{}, fmt.Errorf("%s: YAML takes a leading ! or & as markup; put the value in quotes", origin)
	}
	if node.Kind == yaml.ScalarNode {
		return givenValue{text: strings.TrimSuffix(node.Value, "\n"), origin: origin}, nil
	}
	items, size := []string{}, 0
	for i, child := range node.Content {
		if child = followAlias(child); child.Kind != yaml.ScalarNode {
			return givenValue{}, fmt.Errorf("%s: an item is itself a list or a mapping; write each as plain text, such as KEY=VALUE", origin)
		}
		if size += len(child.Value); size > maxSettingsBytes {
			return givenValue{}, fmt.Errorf("%s: its aliases expand to over 1 MiB", origin)
		}
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			items[len(items)-1] += "=" + child.Value
		} else {
			items = append(items, child.Value)
		}
	}
	return givenValue{items: items, origin: origin}, nil
}

func (f settingsFile) at(node *yaml.Node) string {
	return fmt.Sprintf("%s, line %d", f.path, node.Line)
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// isUnset reports a key with nothing after it, or with null.
func isUnset(node *yaml.Node) bool {
	return node.Tag == "!!null" && node.Anchor == ""
}
