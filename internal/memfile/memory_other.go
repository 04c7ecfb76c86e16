//go:build !linux

package memfile

func inMemory() *File { return nil }
