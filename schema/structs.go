package schema

import (
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/setting"
)

// The fields of a struct column are columns too, named as in object.mag_u. One struct may be the scope: its
// fields then go by their own names, so that every spelling, error and extinction is found there as in a flat table.

// member is a field inside a struct column, at any depth.
type member struct {
	field  arrow.Field
	column int    // in the schema
	path   []int  // the field's position in each struct on the way
	parent string // the struct's full name
}

// mostScopes bounds the structs that are searched without being named.
const mostScopes = 100

// addMembers lists what is inside a field, if it is a struct.
func (c *columns) addMembers(name string, outer member) {
	kind, ok := outer.field.Type.(*arrow.StructType)
	if !ok {
		return
	}
	c.structs = append(c.structs, name)
	for i, field := range kind.Fields() {
		inner := member{field, outer.column, append(slices.Clone(outer.path), i), name}
		full := name + "." + strings.TrimSpace(field.Name)
		c.members, c.names = append(c.members, inner), append(c.names, full)
		c.addMembers(full, inner)
	}
}

// memberAt returns nil for a column of the schema itself.
func (c *columns) memberAt(i int) *member {
	if i < c.schema.NumFields() {
		return nil
	}
	return &c.members[i-c.schema.NumFields()]
}

func (c *columns) field(s source) arrow.Field {
	if m := c.memberAt(s.column); m != nil {
		return m.field
	}
	return c.schema.Field(s.column)
}

// within returns the columns with one struct as the scope. An outer column that has the name of one of its
// fields is hidden, and then so are the outer errors, which belong to another measurement.
func (c *columns) within(scope string) *columns {
	inner := *c
	inner.scope, inner.names = scope, slices.Clone(c.names)
	own := map[string]bool{}
	for i, name := range c.names {
		if m := c.memberAt(i); m != nil && strings.HasPrefix(name, scope+".") {
			inner.names[i] = name[len(scope)+1:]
			own[fold(inner.names[i])] = true
		}
	}
	outer := inner.names[:c.schema.NumFields()]
	twins := slices.ContainsFunc(outer, func(name string) bool { return own[fold(name)] && namesAnyOf(name, "mag", "flux") })
	for i, name := range outer {
		if own[fold(name)] || twins && namesAnyOf(name, "err", "ivar") {
			outer[i] = "." + name
		}
	}
	inner.index()
	return &inner
}

func namesAnyOf(name string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(fold(name), word) })
}

// local returns a name or a pattern as it is written within the scope.
func (c *columns) local(name string) string {
	if rest, ok := cutScope(name, c.scope); ok && c.scope != "" {
		return rest
	}
	return name
}

func cutScope(name, scope string) (rest string, ok bool) {
	name = strings.TrimSpace(name)
	if n := len(scope); len(name) > n+1 && name[n] == '.' && strings.EqualFold(name[:n], scope) {
		return name[n+1:], true
	}
	return "", false
}

// namedByStruct reports whether a pattern's meaning lies in the name of its struct, as in flux.{band}.
func namedByStruct(scope, pattern string) bool {
	return pattern == placeholder && namesAnyOf(scope[strings.LastIndexByte(scope, '.')+1:], "mag", "flux", "err", "ivar")
}

// scopeOf returns the innermost struct that a pattern starts with, or "".
func (c *columns) scopeOf(pattern string) (scope string) {
	for _, name := range c.structs {
		if rest, ok := cutScope(pattern, name); ok && len(name) > len(scope) && !namedByStruct(name, rest) {
			scope = name
		}
	}
	return scope
}

// resolveInStructs reads the photometry of the only struct that has it. notFound is the error for the outer columns.
func (c *columns) resolveInStructs(l Layout, o Options, notFound error) (*Reading, error) {
	if len(c.structs) > mostScopes {
		return nil, notFound
	}
	var (
		found    *Reading
		failure  error
		patterns []string
	)
	for _, scope := range c.structs {
		reading, pattern, err := c.within(scope).resolve(l, o)
		if errors.Is(err, ErrNoPhotometry) || namedByStruct(scope, pattern) {
			continue
		}
		if pattern == "" {
			pattern = native.pattern
		}
		if found, failure, patterns = reading, err, append(patterns, scope+"."+pattern); err != nil {
			failure = setting.Errorf("in the struct column %q: %w", scope, err)
		}
	}
	switch len(patterns) {
	case 0:
		return nil, notFound
	case 1:
		return found, failure
	}
	return nil, setting.Errorf("%d struct columns could hold the photometry: choose one with %v", len(patterns), oneOf(settingColumns, patterns))
}

// onlyMember returns the field of this name if exactly one struct has it.
func (c *columns) onlyMember(name string) (s source, err error) {
	for _, m := range c.members {
		if fold(m.field.Name) != name {
			continue
		} else if s.found() {
			return source{}, nil
		}
		if s, err = c.find(m.parent + "." + strings.TrimSpace(m.field.Name)); err != nil {
			break
		}
	}
	return s, err
}

// outer is the position in the schema of the column that holds the source.
func (s source) outer() int {
	if s.member != nil {
		return s.member.column
	}
	return s.column
}

// in returns the source's array, and shows visit each struct around it. Where one of those is null, the array may hold anything.
func (s source) in(batch arrow.RecordBatch, visit func(around arrow.Array)) arrow.Array {
	a := batch.Column(s.outer())
	if s.member != nil {
		for _, i := range s.member.path {
			if visit != nil {
				visit(a)
			}
			a = a.(*array.Struct).Field(i)
		}
	}
	return a
}
