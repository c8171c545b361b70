package agent

// RunWithHooks is Run with hooks on the graph, by which a test can end the process while a message is in hand.
var RunWithHooks = run
