package main

import "testing"

func TestNZPage(t *testing.T) { follow(t, "docs/nz.md", nil) }
