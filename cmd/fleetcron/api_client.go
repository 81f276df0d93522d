package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

const (
	maxResponseBytes = 256 << 20
	taskPageSize     = 10_000 // the API's maximum
)

// apiClient calls a fleet's admin API, as configured by one command's flags.
type apiClient struct {
	target
	timeout time.Duration
	json    bool
}

// newAPIClient adds to cmd the flags of every command that calls the admin API.
func newAPIClient(cmd *cobra.Command) *apiClient {
	c := new(apiClient)
	c.addFlags(cmd)
	cmd.Flags().DurationVar(&c.timeout, "timeout", 15*time.Second, "the timeout of each request")
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return c
}

// printResponse prints response as JSON if --json is set, and otherwise the result of formatText.
func (c *apiClient) printResponse(cmd *cobra.Command, response any, formatText func() string) error {
	if !c.json {
		_, err := io.WriteString(cmd.OutOrStdout(), formatText())
		return err
	}
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(response)
}

func (c *apiClient) getJSON(ctx context.Context, path string, response any) error {
	return c.sendRequest(ctx, http.MethodGet, path, nil, response)
}

// postJSON sends body as JSON. response may be nil.
func (c *apiClient) postJSON(ctx context.Context, path string, body, response any) error {
	content, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.sendRequest(ctx, http.MethodPost, path, content, response)
}

func (c *apiClient) sendRequest(ctx context.Context, method, path string, body []byte, response any) error {
	req, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return err
	}
	httpClient := http.Client{
		Timeout:   c.timeout,
		Transport: c.transport,
		// A followed redirect turns a POST into a GET, and a sign-in page's 200 would look like success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return unavailableError{err}
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	switch {
	case err != nil:
		return unavailableError{fmt.Errorf("reading the response of %s: %w", req.URL.Redacted(), err)}
	case resp.StatusCode >= http.StatusMultipleChoices:
		return newResponseError(resp, content)
	case resp.StatusCode == http.StatusNoContent && response == nil:
		return nil
	}
	if err := json.Unmarshal(content, cmp.Or(response, any(new(struct{})))); err != nil {
		return fmt.Errorf("%s did not return a response of the admin API: %w", req.URL.Redacted(), err)
	}
	return nil
}

func (c *apiClient) newRequest(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	root, err := c.resolveRootURL()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, root+"/api/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if token := strings.TrimSpace(cmp.Or(c.token, os.Getenv(tokenVariable))); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return req, nil
}

// newResponseError describes an unsuccessful response. It may come from a proxy rather than the API.
func newResponseError(resp *http.Response, content []byte) error {
	var response struct {
		Error string `json:"error"`
	}
	var message string
	switch requestURL := resp.Request.URL.Redacted(); {
	case json.Unmarshal(content, &response) == nil && response.Error != "":
		message = response.Error
	case resp.Header.Get("Location") != "":
		message = requestURL + " redirects to " + resp.Header.Get("Location")
	case resp.StatusCode == http.StatusNotFound:
		message = requestURL + " was not found: the URL must include the prefix that the admin handler is mounted on"
	default:
		message = requestURL + " returned " + resp.Status
	}
	if resp.StatusCode == http.StatusUnauthorized {
		message += " (give --token or set " + tokenVariable + ")"
	}
	err := errors.New(display.EscapeLine(message))
	if resp.StatusCode >= http.StatusInternalServerError {
		return unavailableError{err}
	}
	return err
}

// listAllTasks concatenates all pages of a query.
func (c *apiClient) listAllTasks(ctx context.Context, query url.Values) (client.TaskPage, error) {
	all := client.TaskPage{Tasks: []client.Task{}}
	query.Set("limit", fmt.Sprint(taskPageSize))
	for {
		var page client.TaskPage
		if err := c.getJSON(ctx, "tasks?"+query.Encode(), &page); err != nil {
			return all, err
		}
		all.Tasks, all.Total = append(all.Tasks, page.Tasks...), page.Total
		switch page.Next {
		case "":
			return all, nil
		case query.Get("after"):
			return all, errors.New("received the same page twice: a proxy may be dropping the query string")
		}
		query.Set("after", page.Next)
	}
}
