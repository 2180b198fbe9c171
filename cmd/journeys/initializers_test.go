package journeys_test

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

// The initializer of an if or a switch may only define what is then tested,
// or be the usual "if x, err = f(); err != nil". No linter has this rule.
func TestInitializersHideNoEffect(t *testing.T) {
	t.Parallel()
	positions := token.NewFileSet()
	for _, file := range goFiles(t, positions) {
		for node := range ast.Preorder(file) {
			if init, tested := headOf(node); init != nil && !onlyServes(init, tested) {
				t.Errorf("%s: put the initializer on a line of its own", positions.Position(init.Pos()))
			}
		}
	}
}

// headOf returns the initializer of an if or a switch, and what the statement tests.
func headOf(node ast.Node) (init ast.Stmt, tested []ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init, []ast.Node{node.Cond}
	case *ast.TypeSwitchStmt:
		return node.Init, []ast.Node{node.Assign}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			tested = append(tested, node.Tag)
		}
		for _, clause := range node.Body.List {
			for _, condition := range clause.(*ast.CaseClause).List {
				tested = append(tested, condition)
			}
		}
		return node.Init, tested
	default:
		return nil, nil
	}
}

func onlyServes(init ast.Stmt, tested []ast.Node) bool {
	assignment, assigns := init.(*ast.AssignStmt)
	if !assigns {
		return false
	}
	var targets []string
	for _, target := range assignment.Lhs {
		targets = append(targets, types.ExprString(target))
	}
	for _, test := range tested {
		if condition, ok := test.(ast.Expr); ok && assignment.Tok == token.ASSIGN {
			return len(assignment.Rhs) == 1 && targets[len(targets)-1] == "err" && types.ExprString(condition) == "err != nil"
		}
		for node := range ast.Preorder(test) {
			if name, ok := node.(*ast.Ident); ok && assignment.Tok == token.DEFINE && slices.Contains(targets, name.Name) {
				return true
			}
		}
	}
	return false
}
