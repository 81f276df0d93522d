package cronexpr

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/robfig/cron/v3"
)

// robfigStarBit is the bit that robfig/cron sets in a field written as * or */1.
const robfigStarBit = 1 << 63

// parsePattern parses a macro, or five to seven fields.
func parsePattern(words []string, requested Dialect) (pattern, error) {
	if words[0][0] == '@' {
		return parseMacro(strings.Join(words, " "))
	}
	dialect, err := selectDialect(words, requested)
	if err != nil {
		return pattern{}, err
	}
	fields := normalizeFields(words, dialect)
	p, err := parseFields(fields, dialect)
	switch {
	case err != nil || requested != Auto:
	case dialect == Spring:
		err = checkWeekdayAmbiguity(fields[3], fields[5], p.weekdays)
	case p.differsFromRobfig:
		err = newDayAmbiguityError(words, p.matchesEitherDay)
	}
	return p, err
}

func parseMacro(text string) (pattern, error) {
	spec, err := parseWithRobfig(strings.ToLower(text))
	if err != nil {
		return pattern{}, fmt.Errorf("macro %q: expected one of @yearly, @annually, @monthly, @weekly, @daily, @midnight "+
			"and @hourly alone, @every or @delay and a duration, or @at and a time", text)
	}
	p := pattern{isRealTime: spec.Hour&robfigStarBit != 0}
	p.copyFields(spec)
	for day := range (bitSet(spec.Dow) &^ robfigStarBit).all() {
		p.weekdays[day] = everyWeek
	}
	return p, nil
}

// parseFields parses second, minute, hour, day of month, month, day of week and an optional year.
func parseFields(words []string, d Dialect) (pattern, error) {
	var p pattern
	hour, monthDay, weekday := words[2], words[3], words[5]

	// robfig/cron receives the first five fields, validated and without the terms that it does not support.
	plain := [6]string{5: "*"}
	for i, f := range [...]*field{&secondField, &minuteField, &hourField, &monthDayField, &monthField} {
		if f == &monthDayField && monthDay == "?" {
			plain[i] = monthDay
			continue
		}
		terms, err := f.splitTerms(words[i])
		if err == nil && f == &monthDayField {
			terms, err = p.monthDays.extractSpecialTerms(terms)
		}
		if err == nil {
			plain[i], err = f.formatForRobfig(terms, d)
		}
		if err != nil {
			return p, err
		}
	}
	if plain[3] == "" {
		plain[3] = "," // robfig/cron parses a lone comma as the empty set
	}
	spec, err := parseWithRobfig(strings.Join(plain[:], " "))
	if err != nil {
		return p, err
	}
	p.copyFields(spec)

	if p.weekdays, err = parseWeekdays(weekday, d); err != nil {
		return p, err
	}
	areBothDaysSet := !hasWildcardTerm(monthDay) && !hasWildcardTerm(weekday)
	if d == Quartz && areBothDaysSet {
		return p, fmt.Errorf("day of month %q and day of week %q: Quartz takes only one, expected ? for the other", monthDay, weekday)
	}
	if d == Unix {
		// crontab looks only at the first character of each day field. robfig/cron matches either day if both are set.
		p.matchesEitherDay = !strings.ContainsAny(monthDay[:1]+weekday[:1], "*?")
		p.differsFromRobfig = p.matchesEitherDay != areBothDaysSet &&
			p.matchesAnyLayout(func(m monthLayout) bool { return p.monthDays.matchMonth(m) != p.weekdays.matchMonth(m) })
	}
	if len(words) == 7 {
		if p.years, err = parseYears(words[6]); err != nil {
			return p, err
		}
	}

	// 0-23 and 0/1 are other ways to write *, and */24 is another way to write 0.
	p.isRealTime = p.hours.len() == 24 || p.hours.len() > 1 && strings.Contains(hour, "*")
	if !p.hasDays() {
		p.months = 0
	}
	return p, nil
}

// hasWildcardTerm reports whether a day field has a term that matches every day.
func hasWildcardTerm(text string) bool {
	for term := range strings.SplitSeq(text, ",") {
		if term == "*" || term == "?" || term == "*/1" {
			return true
		}
	}
	return false
}

// parseWithRobfig expands a macro other than @every, or six plain fields, into bit sets.
func parseWithRobfig(text string) (*cron.SpecSchedule, error) {
	const syntax = cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	s, err := cron.NewParser(syntax).Parse(text)
	if err != nil {
		return nil, err
	}
	return s.(*cron.SpecSchedule), nil
}

// copyFields copies every field of spec except the day of week.
func (p *pattern) copyFields(spec *cron.SpecSchedule) {
	p.seconds = bitSet(spec.Second) &^ robfigStarBit
	p.minutes = bitSet(spec.Minute) &^ robfigStarBit
	p.hours = bitSet(spec.Hour) &^ robfigStarBit
	p.monthDays.plain = bitSet(spec.Dom) &^ robfigStarBit
	p.months = bitSet(spec.Month) &^ robfigStarBit
}

// parseYears returns a bit for each year, counted from yearField.min, or nil for every year.
func parseYears(text string) (*big.Int, error) {
	if text == "*" {
		return nil, nil
	}
	terms, err := yearField.splitTerms(text)
	if err != nil {
		return nil, err
	}
	years := new(big.Int)
	for _, term := range terms {
		r, err := yearField.parseRange(term, Quartz)
		if err != nil {
			return nil, err
		}
		for year := range yearField.expandRange(r) {
			years.SetBit(years, year-yearField.min, 1)
		}
	}
	return years, nil
}
