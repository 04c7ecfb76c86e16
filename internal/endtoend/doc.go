// Package endtoend has only tests. They run the photoz binary as separate
// processes, to kill them and to measure them.
package endtoend
