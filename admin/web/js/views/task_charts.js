// The charts of one task: its ticks per day, and the durations of its latest runs.

import {renderBarChart} from '../charts.js';
import {outcomes, renderCard, renderEmptyState, renderLoadingState, renderOutcome} from '../components.js';
import {h} from '../dom.js';
import {day, formatDuration, formatShortTime, hour, joinDetails, minute, second, toMilliseconds} from '../format.js';
import {formatNumber, t} from '../i18n.js';
import {getFleetTime} from '../poller.js';
import {describeRun, getRunKey, hasDuration} from '../results.js';

const dayCount = 30;

// listDays returns an entry for each of the last dayCount UTC dates, including those without ticks.
function listDays(days) {
  const daysByDate = new Map(days.map(entry => [entry.date, entry]));
  return Array.from({length: dayCount}, (_, index) => {
    const date = new Date(getFleetTime() - (dayCount - 1 - index) * day).toISOString().slice(0, 10);
    return daysByDate.get(date) ?? {date};
  });
}

const countTicks = (entry, outcome) => entry.outcomes?.[outcome] ?? 0;

const describeDay = entry => joinDetails(
  entry.date,
  ...outcomes.filter(outcome => countTicks(entry, outcome)).map(outcome => `${t(`outcome.${outcome}`)} ${formatNumber(countTicks(entry, outcome))}`),
  entry.maxDuration && t('chart.daySpread', {
    mean: formatDuration(toMilliseconds(entry.meanDuration)), longest: formatDuration(toMilliseconds(entry.maxDuration)),
  }),
);

export function renderDailyCard(statistics) {
  const title = [t('chart.daily'), h('small', null, t('chart.dailyRange', {n: dayCount}))];
  if (!statistics.data) return renderCard(title, null, renderLoadingState(statistics));
  const days = listDays(statistics.data.days ?? []);
  const totals = outcomes.map(outcome => [outcome, days.reduce((sum, entry) => sum + countTicks(entry, outcome), 0)]).filter(([, total]) => total);
  if (!totals.length) return renderCard(title, null, renderEmptyState(t('runs.none')));

  const legend = h('div.legend.totals', null, totals.map(([outcome, total]) => h('span', null, renderOutcome(outcome), ' ', h('b', null, formatNumber(total)))));
  return renderCard(title, legend, renderBarChart({
    label: t('chart.daily'),
    bars: days.map(entry => ({
      key: entry.date, title: describeDay(entry), segments: outcomes.map(outcome => ({outcome, value: countTicks(entry, outcome)})),
    })),
    formatValue: formatNumber,
    axisLabels: [days[0].date, days[dayCount - 1].date],
  }));
}

export function renderDurationCard(allRuns) {
  const runs = allRuns.filter(hasDuration).reverse();
  if (!runs.length) return renderCard(t('column.duration'), null, renderEmptyState(t('runs.none')));
  const durations = runs.map(run => toMilliseconds(run.duration)).sort((a, b) => a - b);
  const spread = {median: formatDuration(durations[durations.length >> 1]), longest: formatDuration(durations[durations.length - 1])};
  return renderCard([t('column.duration'), h('small', null, t('chart.spread', spread))], null, renderBarChart({
    label: t('chart.label', {n: runs.length, longest: spread.longest}),
    // A run that took no measurable time still gets a bar of the minimum height.
    bars: runs.map(run => ({
      key: getRunKey(run), title: describeRun(run), segments: [{outcome: run.outcome, value: toMilliseconds(run.duration || 1)}],
    })),
    units: [day, hour, minute, second],
    formatValue: formatDuration,
    axisLabels: [formatShortTime(runs[0].started), formatShortTime(runs[runs.length - 1].started)],
  }));
}
