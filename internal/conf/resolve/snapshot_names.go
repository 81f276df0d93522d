package resolve

// ListBindingNames returns the storage names that a snapshot's replica had registered, without resolving its tasks.
func ListBindingNames(chunks [][]byte) ([]string, error) {
	snap, err := decodeSnapshot(chunks)
	if err != nil {
		return nil, err
	}
	bindings, err := snap.Bindings.decodeRecords()
	names := make([]string, len(bindings))
	for i := range bindings {
		names[i] = bindings[i].Name
	}
	return names, err
}
