//go:build !linux

package store

import "os"

// Only Linux has calls for these.

func hasWriter(string) bool { return false }

func startWriteBack(*os.File, int64, int64) {}
