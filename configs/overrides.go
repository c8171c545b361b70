package configs

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const variablePrefix = "WEIR_"

// Overrides tells what the environment and the command line did to a Config.
type Overrides struct {
	Applied []string // the variables and flags that set a key
	Ignored []string // the WEIR_ variables that neither set a key nor appear in a file
}

// overridableKeys lists the keys under the section t that take one value, or a list of words.
func overridableKeys(path string, t reflect.Type) []string {
	var keys []string
	for _, s := range settingsOf(t) {
		if inner := sectionOf(s); inner != nil {
			keys = append(keys, overridableKeys(joinKey(path, s.key), inner)...)
		} else if !isSection(s.Type) {
			keys = append(keys, joinKey(path, s.key))
		}
	}
	return keys
}

func variableFor(key string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func flagFor(key string) string { return strings.NewReplacer(".", "-", "_", "-").Replace(key) }

// addOverrides lays the environment, and then the flags that are named for a key, over the files.
// A variable that the files use as ${NAME} means only what they say, as in "${WEIR_STATE_DIR}/a".
func (l *layers) addOverrides(flags *pflag.FlagSet, usedInFiles map[string]bool) {
	for _, key := range overridableKeys("", reflect.TypeFor[Config]()) {
		// Binding fails only for no key or no flag.
		if name := variableFor(key); os.Getenv(name) != "" && !usedInFiles[name] {
			_ = l.viper.BindEnv(key, name)
			l.origins[key] = name
		}
		if name := flagFor(key); flags.Changed(name) {
			_ = l.viper.BindPFlag(key, flags.Lookup(name))
			l.origins[key] = "--" + name
		}
	}
}

func (l *layers) applied() []string { return slices.Sorted(maps.Values(l.origins)) }

// overrideNode is the value of a variable or a flag, for a key of type t. Its name stands in for a file's.
func overrideNode(origin, text string, t reflect.Type) *node {
	if t.Kind() != reflect.Slice {
		return &node{shape: scalar, text: text, file: origin, override: true}
	}
	words := &node{shape: list, file: origin, override: true}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		words.children = append(words.children, overrideNode(origin, word, t.Elem()))
	}
	return words
}

// checkVariables refuses the WEIR_ variables that were plainly meant to set a key, and returns the other strangers.
func (l *loader) checkVariables(usedInFiles map[string]bool) (ignored []string) {
	var known []string
	for _, key := range overridableKeys("", reflect.TypeFor[Config]()) {
		known = append(known, variableFor(key))
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(entry, "=")
		ours := strings.HasPrefix(strings.ToUpper(name), variablePrefix) && !belongsToAnother(name, value)
		understood := slices.Contains(known, name) || usedInFiles[name]
		if !ours || understood || value == "" {
			continue
		}
		if fix := adviseVariable(name, known); fix != "" {
			l.problems = append(l.problems, Problem{File: name, Message: "this environment variable sets no key; " + fix})
		} else {
			ignored = append(ignored, name)
		}
	}
	return ignored
}

// adviseVariable says how to mend an unknown variable, or nothing if it resembles no key.
func adviseVariable(name string, known []string) string {
	name = strings.ToUpper(name)
	var keys []string // without the prefix, which would make all names alike
	for _, variable := range known {
		keys = append(keys, strings.TrimPrefix(variable, variablePrefix))
	}
	if likely := likeliest(strings.TrimPrefix(name, variablePrefix), keys); likely != "" {
		return "did you mean " + variablePrefix + likely + "?"
	}
	for _, s := range settingsOf(reflect.TypeFor[Config]()) {
		section := variableFor(s.key) + "_"
		if !strings.HasPrefix(name+"_", section) {
			continue
		}
		if s.Type.Kind() == reflect.Slice {
			return "write " + s.key + " in the file, where ${" + name + "} stands for this variable"
		}
		inSection := func(variable string) bool { return strings.HasPrefix(variable+"_", section) }
		return advise("", slices.DeleteFunc(slices.Clone(known), func(variable string) bool { return !inSection(variable) }))
	}
	return ""
}

// belongsToAnother reports whether a variable is one of weir's test suite,
// or one that Kubernetes sets for a service with a name such as weir-mqtt.
func belongsToAnother(name, value string) bool {
	forTests := regexp.MustCompile(`^WEIR_(SHARED|BINARY|MOSQUITTO|SEEDS|TEST_.*)$`).MatchString(name)
	serviceLink := regexp.MustCompile(`_SERVICE_(HOST|PORT)|_PORT_\d+_`).MatchString(name)
	serviceAddress := strings.HasSuffix(name, "_PORT") && strings.Contains(value, "://")
	return forTests || serviceLink || serviceAddress
}
