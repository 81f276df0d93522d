package document

import "go.yaml.in/yaml/v3"

// A nodeSize is the size of a node after its aliases are expanded.
type nodeSize struct{ entryCount, byteCount, depth int }

// A sizeCache holds the sizes of anchored nodes, so that an alias bomb is measured without being expanded.
type sizeCache map[*yaml.Node]nodeSize

func (cache sizeCache) measureNode(node *yaml.Node, depth int) (nodeSize, error) {
	node = resolveAlias(node)
	size, isCached := cache[node]
	if depth+size.depth > MaxDepth { // this also terminates an alias that is inside its own anchor
		return size, errTooDeep
	}
	if isCached {
		return size, nil
	}
	if len(node.Content) == 0 {
		return nodeSize{entryCount: 1, byteCount: entryOverhead + len(node.Value)}, nil
	}
	step := 1
	if node.Kind == yaml.MappingNode {
		step = 2
	}
	for i := step - 1; i < len(node.Content); i += step {
		child, err := cache.measureNode(node.Content[i], depth+1)
		if err != nil {
			return size, err
		}
		if node.Kind == yaml.MappingNode {
			child.byteCount += child.entryCount * len(resolveAlias(node.Content[i-1]).Value)
		}
		size = nodeSize{size.entryCount + child.entryCount, size.byteCount + child.byteCount, max(size.depth, child.depth+1)}
		if size.byteCount > maxExpandedSize {
			return size, errExpansionTooLarge
		}
	}
	if node.Anchor != "" {
		cache[node] = size
	}
	return size, nil
}
