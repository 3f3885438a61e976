//go:build !linux

package store

// Only Linux has a call for this.
func hasWriter(string) bool { return false }
