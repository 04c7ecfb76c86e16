package main

import (
	"fmt"
	"go/ast"
	goconstant "go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"path/filepath"
	"slices"
	"strings"
)

// A source is package kernel, whose file lanewise.go says how a formula is written.
type source struct {
	files     *token.FileSet
	info      types.Info
	functions map[string]*ast.FuncDecl
}

// readFormulas gives a routine for each formula in the package, and the Go that calls it.
func readFormulas(dir string) (routines []routine, wrappers string) {
	s := source{token.NewFileSet(), types.Info{Types: map[ast.Expr]types.TypeAndValue{}}, map[string]*ast.FuncDecl{}}
	names, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	var (
		files    []*ast.File
		declared []*ast.FuncDecl
	)
	for _, name := range names {
		file, err := parser.ParseFile(s.files, name, nil, parser.ParseComments)
		if err != nil {
			log.Fatal(err)
		}
		if ast.IsGenerated(file) || strings.HasSuffix(name, "_test.go") {
			continue
		}
		files = append(files, file)
		for _, d := range file.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Recv == nil {
				s.functions[f.Name.Name], declared = f, append(declared, f)
			}
		}
	}
	// Only the constants are wanted. There are errors, since the generated files are left out.
	config := types.Config{Importer: importer.Default(), Error: func(error) {}}
	_, _ = config.Check("kernel", s.files, files, &s.info)
	for _, f := range declared {
		if planes := hasDirective(f, "//kernel:planes"); planes || hasDirective(f, "//kernel:lanewise") {
			r, wrapper := s.formula(f, planes)
			routines, wrappers = append(routines, r), wrappers+wrapper
		}
	}
	return routines, wrappers
}

func hasDirective(f *ast.FuncDecl, text string) bool {
	return f.Doc != nil && slices.ContainsFunc(f.Doc.List, func(c *ast.Comment) bool { return c.Text == text })
}

// A variable is a parameter of a formula. Its kind is the name of its type.
type variable struct {
	name, kind string
	written    bool
	length     int // of an array
}

func variables(f *ast.FuncDecl) (all []variable) {
	for _, field := range f.Type.Params.List {
		kind, written := strings.CutPrefix(types.ExprString(field.Type), "*")
		var length int
		if _, err := fmt.Sscanf(kind, "[%d]float32", &length); err == nil {
			kind = "array"
		}
		for _, name := range field.Names {
			all = append(all, variable{name.Name, kind, written, length})
		}
	}
	return all
}

func hasKind(vars []variable, kind string) bool {
	return slices.ContainsFunc(vars, func(v variable) bool { return v.kind == kind })
}

