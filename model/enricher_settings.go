package model

import "github.com/apache/arrow-go/v18/arrow"

// Model returns the model that the enricher applies.
func (e *Enricher) Model() *Model { return e.model }

// Options returns those that the enricher was made with. Their slices and maps must not be changed.
func (e *Enricher) Options() Options { return e.options }

// Metadata returns what the enricher adds to the schema metadata of every batch.
func (e *Enricher) Metadata() arrow.Metadata { return e.metadata }
