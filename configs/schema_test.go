package configs_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"weir/configs"
	"weir/internal/testing/conformance"
)

func schemaValidator(t *testing.T) func(text string) error {
	text, err := configs.Schema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("weir.schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("weir.schema.json")
	return func(text string) error {
		var config any
		if err := yaml.Unmarshal([]byte(text), &config); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(config)
	}
}

func TestSchemaAcceptsWorkingConfigs(t *testing.T) {
	validate := schemaValidator(t)
	paths, _ := filepath.Glob("examples/*.yaml")
	for _, c := range conformance.Cases(t) {
		paths = append(paths, c.Config)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, preset := range configs.Presets() {
		var keys map[string]any
		if err := yaml.Unmarshal([]byte(preset.YAML), &keys); err != nil {
			t.Fatal(err)
		}
		text, _ := yaml.Marshal(map[string]any{"pipelines": []any{keys}})
		if err := validate(string(text)); err != nil {
			t.Errorf("preset %s: %v", preset.Name, err)
		}
	}
	if err := validate(`pipelines: [{window: {type: "${TYPE}"}, aggregates: [rate, p99.9], trigger: {any: [{all: [{count: "${N}"}]}]}}]`); err != nil {
		t.Error(err)
	}
}

func TestSchemaRefusesMistakes(t *testing.T) {
	validate := schemaValidator(t)
	for _, text := range []string{
		"pipeline: []", "state_ttl: 60", `state_ttl: "60"`, "memory_limit: lots", "upstreams: [{type: influx}]",
		"pipelines: [{window: {type: hopping}}]", "pipelines: [{aggregates: [avg]}]", "pipelines: [{preset: tasmotta}]",
		"pipelines: [{trigger: {any: [{count: 1.5}]}}]", "pipelines: [{also: [{format: xml}]}]", "pipelines: [{time: {unit: h}}]",
	} {
		if validate(text) == nil {
			t.Errorf("%s: accepted", text)
		}
	}
}