// formula also writes the exported function and the portable loop.
func (s source) formula(f *ast.FuncDecl, planes bool) (routine, string) {
	var public, params, passed, here, lane []string
	vars, name := variables(f), f.Name.Name
	points := "len(" + vars[0].name + ")"
	for _, v := range vars {
		kind, publicKind, argument, element := "*Vec", "*Vec", v.name, v.name+"[i]"
		slice := func(of, length, point string) {
			publicKind, argument = "[]"+of, fmt.Sprintf("&%s[:%s][0]", v.name, length)
			here = append(here, fmt.Sprintf("%s := nth(%[1]s, %s)\n", v.name, point))
		}
		switch {
		case v.kind == "uniform":
			kind, publicKind, element = "float32", "float32", v.name
		case v.kind == "perPoint":
			kind, element = "*float32", "*"+v.name
			slice("float32", points, "z")
		case v.kind == "array":
			publicKind, argument, element = fmt.Sprintf("*[%d]Vec", v.length), "&"+v.name+"[0]", ""
			for k := range v.length {
				element += fmt.Sprintf("nth(%s, %d)[i], ", v.name, k)
			}
			element = fmt.Sprintf("[...]float32{%s}", element)
		case v.kind == "coarse":
			slice("Vec", "("+points+"+stride-1)/stride", "z/stride")
		case planes && v.kind != "common":
			slice("Vec", points, "z")
		}
		if v.written {
			element = "&" + element
		}
		public, params = append(public, v.name+" "+publicKind), append(params, v.name+" "+kind)
		passed, lane = append(passed, argument), append(lane, element)
	}
	join := func(list []string) string { return strings.Join(list, ", ") }
	loop := fmt.Sprintf("for i := range Lanes {\n%s(%s)\n}", name, join(lane))
	if hasKind(vars, "coarse") {
		public, params, passed = append(public, "stride int"), append(params, "stride int"), append(passed, "stride")
	}
	if planes {
		params, passed, loop = append(params, "n int"), append(passed, points), "for z := range n {\n"+strings.Join(here, "")+loop+"\n}"
	}
	exported := strings.ToUpper(name[:1]) + name[1:]
	name = strings.TrimSuffix(name, "Lane")
	exported = strings.TrimSuffix(exported, "Lane")
	doc := strings.ReplaceAll(strings.TrimSpace(strings.Replace(f.Doc.Text(), f.Name.Name, exported, 1)), "\n", "\n// ")
	wrapper := fmt.Sprintf("\n// %s\nfunc %s(%s) {\n%sKernel(%s)\n}\n\nfunc %[4]sGo(%[6]s) {\n%s\n}\n",
		doc, exported, join(public), name, join(passed), join(params), loop)
	return routine{name, join(params), func(m *machine) {
		l := lanewise{m, vars, func(values map[string]*term) { s.run(f.Body, values) }, map[string]mem{}, map[string][]reg{}}
		l.write(planes)
	}}, wrapper
}

// run follows a function's assignments, and gives what it returns.
func (s source) run(body *ast.BlockStmt, values map[string]*term) *term {
	compound := map[token.Token]token.Token{token.ADD_ASSIGN: token.ADD, token.SUB_ASSIGN: token.SUB, token.MUL_ASSIGN: token.MUL, token.QUO_ASSIGN: token.QUO}
	for _, statement := range body.List {
		switch statement := statement.(type) {
		case *ast.DeclStmt: // constants
		case *ast.ReturnStmt:
			return s.term(statement.Results[0], values)
		case *ast.AssignStmt:
			results := s.terms(statement.Rhs, values)
			for i, left := range statement.Lhs {
				name := strings.TrimPrefix(types.ExprString(left), "*")
				if operator, ok := compound[statement.Tok]; ok {
					results[i] = arithmetic(operator.String(), values[name], results[i])
				}
				values[name] = results[i]
			}
		default:
			s.refuse(statement)
		}
	}
	return nil
}

func (s source) refuse(n ast.Node) {
	log.Fatalf("%s: a formula cannot hold this; see lanewise.go", s.files.Position(n.Pos()))
}

func (s source) terms(list []ast.Expr, values map[string]*term) (out []*term) {
	for _, e := range list {
		out = append(out, s.term(e, values))
	}
	return out
}

func (s source) term(e ast.Expr, values map[string]*term) *term {
	if value := s.info.Types[e].Value; value != nil {
		x, _ := goconstant.Float32Val(value)
		return &term{place: number(x)}
	}
	switch e := e.(type) {
	case *ast.Ident, *ast.IndexExpr:
		if t, ok := values[types.ExprString(e)]; ok {
			return t
		}
	case *ast.ParenExpr:
		return s.term(e.X, values)
	case *ast.StarExpr:
		return s.term(e.X, values)
	case *ast.BinaryExpr:
		return arithmetic(e.Op.String(), s.term(e.X, values), s.term(e.Y, values))
	case *ast.CallExpr:
		name, args := types.ExprString(e.Fun), s.terms(e.Args, values)
		if _, ok := primitives[name]; ok {
			return &term{name: name, args: args}
		}
		if f, ok := s.functions[name]; ok {
			inner := map[string]*term{}
			for i, v := range variables(f) {
				inner[v.name] = args[i]
			}
			return s.run(f.Body, inner)
		}
	}
	s.refuse(e)
	return nil
}
