package stored

// Alias is a line of the EAZY translate file that a model was built with.
type Alias struct {
	Column  string  `cbor:"column"`
	Meaning string  `cbor:"meaning"`
	Band    string  `cbor:"band,omitempty"`
	Factor  float64 `cbor:"factor,omitempty"`
}
