// Package live tests what an operator sees: the real binary, on a real broker.
package live
