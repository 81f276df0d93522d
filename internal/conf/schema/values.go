package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/conf/datetime"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/duration"
)

// parseCron also sets Location, because a CRON_TZ= prefix overrides the timezone setting.
func (d *draft) parseCron(text string) (err error) {
	switch d.Cron = text; text {
	case "":
		return errors.New(`expected an expression, or "-" for no schedule`)
	case "-":
		return nil
	}
	d.expression, err = cronexpr.Parse(text, cronexpr.Options{Location: d.Location, Dialect: d.Dialect, Zones: &d.compiler.zones})
	if err == nil {
		d.Location = d.expression.Location()
	}
	return err
}

// ParseExpression returns the ticks of the cron setting alone, even for a disabled task, or nil if it has none.
func (c *Compiler) ParseExpression(settings *config.Settings) cronexpr.Schedule {
	d := &draft{Settings: *settings, compiler: c}
	_ = d.parseCron(settings.Cron) // settings are valid
	return d.expression
}

var cronMacro = regexp.MustCompile(`^@(?i:yearly|annually|monthly|weekly|daily|midnight|hourly)(?:\s*;.*)?$|^@(?i:every|at|delay)\s.*$`)

// LooksLikeCron reports whether text has the shape of a cron expression, valid or not.
func LooksLikeCron(text string) bool {
	return text == "-" || cronMacro.MatchString(text) || len(strings.Fields(text)) >= 5 && strings.ContainsAny(text, "*?")
}

func parseBool(target *bool, text string) (err error) {
	*target, err = document.ParseBool(text)
	return annotateError(err, Syntax{Kind: KindBool})
}

func parseEnum[T ~string](target *T, text string, allowed ...T) error {
	if value := T(strings.ToLower(text)); slices.Contains(allowed, value) {
		*target = value
		return nil
	}
	names := strings.Fields(strings.Trim(fmt.Sprint(allowed), "[]"))
	err := fmt.Errorf("expected %s or %s", strings.Join(names[:len(names)-1], ", "), names[len(names)-1])
	return annotateError(err, Syntax{Kind: KindEnum, Choices: names})
}

func parseDuration(target *time.Duration, text string, maximum time.Duration) (err error) {
	switch *target, err = duration.Parse(text); {
	case *target < 0:
		return errors.New("the duration must not be negative")
	case *target > 0 && *target < time.Millisecond:
		return errors.New("expected 0 or at least 1ms")
	case *target > maximum:
		return fmt.Errorf("expected at most %dd", maximum/oneDay)
	}
	return annotateError(err, Syntax{Kind: KindDuration})
}

// parseAutoDuration parses a setting whose zero value means auto, so it stores an explicit 0 as the shortest duration.
func parseAutoDuration(target *time.Duration, text string) error {
	err := parseDuration(target, text, maxDuration)
	*target = max(*target, time.Millisecond)
	return err
}

func parseInt(target *int, text string, minimum, maximum int) error {
	value, err := strconv.Atoi(document.TrimZeroFraction(text))
	if err != nil || value < minimum || value > maximum {
		err = fmt.Errorf("expected a whole number from %d to %d", minimum, maximum)
		return annotateError(err, Syntax{Kind: KindInt, Minimum: minimum, Maximum: maximum})
	}
	*target = value
	return nil
}

// parseBound parses start or end. A date without a time stands for the first instant of the day
// that is dayOffset days after it.
func parseBound(target *time.Time, text string, loc *time.Location, dayOffset date) error {
	value, err := datetime.Parse(text)
	if err != nil {
		return err
	}
	t := value.FindInstant(loc)
	if value.IsDate {
		t = (getDate(value.Time) + dayOffset).findStart(loc)
	}
	if t.Year() < 1970 {
		return errors.New("expected a time in 1970 or later")
	}
	*target = t.UTC()
	return nil
}
