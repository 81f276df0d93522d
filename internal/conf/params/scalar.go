package params

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/datetime"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/duration"
)

// isScalarType reports whether a value of type t is parsed from one string.
func isScalarType(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return t.Kind() == reflect.String || t.Kind() == reflect.Bool || zero.CanInt() || zero.CanUint() || zero.CanFloat() ||
		t.Kind() == reflect.Pointer && isScalarType(t.Elem()) ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// setScalar parses text into target. Its own errors omit text, because they are stored in the task's history.
// It does not use mapstructure's weak typing, which parses 010 as octal.
func setScalar(target reflect.Value, text string) (err error) {
	trimmed := strings.TrimSpace(text)
	switch pointer := target.Addr().Interface().(type) {
	case *time.Duration:
		*pointer, err = duration.Parse(trimmed)
		return err
	case *time.Time:
		*pointer, err = parseAbsoluteTime(trimmed)
		return err
	case encoding.TextUnmarshaler:
		return pointer.UnmarshalText([]byte(text))
	}
	var parsed any
	switch {
	case target.Kind() == reflect.String:
		parsed = text
	case target.Kind() == reflect.Bool:
		parsed, err = document.ParseBool(trimmed)
	case target.CanInt():
		parsed, err = strconv.ParseInt(document.TrimZeroFraction(trimmed), 10, target.Type().Bits())
	case target.CanUint():
		parsed, err = strconv.ParseUint(document.TrimZeroFraction(trimmed), 10, target.Type().Bits())
	default:
		parsed, err = strconv.ParseFloat(trimmed, target.Type().Bits())
	}
	target.Set(reflect.ValueOf(parsed).Convert(target.Type()))
	if numberErr, ok := errors.AsType[*strconv.NumError](err); ok {
		return fmt.Errorf("expected a number of type %s: %w", target.Type(), numberErr.Err)
	}
	return err
}

// parseAbsoluteTime rejects a time of day without a UTC offset, because params do not know their task's time zone.
func parseAbsoluteTime(text string) (time.Time, error) {
	value, err := datetime.Parse(text)
	if err == nil && !value.IsDate && !value.HasOffset {
		return time.Time{}, errors.New("a time of day needs its offset, as in 2027-03-01T09:00:00+08:00")
	}
	return value.Time, err
}
