package admin

import (
	"net/http"
	"time"

	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/exprtext"
)

// The default and the limit of the parameter n, as openapi.yaml states them.
const (
	defaultPreviewCount = 5
	maxPreviewCount     = 100
)

// previewExpression returns the meaning and the next times of a cron expression.
func previewExpression(r *request) (any, error) {
	q := newQueryParser(r)
	expr, dialect := exprtext.Extract(q.getString("cron")), cronexpr.Dialect(q.getString("dialect"))
	zone, count := q.parseZone("zone"), q.parseCount("n", defaultPreviewCount, maxPreviewCount)
	if q.err != nil {
		return nil, q.err
	}
	schedule, err := cronexpr.Parse(expr, cronexpr.Options{Location: zone, Dialect: dialect})
	if err != nil {
		return nil, newHTTPError(http.StatusBadRequest, "%v", err)
	}
	delay := cronexpr.FixedDelay(schedule)
	if delay > 0 {
		count = 1 // the later times depend on the runs
	}
	times := make([]time.Time, 0, count)
	for t := schedule.Next(time.Now().Add(-delay)); !t.IsZero() && len(times) < count; t = schedule.Next(t) {
		times = append(times, t.In(schedule.Location()))
	}
	descriptions := map[cronexpr.Language]string{}
	for _, language := range []cronexpr.Language{cronexpr.English, cronexpr.Chinese} {
		descriptions[language] = cronexpr.Describe(schedule, language)
	}
	return struct {
		Expression  string                       `json:"expression"`
		Description map[cronexpr.Language]string `json:"description"`
		Zone        string                       `json:"zone"`
		Times       []time.Time                  `json:"times"`
		Delay       time.Duration                `json:"delay,omitzero"`
	}{expr, descriptions, schedule.Location().String(), times, delay}, nil
}
