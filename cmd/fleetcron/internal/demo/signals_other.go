//go:build !unix

package demo

func ignoreTerminalSignals() {}
