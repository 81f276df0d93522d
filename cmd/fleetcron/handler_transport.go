package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// handlerTransport serves requests in this process, without a socket.
type handlerTransport struct{ handler http.Handler }

func (t handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w, done := &responseBuffer{header: http.Header{}, status: http.StatusOK}, make(chan struct{})
	go func() { // a Redis client may outlast the request's context
		defer close(done)
		t.handler.ServeHTTP(w, r.Clone(r.Context()))
	}()
	select {
	case <-done:
		return &http.Response{Status: http.StatusText(w.status), StatusCode: w.status, Header: w.header, Body: io.NopCloser(w), Request: r}, nil
	case <-r.Context().Done():
		return nil, context.Cause(r.Context())
	}
}

type responseBuffer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (b *responseBuffer) Header() http.Header    { return b.header }
func (b *responseBuffer) WriteHeader(status int) { b.status = status }
