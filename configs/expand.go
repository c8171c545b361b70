package configs

// expandPipeline adds the keys that a pipeline's preset stands for, beneath its own.
func (c checker) expandPipeline() {
	at := c.at("preset")
	if !at.set() || at.node.shape != scalar {
		return
	}
	name, ok := at.text()
	if !ok {
		return
	}
	text, ok := presetYAML(name)
	if !ok {
		at.fail("there is no preset %q; %s", name, advise(name, presetNames()))
		c.at("topic").mute()
		return
	}
	if keys := at.generated(text); keys != nil {
		c.keepOwnDedup()
		c.node.underlay(keys)
	}
}

// generated parses the YAML that this key stands for. Mistakes in it are reported on the key's line.
func (c checker) generated(text []byte) *node {
	keys, err := parseYAML(text)
	if err != nil {
		c.fail("what this stands for cannot be read (%v); write the keys out instead", err)
		return nil
	}
	keys.walk(func(n *node) { n.file, n.line = c.node.file, c.node.line })
	return keys
}
