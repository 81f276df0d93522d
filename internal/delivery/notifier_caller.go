package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/internal/alerting"
)

var (
	errSendTimeout = errors.New("the notifier did not return within 10s")
	errStillBusy   = errors.New("an earlier call of the notifier has not returned")
)

// notifierCaller calls one notifier with a timeout, and recovers from its panics. It is safe for concurrent use.
type notifierCaller struct {
	cfg           *Config
	name          string
	callSemaphore chan struct{} // held during a call, so that a notifier which ignores its context leaks only one goroutine
	isFailing     atomic.Bool
}

func newNotifierCaller(cfg *Config, name string) *notifierCaller {
	return &notifierCaller{cfg: cfg, name: name, callSemaphore: make(chan struct{}, 1)}
}

// sendAlerts sends batch as one message, and logs when the notifier starts or stops failing.
func (c *notifierCaller) sendAlerts(ctx context.Context, batch []alert.Alert) error {
	alerts := slices.Clone(batch)
	for i := range alerts {
		alerts[i].App, alerts[i].URL, alerts[i].Examples = c.cfg.Store.App, buildLink(c.cfg.AdminURL, &alerts[i]), slices.Clone(alerts[i].Examples)
	}
	err := c.callNotifier(ctx, alerts)
	switch wasFailing := c.isFailing.Swap(err != nil); {
	case err != nil && !wasFailing && ctx.Err() == nil:
		c.cfg.Logger.Error("fleetcron: a notifier fails; its alerts will be sent again", "notifier", c.name, "error", err)
	case err == nil && wasFailing:
		c.cfg.Logger.Info("fleetcron: a notifier works again", "notifier", c.name)
	}
	return err
}

func (c *notifierCaller) callNotifier(ctx context.Context, alerts []alert.Alert) error {
	ctx, cancel := context.WithTimeoutCause(ctx, alerting.SendTimeout, errSendTimeout)
	defer cancel()
	select {
	case c.callSemaphore <- struct{}{}:
	case <-ctx.Done():
		return errStillBusy
	}
	result := make(chan error, 1)
	go func() {
		err := errors.New("the notifier called runtime.Goexit")
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("the notifier panicked: %v", value)
			}
			<-c.callSemaphore
			result <- err
		}()
		err = sanitizeError(c.cfg.Notifiers[c.name].Notify(ctx, alerts))
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// sanitizeError returns the text of a notifier's error as a plain error, because the methods of a typed nil panic.
// It omits the URL in an error of http.Client, which is a webhook's secret.
func sanitizeError(err error) error {
	if err == nil {
		return nil
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok && urlErr.Err != nil {
		err = urlErr.Err
	}
	return errors.New(err.Error())
}

// buildLink returns the address of the page that shows the alert's task, or its first example.
func buildLink(adminURL string, content *alert.Alert) string {
	address, _, _ := strings.Cut(adminURL, "#")
	name := content.Task
	if address == "" || name == "" {
		return address
	}
	if len(content.Examples) > 0 {
		name = content.Examples[0]
	}
	return address + "#/tasks/" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}
