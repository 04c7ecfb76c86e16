// Package stream moves Arrow batches through Kafka without losing or repeating a row.
//
// [Connect] gives a [Cluster]. Its Publisher sends the rows of files to a
// topic, its Serve applies a [Transform] to a topic and writes the results to
// another, and its Export keeps a topic's rows in a folder, each exactly once.
//
// An error that an option would put right holds a [setting.Error] that names it.
package stream
