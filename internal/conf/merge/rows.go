package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// allRows is the child whose entries in a document are the defaults of every row.
const allRows = "*"

// A RowCompiler computes the children of one wildcard task from rows. Its layers, lowest first, are
// fleetcron.defaults, the defaults in code, the documents' child "*", the row, and the documents' entries
// for the row's ID. A row is in no [Layer] of the config, so no variable and no other task can read it.
type RowCompiler struct {
	merged  *MergedConfig
	layer   Layer
	policy  config.RowPolicy
	key     string
	blocks  []block        // the entries under key
	base    assignmentList // the layers below the row
	scratch assignmentList

	// DocumentIDs are the children that the documents name, whether or not they have a row.
	DocumentIDs []string
}

// NewRowCompiler returns the compiler for the children of binding, whose rows come from the named source.
func (m *MergedConfig) NewRowCompiler(binding *Binding, source string, policy config.RowPolicy) *RowCompiler {
	c := &RowCompiler{merged: m, layer: Layer{Source: source, IsLiteral: true}, policy: policy, key: NormalizeKey(binding.Key)}
	blocks, err := m.findBlocks(c.key)
	if c.blocks = deleteEmptyBlocks(blocks); err == nil {
		_, err = listChildKeys(c.blocks, c.key)
	}
	c.base.resetTo(m.collectAssignments(binding, c.key, nil))
	c.base.addError(err)
	c.addDocumentEntries(&c.base, allRows)
	_, _ = c.compileLayers(allRows, nil) // marks the variables that a snapshot must store, even while there is no row

	for _, b := range c.blocks {
		for _, entry := range b.entries[len(b.entries.FindExact(c.key)):] {
			if err := ValidateRowID(c.getChildID(entry)); err != nil {
				m.addProblem(&b, b.locateEntry(&entry).errorf("%w", err))
			} else if id := c.getChildID(entry); id != allRows && !b.isEnviron {
				c.DocumentIDs = append(c.DocumentIDs, id)
			}
		}
	}
	slices.Sort(c.DocumentIDs)
	c.DocumentIDs = slices.Compact(c.DocumentIDs)
	return c
}

func (c *RowCompiler) getChildID(entry document.Entry) string {
	return document.TrimBrackets(document.GetSegment(entry.Path, document.CountSegments(c.key)))
}

// addDocumentEntries adds the entries that spell id exactly. The environment cannot, so there any spelling matches.
func (c *RowCompiler) addDocumentEntries(list *assignmentList, id string) {
	if len(c.blocks) == 0 {
		return
	}
	key := c.key + NormalizeChild(id)
	for _, b := range narrowBlocks(nil, c.blocks, key) {
		if b.isEnviron && strings.ContainsAny(id, "[]") {
			continue // a bracket extends the key into the variables of another child
		}
		b.entries = slices.DeleteFunc(slices.Clone(b.entries), func(entry document.Entry) bool { return !b.isEnviron && c.getChildID(entry) != id })
		list.addEntries(&b, key, c.merged.taskSet)
		list.finishBlock(b.isEnviron)
	}
}

// collectAssignments layers a child, whose row may be nil. The result is valid until the next call.
func (c *RowCompiler) collectAssignments(id string, row *config.Row) *assignmentList {
	list := &c.scratch
	list.resetTo(&c.base)
	list.isFound = true
	if row != nil {
		list.addRow(&c.layer, row)
	}
	if id != allRows {
		c.addDocumentEntries(list, id)
	}
	return list
}

func (c *RowCompiler) compileLayers(id string, row *config.Row) (*schema.Compiled, error) {
	return c.merged.compileTask(c.collectAssignments(id, row))
}

// CompileRow returns the settings of a row. The error is a [*RowError] unless the child is invalid without the row too.
func (c *RowCompiler) CompileRow(row *config.Row) (*schema.Compiled, error) {
	if err := checkRowSettings(&c.policy, row); err != nil {
		return nil, &RowError{Err: err, ViolatesPolicy: true}
	}
	compiled, err := c.compileLayers(row.ID, row)
	if err != nil {
		if _, configErr := c.compileLayers(row.ID, nil); configErr != nil {
			return nil, configErr
		}
		return nil, &RowError{Err: err}
	}
	switch cron := c.scratch.findLast(schema.FindSetting(schema.Cron)); {
	case cron == nil:
		return nil, &RowError{Err: fmt.Errorf("%s: expected an expression", schema.Cron)}
	case cron.line == rowLine: // an operator's expression is not limited
		if err := c.merged.checkRowInterval(&c.policy, compiled.Settings); err != nil {
			return nil, &RowError{Err: err, ViolatesPolicy: true}
		}
	}
	return compiled, nil
}

// CompileWithoutRow returns the settings of a child that has no row. They are nil unless a document gives that child
// an expression, so that an override which is left behind does not keep a deleted row running.
func (c *RowCompiler) CompileWithoutRow(id string) (*schema.Compiled, error) {
	if _, isListed := slices.BinarySearch(c.DocumentIDs, id); !isListed {
		return nil, nil
	}
	compiled, err := c.compileLayers(id, nil)
	isCron := func(a assignment) bool { return a.setting.Name == schema.Cron }
	if err == nil && !slices.ContainsFunc(c.scratch.assignments[len(c.base.assignments):], isCron) {
		return nil, nil
	}
	return compiled, err
}

// ExplainSettings is [MergedConfig.ExplainSettings] for a child, whose row may be nil.
func (c *RowCompiler) ExplainSettings(id string, row *config.Row, inForce *schema.Compiled, isLastGood bool) []Origin {
	return c.merged.explainAssignments(c.collectAssignments(id, row), inForce, isLastGood)
}
