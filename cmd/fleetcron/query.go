package main

import (
	"net/url"
	"time"

	"github.com/spf13/cobra"
)

// runQuery gets path with query, which may be nil, and prints the response: as JSON, or through formatText.
func runQuery[T any](cmd *cobra.Command, api *apiClient, path string, query url.Values, formatText func(T) string) error {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	var response T
	if err := api.getJSON(cmd.Context(), path, &response); err != nil {
		return err
	}
	return api.printResponse(cmd, response, func() string { return formatText(response) })
}

// setTextParam adds value to query unless it is empty.
func setTextParam(query url.Values, name, value string) {
	if value != "" {
		query.Set(name, value)
	}
}

// setTimeParam adds value to query unless it is zero.
func setTimeParam(query url.Values, name string, value time.Time) {
	if !value.IsZero() {
		query.Set(name, value.Format(time.RFC3339Nano))
	}
}
